"""Sparse arrays in every call, and what joins the results to SciPy and scikit-learn."""

import copy
import doctest
import pickle
import pickletools
import re
import subprocess
import sys
import warnings

import dask.array as da
import numpy as np
import pandas as pd
import pytest
import torch
from scipy import io, sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

import kullback as kb
from support import COMMAND, assert_within_bound

FORMATS = ["csr", "csc", "coo", "bsr", "lil", "dok"]


def counts(rows=30, bins=80, seed=0, dtype=np.float64):
    random = np.random.default_rng(seed)
    dense = random.poisson(3 / np.arange(1, bins + 1), (rows, bins))
    dense[np.arange(rows), random.integers(bins, size=rows)] += 1
    return dense.astype(dtype)


def exact(call, *arguments, **options):
    return call(*(np.asarray(each, float) for each in arguments), device="reference", **options)


@pytest.mark.parametrize("kind", [sparse.csr_array, sparse.csr_matrix])
@pytest.mark.parametrize("form", FORMATS)
def test_every_format_gives_the_dense_results(kind, form):
    p, q = counts(), counts(seed=1)
    left, right = (kind(each).asformat(form) for each in (p, q))
    assert_within_bound(kb.entropy(left), exact(kb.entropy, p))
    assert_within_bound(kb.entropy(left.T, axis=0), exact(kb.entropy, p))
    expected = exact(kb.divergence, p, q, measure="js")
    for pair in (left, right), (left, q), (p, right):
        assert_within_bound(kb.divergence(*pair, "js"), expected)
    assert_within_bound(kb.divergence(left.T, q.T, "js", axis=0), expected)
    assert_within_bound(kb.pairwise(left, q, "js"), exact(kb.pairwise, p, q, measure="js"), True)
    assert_within_bound(kb.nearest(left, k=3).values, exact(kb.nearest, p, k=3).values)


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int32", "int64", "float32", "longdouble"])
def test_types_follow_the_dense_rule(dtype):
    dense = counts(dtype=dtype)
    found = kb.pairwise(sparse.csr_array(dense), measure="kl", pseudocount=0.01)
    assert found.dtype == ("float32" if dtype == "float32" else "float64")
    assert_within_bound(found, exact(kb.pairwise, dense, pseudocount=0.01), True)


def test_vectors_and_single_rows_meet_every_row():
    dense = counts(50)
    rows, corpus = sparse.csr_array(dense), dense.sum(0)
    expected = exact(kb.divergence, dense, corpus)
    for one in corpus, list(corpus), sparse.coo_array(corpus), sparse.csr_matrix(corpus):
        assert_within_bound(kb.divergence(rows, one), expected)
    assert kb.divergence(rows[3], corpus) == pytest.approx(expected[3], rel=1e-12)
    assert np.ndim(kb.entropy(rows[3])) == 0
    assert kb.nearest(rows[3], rows, k=1).indices.tolist() == [3]
    assert kb.nearest(dense[3], rows, k=1).indices.tolist() == [3]


def test_logits_and_more_axes_may_stand_on_the_dense_side():
    dense = counts()
    logits, rows = np.log(counts(seed=1) + 0.5), sparse.csr_array(dense)
    assert_within_bound(
        kb.divergence(rows, logits, logits="q"), kb.divergence(dense, logits, logits="q")
    )
    stack = np.stack([dense + 1, dense + 2])
    assert_within_bound(kb.divergence(rows, stack), kb.divergence(dense, stack))
    np.testing.assert_array_equal(
        kb.significance(rows, dense + 1).p_value, kb.significance(dense, dense + 1).p_value
    )
    with pytest.raises(ValueError, match="cannot hold logits"):
        kb.entropy(rows, logits=True)


def test_masks_and_unchecked_rows():
    dense = counts(6)
    dense[1], dense[4, 0] = 0, -1
    rows, mask = sparse.csr_array(dense), np.array([1, 0, 1, 1, 0, 1], bool)
    assert_within_bound(kb.entropy(rows, mask=mask), kb.entropy(dense, mask=mask))
    np.testing.assert_allclose(
        kb.divergence(rows, dense[0], "js", check=False),
        kb.divergence(dense, dense[0], "js", check=False),
    )
    with pytest.raises(ValueError, match="at row 4, bin 0"):
        kb.entropy(rows, mask=np.arange(6) > 1)


def test_sparse_tensors_give_tensors():
    dense = counts(dtype="float32")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        tensors = torch.tensor(dense).to_sparse(), torch.tensor(dense).to_sparse_csr()
        for tensor in tensors:
            found = kb.divergence(tensor, torch.tensor(dense + 1))
            assert isinstance(found, torch.Tensor)
            assert_within_bound(found, exact(kb.divergence, dense, dense + 1))
            assert_within_bound(
                kb.nearest(tensor, k=2).values, exact(kb.nearest, dense, k=2).values
            )


def test_a_hundred_million_bins_need_no_room():
    rows = sparse.csr_array(
        ([1, 1, 1, 3], [7, 99_999_999, 99_999_999, 12], [0, 2, 3, 4]), (3, 10**8)
    )
    halves = np.log(2) - 0.75 * np.log(3) + 0.5 * np.log(2) * 2 - 0.5 * np.log(2)
    assert kb.pairwise(rows, measure="js")[0] == pytest.approx([0, halves, np.log(2)])
    found = kb.divergence(rows[[0]], rows[[1]], "total_variation", pseudocount=1e-8)
    assert found == pytest.approx([1 / 3])


def test_a_pseudocount_that_outweighs_the_rows_is_noted():
    rows = sparse.csr_array(counts(bins=5000))
    with pytest.warns(UserWarning, match="pseudocount of 1 adds 5000"):
        kb.pairwise(rows, pseudocount=1)


@pytest.mark.parametrize(
    ("form", "array", "at", "value", "words"),
    [
        ("csr", "indices", 4, 3, "an index of 3 at row 1"),
        ("csr", "indptr", 2, 1, "row pointers from 3 to 1 at row 1"),
        ("csr", "indptr", 3, 10**6, "at row 2"),
        ("csr", "indptr", 0, 1, "at row 0"),
        ("csc", "indices", 4, -1, "an index of -1 at column 1"),
        ("csc", "indptr", 1, 10**6, "column pointers"),
        ("coo", "col", 8, 10**6, "at row 2, bin 1000000"),
        ("coo", "data", 5, np.nan, "a NaN at row 1, bin 2"),
    ],
)
def test_bad_structure_is_named(form, array, at, value, words):
    rows = sparse.csr_array(np.ones((3, 3))).asformat(form)
    getattr(rows, array)[at] = value
    for call in kb.entropy, kb.pairwise, kb.NearestIndex:
        with pytest.raises(ValueError, match=words):
            call(rows)


@pytest.mark.parametrize("database", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("queries", [np.asarray, sparse.csc_array])
def test_an_index_takes_either_kind_and_can_be_pickled(database, queries):
    rows, asked = counts(), counts(7, seed=1)
    expected = exact(kb.nearest, asked, rows, k=4, measure="kl", pseudocount=0.01)
    given = database(rows.copy())
    index = kb.NearestIndex(given, "kl", pseudocount=0.01)
    found = index.search(queries(asked), 4)
    assert_within_bound(found.values, expected.values)
    np.testing.assert_array_equal(found.indices, expected.indices)

    given *= 0
    pickled = pickle.dumps(index)
    assert not [each for _, each, _ in pickletools.genops(pickled) if "kullback._" in str(each)]
    for again in pickle.loads(pickled), copy.deepcopy(pickle.loads(pickled)):
        assert repr(again) == repr(index)
        np.testing.assert_array_equal(again.search(queries(asked), 4), found)


def test_a_pickled_index_keeps_its_labels():
    table = pd.DataFrame([[9, 1, 2], [1, 9, 3]], ["a", "b"], ["x", "y", "z"])
    index = pickle.loads(pickle.dumps(kb.NearestIndex(table)))
    assert index.search({"y": 8, "x": 1}, k=1).indices.tolist() == ["b"]


@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_array, torch.tensor])
def test_condensed_results_are_scipys(kind):
    dense = counts(300, 20)
    found = kb.pairwise(kind(dense), measure="js_distance", condensed=True)
    square = kb.pairwise(dense, measure="js_distance")
    np.testing.assert_allclose(found, squareform(square), rtol=1e-9, atol=1e-14)
    assert hierarchy.is_valid_linkage(hierarchy.linkage(found, "average"))
    out = np.empty_like(found)
    assert kb.pairwise(kind(dense), measure="js_distance", condensed=True, out=out) is out
    np.testing.assert_array_equal(out, found)
    with pytest.raises(ValueError, match="not symmetric"):
        kb.pairwise(kind(dense), condensed=True)
    dense[280, 3] = -1
    with pytest.raises(ValueError, match=r"p has a negative value, -1, at row 280, bin 3"):
        kb.pairwise(kind(dense), measure="js", condensed=True)


def test_a_heat_map_keeps_each_of_scipys_clusters_together():
    names = [f"row{at}" for at in range(12)]
    matrix = kb.pairwise(np.random.default_rng(0).gamma(1, size=(12, 6)), measure="js")
    chart = kb.plot_pairwise(pd.DataFrame(matrix, names, names), "js", cluster=True)
    order = [int(each) for each in re.findall(r">row(\d+)<", chart.svg)[:12]]
    assert sorted(order) == list(range(12))
    for labels in hierarchy.cut_tree(hierarchy.linkage(squareform(matrix), "average")).T:
        assert np.count_nonzero(np.diff(labels[order])) == labels.max()
    with pytest.raises(ValueError, match="by cluster"):
        kb.plot_pairwise(matrix[:3], cluster=True)


@pytest.mark.parametrize("kind", ["csr_array", "csr_matrix", "COO"])
def test_dask_arrays_of_sparse_chunks(kind):
    convert = pytest.importorskip("sparse").COO if kind == "COO" else getattr(sparse, kind)
    dense = counts()
    lazy = da.from_array(dense, (13, 50)).map_blocks(convert)
    assert_within_bound(kb.entropy(lazy).compute(), exact(kb.entropy, dense))
    assert_within_bound(
        kb.divergence(lazy, dense.sum(0)).compute(), exact(kb.divergence, dense, dense.sum(0))
    )
    others = counts(5, seed=1)
    found = kb.pairwise(lazy, sparse.csr_array(others), "js").compute()
    assert_within_bound(found, exact(kb.pairwise, dense, others, measure="js"), True)
    values, indices = da.compute(*kb.nearest(lazy, k=3))
    assert_within_bound(values, exact(kb.nearest, dense, k=3).values)
    np.testing.assert_array_equal(indices, exact(kb.nearest, dense, k=3).indices)


@pytest.mark.parametrize("form", ["coordinate", "array", "symmetric", "pattern"])
def test_the_command_reads_what_scipy_writes(tmp_path, form):
    dense = counts(40, 40 if form == "symmetric" else 9000, dtype=int)
    dense = {"symmetric": dense + dense.T if form == "symmetric" else 0, "pattern": dense > 0}.get(
        form, dense
    )
    written = dense if form == "array" else sparse.coo_array(dense.astype(int))
    io.mmwrite(tmp_path / "in.mtx", written, field="pattern" if form == "pattern" else None)
    words = "pairwise in.mtx --measure js --verify --output out.npy"
    subprocess.run([COMMAND, *words.split()], cwd=tmp_path, check=True, capture_output=True)
    assert_within_bound(np.load(tmp_path / "out.npy"), kb.pairwise(dense, measure="js"), True)


def test_scikit_learn_stays_optional():
    code = "import sys, kullback; sys.exit('sklearn' in sys.modules or 'scipy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_transformer_passes_the_estimator_checks():
    checks = pytest.importorskip("sklearn.utils.estimator_checks")
    import kullback.sklearn

    checks.check_estimator(kullback.sklearn.NeighborsTransformer(), on_skip=None)
    assert doctest.testmod(kullback.sklearn) == (0, 3)


@pytest.mark.parametrize("mode", ["distance", "connectivity"])
def test_the_transformer_gives_scikit_learns_graph(mode):
    neighbors = pytest.importorskip("sklearn.neighbors")
    from scipy.spatial.distance import jensenshannon

    from kullback.sklearn import NeighborsTransformer

    rows = counts() * np.random.default_rng(0).uniform(1, 2, (30, 80))
    theirs = neighbors.KNeighborsTransformer(mode=mode, metric=jensenshannon).fit_transform(rows)
    ours = NeighborsTransformer(mode=mode).fit_transform(sparse.csr_array(rows))
    np.testing.assert_array_equal(ours.indices, theirs.indices)
    np.testing.assert_allclose(ours.data, theirs.data, atol=1e-12)

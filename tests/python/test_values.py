"""Results against SciPy and mpmath, and the options that change them."""

import pickle

import numpy as np
import pytest
from scipy import special, stats
from scipy.spatial import distance

import kullback as kb
from support import FORMULAS, assert_within_bound, exact, histograms

P, Q = histograms(9, 21), histograms(9, 21, seed=1)


@pytest.mark.parametrize("measure", kb.measures())
def test_every_measure_matches_the_reference(measure):
    expected = kb.divergence(P, Q, measure, device="reference")
    assert_within_bound(kb.divergence(P, Q, measure), expected)
    assert_within_bound(kb.pairwise(P, Q, measure).diagonal(), expected, pairwise=True)


@pytest.mark.parametrize("device", ["cpu", "reference"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("measure", FORMULAS)
def test_measures_match_mpmath(measure, dtype, device):
    p, q = P[:4].astype(dtype), Q[:4].astype(dtype)
    p[0, 3] = q[1, 5] = 0
    expected = [exact(measure, a, b) for a, b in zip(p, q, strict=True)]

    rows = kb.divergence(p, q, measure, device=device)
    one_pair = kb.divergence(p[2], q[2], measure, device=device)

    assert rows.dtype == dtype
    assert type(one_pair) is dtype
    assert_within_bound(rows, expected)
    assert_within_bound(one_pair, expected[2])
    assert_within_bound(kb.pairwise(p, q, measure, device=device).diagonal(), expected, True)


@pytest.mark.parametrize("base", [None, 2, 10.0])
def test_matches_scipy(base):
    assert_within_bound(kb.divergence(P, Q, base=base), stats.entropy(P, Q, base, axis=1))
    assert_within_bound(kb.divergence(P[0], Q[0], base=base), stats.entropy(P[0], Q[0], base))
    assert_within_bound(kb.entropy(P, base=base), stats.entropy(P, base=base, axis=1))
    assert_within_bound(
        kb.divergence(P, Q, "js_distance", base=base), distance.jensenshannon(P, Q, base, axis=1)
    )


def test_pseudocount_and_logits():
    expected = stats.entropy(P + 0.5, Q + 0.5, axis=1)
    assert_within_bound(kb.divergence(P, Q, pseudocount=0.5), expected)
    assert_within_bound(kb.divergence(P[0], Q[0], pseudocount=np.float32(0.5)), expected[0])

    p, q = special.softmax(P, axis=1), special.softmax(Q, axis=1)
    assert_within_bound(kb.divergence(P, Q, logits=True), stats.entropy(p, q, axis=1))
    assert_within_bound(kb.divergence(P[0], Q[0], logits=np.True_), stats.entropy(p[0], q[0]))
    assert_within_bound(kb.entropy(P, logits=True), stats.entropy(p, axis=1))


def test_pairwise_matches_cdist_and_is_not_mirrored():
    expected = distance.cdist(P, Q[:5], "jensenshannon")
    assert_within_bound(kb.pairwise(P, Q[:5], "js_distance"), expected, pairwise=True)
    own = kb.pairwise(P)
    assert_within_bound(own, stats.entropy(P[:, None], P[None], axis=2), pairwise=True)
    assert not own.diagonal().any()


@pytest.mark.parametrize("measure", ["js", "kl"])
def test_nearest_is_what_sorting_gives(measure):
    database = histograms(300, 21, seed=2)
    table = kb.divergence(P[:, None], database, measure, base=2, pseudocount=0.1)
    order = np.argsort(table, axis=1, kind="stable")[:, :4]
    index = kb.NearestIndex(database, measure, base=2, pseudocount=0.1)

    for found in kb.nearest(P, database, 4, measure, base=2, pseudocount=0.1), index.search(P, 4):
        assert found.indices.dtype == np.int64
        np.testing.assert_array_equal(found.indices, order)
        assert_within_bound(found.values, np.take_along_axis(table, order, 1))
    np.testing.assert_array_equal(index.search(P[3], 4).indices, order[3])


def test_nearest_alone_leaves_out_each_row_but_not_its_copy():
    values, indices = kb.nearest([[1, 2], [5, 1], [1, 2]], k=1)
    assert indices.ravel().tolist() == [2, 0, 0]
    assert values[0, 0] == 0


def test_an_index_keeps_its_own_copy_and_precision():
    database = histograms(30, 21, dtype=np.float32)
    index = kb.NearestIndex(database)
    expected = kb.nearest(P.astype(np.float32), database, 3)
    database[:] = 1

    found = index.search(P, 3)

    np.testing.assert_array_equal(found.values, expected.values, strict=True)
    assert repr(index) == "<NearestIndex: 30 rows of 21 bins, float32, js>"
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(found)).indices, expected.indices)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(index)).search(P, 3), expected)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: kb.divergence([3, -1, 2], [1, 1, 2]), "p has a negative.* row 0, bin 1"),
        (lambda: kb.divergence(P[0], P[0] * np.nan), "q has a NaN.* row 0, bin 0"),
        (lambda: kb.entropy([[1, 2], [0, 0]]), "zero total at row 1"),
        (lambda: kb.entropy([]), "zero total|no bins"),
        (lambda: kb.entropy(3), "not a scalar"),
        (lambda: kb.divergence(P[0], Q[0, :5]), "21.* 5"),
        (lambda: kb.divergence(P, Q[:, :1]), "q has shape .9, 1., so each .* one bin"),
        (lambda: kb.divergence(P, Q[:4]), r"\(9,\).*\(4,\)"),
        (lambda: kb.divergence(P, Q, axis=2), "axis 2"),
        (lambda: kb.divergence(P[0], Q[0], "kll"), "kll"),
        (lambda: kb.divergence(P[0], Q[0], None), "measure must be a name"),
        (lambda: kb.divergence(P[0], Q[0], base="e"), "base must be a number"),
        (lambda: kb.divergence(P, Q, base=1), "base"),
        (lambda: kb.divergence(P, Q, pseudocount=-1), "pseudocount"),
        (lambda: kb.divergence(P[0], Q[0], device="gpu"), "unknown device 'gpu'"),
        (lambda: kb.divergence(P[0], Q[0], device="cuda:99"), "no CUDA device"),
        (lambda: kb.divergence(P, Q, threads=0), "threads"),
        (lambda: kb.pairwise(P[0]), "one histogram per row"),
        (lambda: kb.pairwise(P, "js"), "measure='js'"),
        (lambda: kb.nearest(P, 3), "k=3"),
        (lambda: kb.pairwise(P, -Q), "q has a negative.* row 0"),
        (lambda: kb.nearest(P, k=9), "8 other rows, not 9"),
        (lambda: kb.nearest(P, Q, k=10**15), "9 rows of the database"),
        (lambda: kb.nearest(P, Q, k=2.5), "k must be an integer"),
        (lambda: kb.NearestIndex(-P), "database has a negative"),
        (lambda: kb.NearestIndex(P).search(Q[:, :3], 1), "bins"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()

"""Every type and layout of NumPy array gives the result of the plain one."""

import array
import tracemalloc
from decimal import Decimal

import numpy as np
import pytest
from scipy import stats

import kullback as kb
from support import assert_within_bound, histograms

P, Q = histograms(6, 11), histograms(6, 11, seed=1)


def read_only(values):
    frozen = values.copy()
    frozen.flags.writeable = False
    return frozen


def packed_field(values):
    records = np.zeros(values.shape, [("flag", "u1"), ("value", values.dtype)])
    records["value"] = values
    return records["value"]


def unaligned(values):
    return np.frombuffer(b"\0" + values.tobytes(), values.dtype, offset=1).reshape(values.shape)


VIEWS = {
    "fortran": np.asfortranarray,
    "strided": lambda a: np.repeat(a, 2, axis=-1)[..., ::2],
    "reversed": lambda a: np.flip(np.flip(a).copy()),
    "read-only": read_only,
}
COPIES = {
    "list": np.ndarray.tolist,
    "big-endian": lambda a: a.astype(a.dtype.newbyteorder(">")),
    "packed": packed_field,
    "unaligned": unaligned,
    "long double": lambda a: a.astype(np.longdouble),
    "objects": np.frompyfunc(Decimal, 1, 1),
    "mask of none": lambda a: np.ma.array(a, mask=False),
}


@pytest.mark.parametrize("layout", VIEWS | COPIES)
def test_layouts(layout):
    convert = (VIEWS | COPIES)[layout]
    p, q = convert(P), convert(Q)
    assert_within_bound(kb.divergence(p, q), kb.divergence(P, Q))
    assert_within_bound(kb.divergence(convert(P[0]), convert(Q[0])), kb.divergence(P[0], Q[0]))
    assert_within_bound(kb.entropy(p), kb.entropy(P))
    assert_within_bound(kb.pairwise(p, q), kb.pairwise(P, Q), pairwise=True)
    np.testing.assert_array_equal(kb.nearest(p, q, 3).indices, kb.nearest(P, Q, 3).indices)
    assert kb.fit(convert(P[0]), "gamma").parameters == kb.fit(P[0], "gamma").parameters
    np.testing.assert_array_equal(np.asarray(p, float), P)


def peak_numpy_bytes(call):
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("layout", VIEWS)
def test_views_are_not_copied(layout):
    p = VIEWS[layout](histograms(16, 8192))
    calls = kb.entropy, kb.pairwise, lambda p: kb.divergence(p[:, None], p), kb.nearest
    for call in calls:
        assert peak_numpy_bytes(lambda call=call: call(p)) < p.nbytes / 8


def test_memory_maps_in_and_out(tmp_path):
    np.save(tmp_path / "p.npy", P)
    mapped = np.load(tmp_path / "p.npy", mmap_mode="r")
    out = np.lib.format.open_memmap(tmp_path / "out.npy", "w+", np.float64, (6, 6))

    assert kb.pairwise(mapped, Q, out=out) is out

    np.testing.assert_array_equal(np.load(tmp_path / "out.npy"), kb.pairwise(P, Q))
    np.testing.assert_array_equal(kb.divergence(mapped, Q), kb.divergence(P, Q), strict=True)


@pytest.mark.parametrize(
    ("left", "right", "result"),
    [
        ("f4", "f4", "f4"),
        (">f4", "f4", "f4"),
        ("f2", "f2", "f4"),
        ("f4", "f8", "f8"),
        ("f2", "f4", "f4"),
        ("i1", "u8", "f8"),
        ("i4", "f4", "f8"),
        ("?", "?", "f8"),
    ],
)
def test_result_types(left, right, result):
    p, q = np.array([1, 0, 1], left), np.array([1, 1, 1], right)
    for found in kb.divergence(p, q), kb.divergence([p], q)[0], kb.pairwise([p], [q])[0, 0]:
        assert found.dtype == result
        assert_within_bound(found, np.log(1.5))


def test_sequences_and_huge_integers():
    assert kb.divergence(array.array("i", [1, 2]), range(1, 3)) == 0
    assert kb.divergence([2**80, 2**81], (1, 2)) == 0


def test_broadcasting_matches_numpy_for_any_axis_and_layout():
    random = np.random.default_rng(5)
    for case in range(150):
        shape = random.integers(1, 5, random.integers(2, 6))
        axis = int(random.integers(-len(shape), 0))
        shape[axis] = 7
        sides = []
        for side in range(2):
            own = np.where((random.random(len(shape)) < 0.3) & (shape != 7), 1, shape)
            own = own[random.integers(0, min(len(shape) + axis, len(shape) - 2) + 1) :]
            order = random.permutation(len(own))
            sides.append(histograms(*own[order], seed=2 * case + side).transpose(order.argsort()))
        p, q = sides

        assert_within_bound(
            kb.divergence(p, q, axis=axis), stats.entropy(*np.broadcast_arrays(p, q), axis=axis)
        )
        assert_within_bound(kb.entropy(p, axis=axis + p.ndim), stats.entropy(p, axis=axis))


def test_a_vector_is_one_histogram_along_any_axis():
    square = histograms(5, 5)
    expected = stats.entropy(square.T, square[0], axis=1)
    assert_within_bound(kb.divergence(square, square[0], axis=0), expected)


def test_repeated_rows_on_both_sides():
    p, q = np.broadcast_to(P[0], (4, 11)), np.broadcast_to(Q[0], (4, 11))
    assert_within_bound(kb.divergence(p, q), [kb.divergence(P[0], Q[0])] * 4)


def test_no_rows():
    none = np.empty((0, 11), np.float32)
    assert kb.divergence(none, none).dtype == np.float32
    assert kb.divergence(none, Q[0]).shape == kb.divergence(Q[:1], none).shape == (0,)
    assert kb.divergence(none[:, None], Q).shape == (0, 6)
    assert kb.entropy(np.empty((3, 0, 11))).shape == (3, 0)
    assert kb.pairwise(none, Q).shape == (0, 6)
    assert kb.pairwise(Q, none).shape == (6, 0)
    assert kb.nearest(none, Q, 2).indices.shape == (0, 2)


def test_errors_name_the_row_in_the_callers_own_array():
    p, q = histograms(3, 1, 4), histograms(5, 4)
    p[2, 0, 1] = -1
    with pytest.raises(ValueError, match=r"p has a negative.* row \(2, 0\), bin 1"):
        kb.divergence(p, q)
    with pytest.raises(ValueError, match=r"q has a negative.* row \(2, 0\), bin 1"):
        kb.divergence(q[:2], p)
    q[3] = 0
    with pytest.raises(ValueError, match="q has zero total at row 3"):
        kb.divergence(histograms(9, 1, 4), q)


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (np.ma.array([1, 2, 3], mask=[0, 1, 0]), "masked entries"),
        ([np.ma.array([1, 2, 3], mask=[0, 1, 0])], "masked entries"),
        (np.array([1j, 1, 1]), "real numbers, not complex"),
        (["1", "2", "3"], "real numbers"),
        (np.array([1, "2", 3], object), "holds a str"),
        ([1, None, 3], "holds a NoneType"),
        ({1, 2, 3}, "holds a set"),
        (np.array([1, 2, 3], "m8[s]"), "real numbers"),
        ([[1, 2, 3], [1]], "not a rectangular array"),
    ],
)
def test_what_is_not_an_array_of_real_numbers_is_refused(value, message):
    with pytest.raises(ValueError, match=message):
        kb.divergence([1, 1, 1], value)
    with pytest.raises(ValueError, match=message):
        kb.fit(value, "normal")


def test_out_may_be_strided():
    out = np.zeros((6, 12))
    kb.pairwise(P, Q, out=out[::-1, ::2].T)
    assert_within_bound(out[::-1, ::2].T, kb.pairwise(P, Q), pairwise=True)
    assert not out[:, 1::2].any()


@pytest.mark.parametrize(
    "out",
    [
        np.empty((6, 5)),
        np.empty((6, 6), np.float32),
        np.empty((6, 6), ">f8"),
        np.empty((6, 6), object),
        read_only(np.empty((6, 6))),
        np.zeros((6, 6)).tolist(),
        P[:, :6],
    ],
)
def test_an_unfit_out_is_refused(out):
    with pytest.raises(ValueError, match="out "):
        kb.pairwise(P, Q, out=out)


def test_a_result_too_large_for_memory_is_refused_with_advice():
    many = np.broadcast_to(P[0], (10**8, 11))
    with pytest.raises(MemoryError, match=r"80,000,000.00 GB.*nearest"):
        kb.pairwise(many)

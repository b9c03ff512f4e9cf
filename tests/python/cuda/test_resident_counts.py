import numpy as np
import pytest

import kullback as kb

P = np.random.default_rng(0).poisson(9, (3, 2, 40)).astype(float)
Q = np.random.default_rng(1).poisson(np.linspace(5, 20, 40), (2, 40)).astype(float)


def assert_match_the_cpu(found, expected):
    for name, field in vars(found).items():
        np.testing.assert_allclose(field.get(), getattr(expected, name), rtol=1e-7)


@pytest.mark.parametrize(("bins", "model"), [(40, False), (40, True), (3, False), (3, True)])
def test_device_arrays_are_tested_where_they_are(bins, model, cupy):
    p, q = cupy.asarray(P)[..., :bins], cupy.asarray(Q)[::-1, :bins]
    expected = kb.significance(P[..., :bins], Q[::-1, :bins], model=model, device="cpu")
    assert_match_the_cpu(kb.significance(p, q, model=model), expected)


def test_dask_chunks_on_the_device(cupy):
    da = pytest.importorskip("dask.array")
    lazy = da.from_array(P[:, 0], (2, 40)).map_blocks(cupy.asarray, meta=cupy.asarray(P[:1, 0]))
    found = kb.significance(lazy, Q[0]).compute(scheduler="synchronous")
    assert_match_the_cpu(found, kb.significance(P[:, 0], Q[0], device="cpu"))


def test_a_fractional_count_on_the_device_is_placed(cupy):
    with pytest.raises(ValueError, match=r"q has a fractional count, 0.5, at row 1, bin 0"):
        kb.significance([3, 4], cupy.asarray([[1, 2], [0.5, 2]]))


def test_drift_tests_its_counts_on_the_device():
    table = {"x": P.ravel(), "y": P.ravel() > 9}, {"x": Q.ravel(), "y": Q.ravel() > 9}
    found, expected = (kb.drift(*table, device=device) for device in ("cuda", "cpu"))
    np.testing.assert_allclose(found.q_value, expected.q_value, rtol=1e-7)

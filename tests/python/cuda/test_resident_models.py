"""Sweeps and fits whose data, candidates and results stay on the GPU."""

import ctypes
import pickle

import numpy as np
import pytest

import kullback as kb

RANDOM = np.random.default_rng(5)
SAMPLES = np.vstack([RANDOM.binomial(12, 0.5, 50), *RANDOM.negative_binomial(3, 0.4, (4, 50))])
TALLIES = np.array([np.bincount(row, minlength=40) for row in SAMPLES] + [np.zeros(40)])
RATES = np.linspace(1, 9, 33)


def bytes_to_host():
    """Only a simulator counts them."""
    counter = getattr(ctypes.CDLL(None), "gpusimCounter", None)
    if counter is None:
        return 0
    counter.restype = ctypes.c_double
    return counter(b"bytes_to_host")


def test_a_batch_of_counts_is_fitted_where_it_lies(cupy):
    data = kb.Counts(range(40), cupy.asarray(TALLIES))
    before = bytes_to_host()
    found = kb.fit(data, "negative_binomial")
    assert bytes_to_host() - before <= 512
    expected = kb.fit(kb.Counts(range(40), TALLIES), "negative_binomial", device="cpu")
    assert found.device == "cuda:0"
    for field in ("parameters", "standard_errors", "upper"):
        for name, column in getattr(expected, field).items():
            np.testing.assert_allclose(getattr(found, field)[name].get(), column, rtol=1e-5)
    np.testing.assert_allclose(found.p_value.get(), expected.p_value, rtol=1e-5)
    assert found.status.tolist() == ["boundary", *["converged"] * 4, "failed"]
    assert found.message.tolist() == expected.message.tolist()
    assert found[0].model == expected[0].model
    np.testing.assert_allclose(found.covariance, expected.covariance, rtol=1e-4, atol=1e-4)
    assert found[1].quantile(0.9) == expected[1].quantile(0.9)
    assert found.to_frame().columns.equals(expected.to_frame().columns)
    assert repr(found) == repr(expected)
    assert "<svg" in found[1].plot().svg


def test_raw_rows_of_any_type_and_stride(cupy):
    with cupy.side_stream():
        found = kb.fit(cupy.asarray(SAMPLES)[:, ::2], "poisson")
        rates = found.parameters["lambda"].get()
    np.testing.assert_allclose(rates, SAMPLES[:, ::2].mean(axis=1), rtol=1e-14)


def test_one_data_set_gives_plain_numbers_or_an_error(cupy):
    assert kb.fit(cupy.asarray(SAMPLES[1]), "poisson").parameters == {
        "lambda": pytest.approx(SAMPLES[1].mean())
    }
    spoilt = cupy.asarray([3, 1.5, 2])
    with pytest.raises(ValueError, match=r"observation 1 is 1\.5, which is fractional"):
        kb.fit(spoilt, "poisson")
    with pytest.raises(ValueError, match=r"observation 1 is 1\.5, which is fractional"):
        kb.sweep(spoilt, "poisson", {"lambda": RATES})
    assert kb.rank(cupy.asarray(SAMPLES[1]))[0].family == kb.rank(SAMPLES[1])[0].family


@pytest.mark.parametrize("data_on_gpu", [False, True])
def test_candidates_on_the_gpu_leave_their_divergences_there(cupy, data_on_gpu):
    data = cupy.asarray(SAMPLES[1]) if data_on_gpu else SAMPLES[1]
    found = kb.sweep(data, "poisson", {"lambda": cupy.asarray(RATES)}, "js")
    expected = kb.sweep(SAMPLES[1], "poisson", {"lambda": RATES}, "js", device="reference")
    assert (found.best, found.on_edge) == (expected.best, expected.on_edge)
    np.testing.assert_allclose(found.divergences.get(), expected.divergences, rtol=1e-10)
    assert "<svg" in found.plot().svg
    with pytest.raises(ValueError, match="candidate 1 has lambda = -2"):
        kb.sweep(data, "poisson", {"lambda": cupy.asarray([1.0, -2.0])})


def test_a_batch_of_sweeps_pickles_without_the_gpu(cupy):
    def swept(place):
        data, grid = kb.Counts(range(40), place(TALLIES)), {"lambda": place(RATES)}
        return kb.sweep(data, "poisson", grid, keep_divergences=True)

    found, expected = swept(cupy.asarray), swept(np.asarray)
    np.testing.assert_array_equal(found.best_index.get(), expected.best_index, strict=True)
    np.testing.assert_array_equal(found.on_edge.get(), expected.on_edge, strict=True)
    stored = pickle.dumps(found)
    assert b"cupy" not in stored
    opened = pickle.loads(stored)
    np.testing.assert_allclose(opened.divergences, expected.divergences, rtol=1e-10)
    assert opened.error.tolist() == expected.error.tolist()
    assert opened[2].best == found[2].best == expected[2].best

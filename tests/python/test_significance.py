import pickle
import runpy

import dask.array as da
import numpy as np
import pandas as pd
import pytest
import torch
from scipy import stats

import kullback as kb
from support import ROOT

CALIBRATION = runpy.run_path(str(ROOT / "bench" / "calibration.py"))
SETTINGS = CALIBRATION["SETTINGS"]
each_setting = pytest.mark.parametrize("setting", SETTINGS.values(), ids=list(SETTINGS))

P = np.random.default_rng(0).poisson(9, (4, 5, 6))
Q = np.random.default_rng(1).poisson([30, 9, 9, 9, 9, 9], (5, 6))


@each_setting
def test_false_alarms_are_as_rare_as_they_should_be(setting):
    five, one, floor = CALIBRATION["false_alarms"](setting, 30_000)
    assert five == pytest.approx(0.05, rel=0.2)
    assert one == pytest.approx(0.01, rel=0.2)
    assert floor == pytest.approx(1, abs=0.02)


@each_setting
def test_the_lower_limit_covers(setting):
    assert CALIBRATION["coverage"](setting, 1000, ["js", "psi", "hellinger"]) >= 0.93


@pytest.mark.parametrize("name", [name for name in SETTINGS if name.startswith(("small", "uneq"))])
def test_false_discoveries_are_few_and_the_power_is_that_of_a_permutation_test(name):
    assert CALIBRATION["false_discoveries"](SETTINGS[name], 100_000) < 0.06
    ours, theirs = CALIBRATION["power"](SETTINGS[name], 200)
    assert 0.2 < theirs < 0.9
    assert ours == pytest.approx(theirs, abs=0.04)


def test_bins_at_the_references_quantiles_keep_the_level():
    assert CALIBRATION["drift_alarms"](5000, 300, 150) == pytest.approx(0.05, rel=0.2)


def test_large_counts_give_the_p_value_of_the_g_test():
    table = np.array([[5200, 4900, 3000], [5000, 5000, 3100]])
    exact = stats.chi2_contingency(table, lambda_="log-likelihood").pvalue
    assert kb.significance(*table).p_value == pytest.approx(exact, rel=2e-3)


def test_rows_broadcast_and_the_q_values_are_over_the_whole_call():
    found = kb.significance(P[:, :, None], Q, "kl", pseudocount=0.5)
    assert found.p_value.shape == (4, 5, 5)
    np.testing.assert_allclose(
        found.divergence, kb.divergence(P[:, :, None], Q, pseudocount=0.5), rtol=1e-12
    )
    assert found.p_value[3, 1, 4] == kb.significance(P[3, 1], Q[4]).p_value
    exact = stats.false_discovery_control(found.p_value.ravel())
    np.testing.assert_allclose(found.q_value.ravel(), exact, rtol=1e-14)
    assert found.to_frame().loc[(3, 1, 4), "lower"] == found.lower[3, 1, 4]
    across = kb.significance(P[0].T, Q.T, axis=0)
    np.testing.assert_array_equal(across.p_value, kb.significance(P[0], Q).p_value)
    assert kb.significance(P[0, :0], Q[0]).q_value.shape == (0,)


def test_only_simulated_p_values_follow_the_seed():
    first, second = (kb.significance(P // 3, Q, seed=seed) for seed in (0, 2**64 - 1))
    assert (first.p_value != second.p_value).any()
    np.testing.assert_array_equal(first.noise_floor, second.noise_floor)


def test_dask_arrays_give_the_same_results_lazily():
    lazy = kb.significance(da.from_array(P, (3, 2, 4)), Q)
    assert isinstance(lazy.q_value, da.Array)
    pd.testing.assert_frame_equal(lazy.to_frame(), kb.significance(P, Q).to_frame())
    spoilt = P.astype(float)
    spoilt[3, 4, 1] = 0.5
    with pytest.raises(ValueError, match=r"fractional count, 0.5, at row \(3, 4\), bin 1"):
        kb.significance(da.from_array(spoilt, (3, 2, 4)), Q).compute()


def test_results_take_the_kind_and_the_labels_of_the_arguments():
    days = pd.DataFrame({"red": [4, 2], "blue": [0, 2]}, index=["mon", "tue"])
    found = pickle.loads(pickle.dumps(kb.significance(days, {"blue": 4})))
    assert found.p_value["mon"] == pytest.approx(2 / 70)
    assert found.to_frame().index.tolist() == ["mon", "tue"]
    assert "<table" in found._repr_html_()
    tensors = kb.significance(torch.tensor(P[0], dtype=torch.float32), Q)
    np.testing.assert_array_equal(tensors.p_value.numpy(), kb.significance(P[0], Q).p_value)


def test_a_histogram_of_any_samples_can_be_tested():
    # As a plain dict, the last count would pass for a total of the others.
    labels = [*"abbcccdddd" * 7, *[None] * 70]
    assert kb.significance(*kb.histogram(labels, labels)).p_value == 1
    days = np.datetime64("2024-01-01") + np.arange(400)
    p, q = kb.histogram(days[200:], days)
    assert list(q.values()) == [40] * 10
    assert kb.significance(p, q).p_value < 1e-20


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (([0.2, 0.8], [5, 5]), {}, "whole counts"),
        (([2, 8], {"a": 0.5, "b": 0.5}), {}, "bin 'a'.*model"),
        (([2, 8], [5, 5, 5]), {}, "2 bins"),
        (([2, 8], [5, 5]), {"seed": -1}, "seed"),
        (([2, 8], [5, 5]), {"model": "yes"}, "model"),
    ],
)
def test_bad_arguments_are_refused(arguments, options, message):
    with pytest.raises(ValueError, match=message):
        kb.significance(*arguments, **options)

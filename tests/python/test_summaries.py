"""A sweep's top candidates, profiles and confidence region."""

import pickle

import numpy as np
import pytest
from scipy import stats

import kullback as kb
from support import CALLS

GRID = {"r": "2:500/40log", "mean": np.linspace(9, 12, 31)}


@pytest.mark.parametrize("measure", ["kl", "hellinger"])
def test_the_top_and_the_profiles_need_no_stored_grid(measure):
    full = kb.sweep(CALLS, "negative_binomial", GRID, measure)
    lean = kb.sweep(CALLS, "negative_binomial", GRID, measure, top=5, keep_divergences=False)
    lean = pickle.loads(pickle.dumps(lean))
    assert full.top is None
    assert lean.divergences is None
    order = np.argsort(full.divergences, axis=None, kind="stable")[:5]
    assert lean.top.indices.tolist() == order.tolist()
    assert lean.top.divergences.tolist() == full.divergences.ravel()[order].tolist()
    assert lean.top.parameters["r"].tolist() == full.values("r")[order // 31].tolist()
    assert lean.top[0] == kb.Candidate(full.best, full.divergence, full.best_index)
    assert lean.top.to_frame().loc[2, "index"] == order[1]
    for swept in full, lean:
        assert swept.profile("r").tolist() == full.divergences.min(axis=1).tolist()
        assert swept.profile("mean").tolist() == full.divergences.min(axis=0).tolist()


def test_top_leaves_a_large_grid_unstored():
    swept = kb.sweep(CALLS, "poisson", {"lambda": "1:20/2000001"}, top=2)
    assert swept.divergences is None
    assert swept.top.parameters["lambda"] == pytest.approx([10.71, 10.71], abs=1e-4)


@pytest.mark.parametrize("keep", [True, False])
def test_the_region_is_that_of_the_likelihood_ratio(keep):
    hours = np.array([3.0, 5, 6, 9, 11, 12, 20])
    ended = hours < 12
    grid = {"shape": np.linspace(0.3, 5, 41), "scale": np.linspace(4, 40, 37)}
    data = kb.Censored(hours, np.where(ended, hours, np.inf))
    law = stats.weibull_min(grid["shape"][:, None, None], scale=grid["scale"][:, None])
    likelihood = np.where(ended, law.logpdf(hours), law.logsf(hours)).sum(-1)
    expected = 2 * (likelihood.max() - likelihood) <= stats.chi2.ppf(0.9, 2)
    swept = kb.sweep(data, "weibull", grid, base=2, keep_divergences=keep)
    assert 0 < expected.sum() < expected.size
    assert (swept.region(0.9) == expected).all()


@pytest.mark.parametrize("keep", [True, False])
def test_a_batch_has_a_leading_axis(keep):
    counts = kb.Counts([0, 1, 2], [[6, 3, 1], [0, 0, 0], [10, 20, 20]])
    batch = kb.sweep(counts, "poisson", {"lambda": "0.1:3:0.1"}, top=2, keep_divergences=keep)
    alone = kb.sweep(kb.Counts([0, 1, 2], [10, 20, 20]), "poisson", batch.grid, top=2)
    assert batch.top.indices.tolist() == [[4, 5], [-1, -1], alone.top.indices.tolist()]
    assert list(batch[2].top) == list(alone.top)
    assert np.isnan(batch.profile("lambda")[1]).all()
    assert batch.profile("lambda")[2].tolist() == batch[2].profile("lambda").tolist()
    assert batch.region()[2].tolist() == batch[2].region().tolist() == alone.region().tolist()
    assert not batch.region()[1].any()


def test_what_cannot_be_given_is_explained():
    values = np.array(CALLS, float)
    lean = kb.sweep(values, "negative_binomial", GRID, keep_divergences=False)
    paired = kb.sweep(CALLS, "normal", {"mu": [9, 10], "sigma": [3, 4]}, paired=True)
    values += 1
    for call, words in [
        (lambda: lean.profile("p"), "r, mean"),
        (lambda: lean.profile("r"), "has changed"),
        (lambda: lean.region(95), "between 0 and 1"),
        (lambda: paired.profile("mu"), "paired"),
        (lambda: kb.sweep(CALLS, "poisson", {"lambda": 3}, top=0), "top"),
        (lambda: kb.sweep(CALLS, "poisson", {"lambda": 3}, "js").region(), "measure kl"),
        (lambda: kb.sweep(kb.Counts([1], [0.5]), "poisson", {"lambda": 3}).region(), "sample size"),
    ]:
        with pytest.raises(ValueError, match=words):
            call()

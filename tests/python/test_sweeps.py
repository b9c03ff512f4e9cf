import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import kullback as kb
from support import CALLS

VALUES, COUNTS = np.unique(CALLS, return_counts=True)
SHARES = COUNTS / COUNTS.sum()
R, P = np.array([5.0, 20, 80]), np.linspace(0.3, 0.9, 4)


def close(expected):
    return pytest.approx(expected, rel=1e-10, abs=1e-11)


def negative_binomial_kl(r, p):
    log_mass = stats.nbinom.logpmf(VALUES, np.expand_dims(r, -1), np.expand_dims(p, -1))
    return (np.log(SHARES) - log_mass) @ SHARES


@pytest.mark.parametrize("data", [CALLS, pd.Series(CALLS), kb.Counts(VALUES, COUNTS)])
@pytest.mark.parametrize("rates", ["4:16:0.1", np.arange(40, 161) / 10])
def test_the_call_centre(data, rates):
    swept = kb.sweep(data, "poisson", {"lambda": rates})
    assert (swept.best, swept.best_index, swept.on_edge) == ({"lambda": 10.7}, 67, False)
    assert swept.divergence == close(0.104792159232172)
    assert swept.divergences.shape == (121,)
    assert swept.divergences[60] == close(0.129416284386729)
    assert swept.model.pmf(3) == close(stats.poisson.pmf(3, 10.7))


def test_measure_base_truncation_and_bins():
    at_ten = {"lambda": 10}
    assert kb.sweep(CALLS, "poisson", at_ten, "js").divergence == close(0.0326807951251108)
    in_bits = kb.sweep(CALLS, "poisson", at_ten, base=2)
    assert (in_bits.divergence, in_bits.unit) == (close(0.129416284386729 / np.log(2)), "bits")
    truncated = kb.sweep(CALLS, "poisson", at_ten, truncate=(None, 24))
    assert truncated.divergence == close(0.129416284386729 + stats.poisson.logcdf(24, 10))

    x, normal = np.random.default_rng(0).normal(size=200), {"mu": 0, "sigma": 1}
    edges = [-np.inf, *np.sort(x)[1:-1].reshape(-1, 2).mean(1)[24::25], np.inf]
    binned = kb.sweep(kb.Bins(edges, [50] * 4), "normal", normal, "js")
    assert kb.sweep(x, "normal", normal, "js", bins=4).divergence == close(binned.divergence)


def test_a_grid_has_one_axis_for_each_array_in_the_order_given():
    expected = negative_binomial_kl(R, P[:, None])
    swept = kb.sweep(CALLS, "negative_binomial", {"p": P, "r": R})
    assert swept.divergences == close(expected)
    row, column = np.unravel_index(swept.best_index, (4, 3))
    assert swept.best_index == expected.argmin()
    assert swept.best == {"p": P[row], "r": R[column]}

    assert kb.sweep(CALLS, "negative_binomial", {"p": P, "r": 5}).divergences.shape == (4,)
    assert kb.sweep(CALLS, "negative_binomial", {"p": P, "r": [5]}).divergences.shape == (4, 1)


def test_paired_lists():
    swept = kb.sweep(CALLS, "negative_binomial", {"r": R, "p": P[:3]}, paired=True)
    assert swept.divergences == close(negative_binomial_kl(R, P[:3]))


def test_an_open_last_outcome():
    shares, mass = np.array([0.2, 0.3, 0.5]), np.diff([0, *stats.poisson.cdf([0, 1], 2), 1])
    for data in kb.Counts([0, 1, "2+"], shares), kb.Counts([0, 1, 2], shares, open_last=True):
        swept = kb.sweep(data, "poisson", {"lambda": 2})
        assert swept.divergence == close(stats.entropy(shares, mass))


def test_two_pandas_columns_pair_up_by_label():
    data = kb.Counts(pd.Series({"a": 0, "b": 1}), pd.Series({"b": 5, "a": 7}))
    assert data.counts.tolist() == [7, 5]


def test_a_batch_gains_a_leading_axis_and_survives_an_empty_row():
    table = pd.DataFrame([COUNTS, COUNTS * 0, COUNTS[::-1]], index=["a", "none", "b"])
    data, grid = kb.Counts(VALUES, table), {"p": P, "r": R}
    assert kb.sweep(data, "negative_binomial", grid).divergences is None

    batch = kb.sweep(data, "negative_binomial", grid, keep_divergences=True)

    assert batch.divergences.shape == (3, 4, 3)
    assert batch.on_edge.dtype == bool
    assert [bool(error) for error in batch.error] == [False, True, False]
    assert np.isnan(batch.divergence[1])
    assert batch.to_frame().loc["b", "r"] == batch.best["r"][2]
    for row in 0, -1:
        alone = kb.sweep(kb.Counts(VALUES, table.iloc[row]), "negative_binomial", grid)
        assert (batch[row].best, batch[row].best_index) == (alone.best, alone.best_index)
        assert batch[row].divergences == close(alone.divergences)
    with pytest.raises(ValueError, match=r"\w"):
        batch[1]
    assert "3 data sets, 12 candidates" in repr(pickle.loads(pickle.dumps(batch)))


def test_repr_and_pickle():
    swept = pickle.loads(pickle.dumps(kb.sweep(CALLS, "poisson", {"lambda": [1, 2, 3]})))
    assert swept.on_edge is True
    assert swept.divergences.shape == (3,)
    assert "poisson(lambda=3) is the best of 3" in repr(swept)
    assert "edge of the grid" in repr(swept)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: kb.sweep(CALLS, "poison", {"lambda": 1}), "poison"),
        (lambda: kb.sweep(CALLS, "poisson", {"mu": 1}), "mu"),
        (lambda: kb.sweep(CALLS, "poisson", {"lambda": [1, -2]}), "-2"),
        (lambda: kb.sweep(CALLS, "poisson", {"lambda": []}), "lambda"),
        (lambda: kb.sweep(CALLS, "poisson", {"lambda": "1:x"}), "'x' where a number"),
        (lambda: kb.sweep(CALLS, "poisson", {"lambda": [[1, 2]]}), "one axis"),
        (lambda: kb.sweep(CALLS, "poisson", [1, 2]), "must map"),
        (lambda: kb.sweep(CALLS, "poisson", {"lambda": 1}, "jeffreys"), "jeffreys"),
        (lambda: kb.sweep(CALLS, "poisson", {"lambda": 1}, truncate=3), "lower, upper"),
        (lambda: kb.sweep([[1, 2], [3, 4]], "poisson", {"lambda": 1}), "For a batch"),
        (lambda: kb.Counts([0, 1], [1, 2, 3]), "values of length 3, not 2"),
        (lambda: kb.Counts(["0+", 1], [1, 2]), "only the largest"),
        (lambda: kb.Counts(["none", 1], [1, 2]), "must be numbers"),
        (lambda: kb.Bins([0, 1], [1, 2]), "edges of length 3, not 2"),
        (lambda: kb.Density([[0, 1]], [1, 2]), "one axis"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()

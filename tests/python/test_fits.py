import pickle
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import kullback as kb
from support import CALLS

UNDERDISPERSED = kb.Counts([2, 3, 4], [3, 10, 3])


def mass(frozen, x):
    return frozen.pmf(x) if isinstance(frozen.dist, stats.rv_discrete) else frozen.pdf(x)


def typical(name, domain, place):
    """A value well inside a domain, which differs from one parameter to the next."""
    if name == "n":
        return 12
    if "whole" in domain:
        return 1
    if "-inf" in domain and name == "shape":
        return 0.2
    if "-inf" in domain:
        return 1 + 5 * place
    return 1.5 + place / 4 if "inf" in domain else 0.4


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("family", kb.families())
def test_a_fit_to_scipys_samples_agrees_with_scipy(family):
    domains = enumerate(kb.families()[family].parameters.items())
    truth = {name: typical(name, domain, place) for place, (name, domain) in domains}
    sample = kb.Model(family, truth).to_scipy().rvs(200, random_state=1)
    given = {name: value for name, value in truth.items() if name in ("n", "threshold")}

    fitted = kb.fit(sample, family, fixed=given)

    frozen, x = fitted.to_scipy(), np.arange(-1.0, 11).reshape(3, 4)
    assert fitted.converged
    assert fitted.pdf(x) == pytest.approx(mass(frozen, x), rel=1e-10)
    assert fitted.cdf(x) == pytest.approx(frozen.cdf(x), rel=1e-10)
    assert fitted.log_likelihood == pytest.approx(np.log(mass(frozen, sample)).sum(), abs=1e-6)
    for name, value in truth.items():
        error = fitted.standard_errors[name]
        assert error is None or abs(fitted.parameters[name] - value) < 4 * error


def test_models_that_scipy_lacks_have_the_right_moments():
    inflated = kb.Model("zero_inflated_poisson", {"lambda": 4, "pi": 0.3}).to_scipy()
    assert inflated.mean() == pytest.approx(0.7 * 4)
    modes = {"weight": 0.3, "mu1": -1, "sigma1": 1, "mu2": 5, "sigma2": 2}
    assert kb.Model("normal_mixture", modes).to_scipy().expect() == pytest.approx(-0.3 + 0.7 * 5)
    positive = kb.Model("poisson", {"lambda": 3.5}, (1, None)).to_scipy()
    assert positive.mean() == pytest.approx(3.5 / -np.expm1(-3.5))
    cut = kb.Model("normal", {"mu": 2, "sigma": 3}, (2, 8)).to_scipy()
    assert cut.expect() == pytest.approx(stats.truncnorm(0, 2, 2, 3).mean())
    by_mean = kb.Model("negative_binomial", {"r": 3, "mean": 7})
    assert by_mean.to_scipy().mean() == pytest.approx(7)


def test_the_call_centre():
    fitted = kb.fit(CALLS, "poisson")
    assert (fitted.family, fitted.status, fitted.boundary) == ("poisson", "converged", None)
    assert fitted.parameters == pytest.approx({"lambda": 10.71})
    assert fitted.standard_errors == pytest.approx({"lambda": 0.327261363439071})
    assert fitted.divergence == pytest.approx(0.104787487790027, rel=1e-10)
    assert fitted.aic == pytest.approx(522.1795933398688)
    assert fitted.bic == pytest.approx(520.1795933398688 + np.log(100))
    test = stats.chi2(fitted.degrees_of_freedom)
    assert fitted.p_value == pytest.approx(test.sf(fitted.g_statistic))
    narrow = kb.fit(CALLS, "poisson", confidence=0.5)
    assert fitted.lower["lambda"] < narrow.lower["lambda"] < 10.71 < fitted.upper["lambda"]
    assert repr(fitted).startswith("<Fit: poisson(lambda=10.71 ± 0.327), kl 0.104787 nats, AIC")


def test_what_has_no_meaning_is_none():
    x = np.linspace(-4, 4, 81)
    by_js = kb.fit(CALLS, "poisson", "js")
    assert by_js.parameters["lambda"] == pytest.approx(10.5733731865513)
    for fitted in by_js, kb.fit(kb.Density(x, np.exp(-x * x)), "normal"):
        assert {fitted.log_likelihood, fitted.aic, fitted.bic, fitted.p_value} == {None}
        assert set(fitted.standard_errors.values()) <= {None}


def test_at_a_boundary_the_model_is_the_limit():
    fitted = kb.fit(UNDERDISPERSED, "negative_binomial")
    assert fitted.parameters["r"] == np.inf
    assert "poisson" in fitted.boundary.lower()
    assert "at a boundary" in repr(fitted)
    assert fitted.to_scipy().dist.name == "poisson"
    assert fitted.pmf(2) == pytest.approx(stats.poisson.pmf(2, 3))


def test_truncation_reaches_the_model():
    fitted = kb.fit(CALLS, "poisson", truncate=(1, 24))
    assert fitted.pmf(np.arange(1, 25)).sum() == pytest.approx(1)
    assert fitted.to_scipy().support() == (1, 24)


def test_each_row_of_a_batch_is_its_own_fit():
    counts = np.array([[30, 12, 9, 7, 8], [0, 0, 0, 0, 0], [0, 0, 3, 10, 3], [9, 9, 5, 3, 4]])
    batch = kb.fit(kb.Counts(range(5), counts), "negative_binomial")

    assert batch.status.tolist() == ["converged", "failed", "boundary", "converged"]
    assert batch.converged.tolist() == [True, False, True, True]
    assert [bool(each) for each in batch.boundary] == [False, False, True, False]
    assert np.isnan([batch.parameters["r"][1], batch.aic[1]]).all()
    assert "FAILED" in repr(batch[1])
    assert "4 data sets" in repr(batch)
    for row in 0, 2, 3:
        alone = kb.fit(kb.Counts(range(5), counts[row]), "negative_binomial")
        assert batch[row].parameters == pytest.approx(alone.parameters)
        assert batch[row].standard_errors == pytest.approx(alone.standard_errors)
        assert batch[row].model.family == alone.model.family
        assert batch.aic[row] == pytest.approx(alone.aic)


@pytest.mark.parametrize("rows", [0, 2])
def test_a_batch_with_no_fit_still_has_its_columns(rows):
    data = kb.Counts(range(3), np.zeros((rows, 3)))
    fits, sweeps = kb.fit(data, "poisson"), kb.sweep(data, "poisson", {"lambda": [1, 2]})
    for column in fits.parameters, fits.standard_errors, sweeps.best:
        np.testing.assert_array_equal(column["lambda"], np.full(rows, np.nan))


def test_groups_keep_their_labels():
    table = pd.DataFrame({"shop": ["a"] * 60 + ["b"] * 40, "calls": CALLS})
    groups = table.groupby("shop")["calls"]
    frame = kb.fit(groups, "poisson").to_frame()
    assert frame["lambda"].to_dict() == pytest.approx(groups.mean().to_dict())
    assert list(frame)[:4] == ["lambda", "lambda_se", "lambda_lower", "lambda_upper"]
    assert kb.fit(groups, "poisson")["b"].sample_size == 40
    assert kb.fit({"x": CALLS, "y": UNDERDISPERSED}, "poisson").labels == ["x", "y"]
    assert kb.rank(groups, ["geometric", "poisson"])["b"][0].sample_size == 40


@pytest.mark.parametrize("keys", ["shop", "kind", ["shop", "kind"]])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"sort": False},
        {"dropna": False},
        {"as_index": False},
        {"observed": False},
        {"observed": False, "sort": False},
    ],
)
def test_groups_are_those_of_pandas(keys, options):
    kinds = pd.Categorical(["z", "x", "x", "z", "x"] * 20, ["z", "y", "x"])
    table = pd.DataFrame({"shop": ["b", None, "a", "b"] * 25, "kind": kinds, "calls": CALLS})
    fits = kb.fit(table.groupby(keys, **options)["calls"], "poisson").to_frame()
    means = table.groupby(keys, **options | {"as_index": True})["calls"].mean()
    assert str(fits.index.tolist()) == str(means.index.tolist())
    np.testing.assert_allclose(fits["lambda"], means)


def test_a_counter_and_a_single_column_are_one_data_set():
    for data in Counter(CALLS), pd.DataFrame({"count": CALLS}), pd.Series(CALLS, name="count"):
        assert kb.fit(data, "poisson").parameters == pytest.approx({"lambda": 10.71})


def test_a_ranking_is_a_sequence_that_names_what_it_skipped():
    ranking = kb.rank(CALLS)
    assert ranking[0].family == "poisson"
    assert [each.aic for each in ranking] == sorted(each.aic for each in ranking)
    assert ranking["geometric"].aic == pytest.approx(685.2948934491578)
    assert len(ranking[:2]) == 2
    assert "geometric" in ranking
    assert "binomial" not in ranking
    assert ranking.to_frame().index[0] == "poisson"
    assert f"skipped binomial: {ranking.skipped['binomial']}" in repr(ranking)
    assert kb.rank(CALLS, fixed={"n": 40})["binomial"].parameters["n"] == 40
    assert not any(kb.families()[each.family].discrete for each in kb.rank(CALLS, "continuous"))


def test_results_and_data_survive_pickling():
    batch = kb.fit(kb.Bins([0, 1, 2, np.inf], [[5, 3, 1], [1, 2, 3]]), "exponential")
    fitted = kb.fit(UNDERDISPERSED, "negative_binomial")
    for value in batch, fitted, fitted.model, kb.rank(CALLS), kb.Counts([0, "1+"], [1, 2]):
        assert repr(pickle.loads(pickle.dumps(value))) == repr(value)
    assert pickle.loads(pickle.dumps(fitted)).cdf(3) == fitted.cdf(3)
    assert pickle.loads(pickle.dumps(batch))[1].plot() == batch[1].plot()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: kb.fit([4.5] * 4, "gamma"), "equal"),
        (lambda: kb.fit([0, 0.5, 1.25], "lognormal"), "observation 0"),
        (lambda: kb.fit([1, np.nan], "normal"), "observation 1"),
        (lambda: kb.fit(CALLS, "binomial"), r"\bn\b"),
        (lambda: kb.fit(CALLS, "poisson", fixed={"lambda": "1"}), "lambda must be a number"),
        (lambda: kb.fit(CALLS, ["poisson"]), "family must be a name"),
        (lambda: kb.fit(pd.Series(CALLS).value_counts(), "poisson"), "value_counts"),
        (lambda: kb.rank(pd.Series(CALLS, name="x").value_counts().sort_index()), "value_counts"),
        (lambda: kb.rank(pd.DataFrame({"a": [1], "b": [2]}).groupby("a")), "choose its column"),
        (lambda: kb.Bins(*np.histogram(CALLS)), "edges come first"),
        (lambda: kb.rank(CALLS, []), "empty"),
        (lambda: kb.Model("poisson", {"lambda": -1}).to_scipy(), "lambda"),
        (lambda: kb.Model("gamma", {"shape": 1}).pdf(1), "rate"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_ranking_says_first_that_no_family_fits():
    heights = np.rint(np.random.default_rng(1).normal(170, 7, 500))
    counted = kb.rank(heights, "discrete")
    assert repr(counted).startswith("<Ranking: no family fits")
    ranked = kb.rank(heights, rank_by="aic")
    assert ranked.warning is None
    assert [each.aic for each in ranked] == sorted(each.aic for each in ranked)
    assert ranked["normal"].aic < ranked["poisson"].aic
    with pytest.raises(ValueError, match="bic or aic"):
        kb.rank(heights, rank_by="hqc")


def test_a_truncation_of_whole_numbers_keeps_their_whole_cells():
    ranked = kb.rank(kb.Counts([3, 4, 5], [10, 30, 12]), ["poisson", "normal"], truncate=(3, 8))
    assert ranked["normal"].model.cdf([2.5, 8.5]).tolist() == [0, 1]
    assert ranked["normal"].cdf(3.0) > 0
    assert ranked["poisson"].truncate == (3, 8)


def test_bins_that_cover_a_window_are_warned_of():
    edges, counts = [9, 9.5, 10, 10.5, 11], np.array([[5, 191, 191, 5], [150, 191, 191, 150]])
    with pytest.warns(RuntimeWarning, match="truncate"):
        kb.fit(kb.Bins(edges, counts[1]), "normal")
    batch = kb.fit(kb.Bins(edges, counts), "normal")
    assert batch.warning[0] is None
    assert "34 observations outside" in batch.warning[1]


def test_each_fit_of_a_batch_states_its_own_noise():
    random = np.random.default_rng(2)
    batch = kb.fit({size: random.normal(size=size) for size in (100, 10_000, 16)}, "normal")
    assert [note.split()[-1] for note in batch.note] == ["0.032", "0.001", "0.12"]

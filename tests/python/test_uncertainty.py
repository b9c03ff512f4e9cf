"""Covariances, quantiles, the bootstrap and the tests of fit."""

import pickle

import numpy as np
import pytest
from scipy import stats

import kullback as kb
from support import CALLS, ROOT

WEIBULL = kb.Model("weibull", {"shape": 1.5, "scale": 10})
LIFETIMES = WEIBULL.sample(60, seed=1)


def test_a_model_agrees_with_scipy():
    known, shares = stats.weibull_min(1.5, scale=10), [[1e-12, 0.3], [0.9, 1]]
    np.testing.assert_allclose(WEIBULL.quantile(shares), known.ppf(shares), 1e-12)
    np.testing.assert_allclose(WEIBULL.logpdf([1, 5000]), known.logpdf([1, 5000]), 1e-12)
    assert stats.kstest(WEIBULL.sample(5000, seed=2), known.cdf).pvalue > 0.01
    assert kb.Model("poisson", {"lambda": 3}).sample((2, 3)).dtype == np.int64
    assert WEIBULL.sample(1) != WEIBULL.sample(1)


def test_the_statistics_are_scipys():
    fitted = kb.fit(LIFETIMES, "weibull")
    cdf = fitted.to_scipy().cdf
    assert fitted.test("ks").statistic == pytest.approx(stats.kstest(LIFETIMES, cdf).statistic)
    assert fitted.test("cvm")[0] == pytest.approx(stats.cramervonmises(LIFETIMES, cdf).statistic)
    ours = kb.fit(LIFETIMES, "normal").test("ad", 4999)
    theirs = stats.goodness_of_fit(stats.norm, LIFETIMES, n_mc_samples=4999, rng=1)
    assert ours.p_value == pytest.approx(theirs.pvalue, abs=0.03)


def test_a_quantile_has_the_shape_of_p_and_the_fits_level():
    fitted = kb.fit(LIFETIMES, "weibull", confidence=0.8)
    value, lower, upper = fitted.quantile(0.9)
    assert lower < value == fitted.model.quantile(0.9) < upper
    assert fitted.quantile([[0.5, 0.9]]).upper[0, 1] == upper
    assert kb.fit(LIFETIMES, "weibull").quantile(0.9, confidence=0.8) == (value, lower, upper)
    assert kb.fit(LIFETIMES, "weibull", "js").quantile(0.9).lower is None
    with pytest.raises(ValueError, match="between 0 and 1"):
        fitted.quantile(100)


@pytest.mark.parametrize(
    ("family", "options"),
    [
        ("negative_binomial", {}),
        ("negative_binomial", {"exposure": np.linspace(1, 3, 50)}),
        ("beta_binomial", {"fixed": {"n": 90}}),
        ("zeta", {}),
    ],
)
def test_a_batch_has_what_its_fits_have(family, options):
    rows = 1 + kb.Model("negative_binomial", {"r": 2, "mean": 6}).sample((3, 50), seed=1)
    batch = kb.fit(rows, family, **options)
    single = kb.fit(rows[1], family, **options)
    errors = [error or 0 for error in single.standard_errors.values()]
    np.testing.assert_allclose(np.sqrt(np.diag(single.covariance)), errors)
    np.testing.assert_array_equal(batch.covariance[1], single.covariance)
    np.testing.assert_array_equal(batch[1].covariance, single.covariance)
    assert tuple(each[1] for each in batch.quantile(0.9)) == single.quantile(0.9)
    assert tuple(each[1] for each in batch.test("ks", 19)) == single.test("ks", 19)


def test_a_bootstrap_keeps_the_options_and_can_show_its_data():
    fitted = kb.fit(LIFETIMES, "weibull", fixed={"shape": 2}, truncate=(0, 50))
    fits = fitted.bootstrap(2000, seed=3)
    assert len(fits) == 2000
    assert set(fits.parameters["shape"]) == {2}
    assert fits.parameters["scale"].std() == pytest.approx(fitted.standard_errors["scale"], 0.1)
    again = pickle.loads(pickle.dumps(fits))
    for row in (0, 1999):
        value, lower, upper = again[row].quantile(0.5)
        assert value == fits[row].model.quantile(0.5)
        assert np.sqrt(lower * upper) == pytest.approx(value, 0.01)


def test_a_ranked_fit_keeps_what_its_family_was_given():
    heights = kb.Model("normal", {"mu": 170, "sigma": 3}).sample(300, seed=1).round()
    ranked = kb.rank(heights, ["normal", "binomial"], fixed={"n": 400})
    assert ranked["normal"].test("ks").p_value > 0.02 > ranked["binomial"].test("ks").p_value
    _, lower, upper = ranked["normal"].quantile(0.5)
    assert (upper - lower) / 2 == pytest.approx(1.96 * ranked["normal"].standard_errors["mu"], 0.01)
    assert ranked["normal"].bootstrap(5).converged.all()


def test_the_fits_of_0_1_0_have_their_uncertainty():
    stored = pickle.loads((ROOT / "tests" / "golden" / "results-0.1.0.pickle").read_bytes())
    assert stored["fit"].quantile(0.99) == kb.fit(CALLS, "poisson").quantile(0.99)
    fresh = kb.fit(kb.Bins([0, 1, 2, 4, 8], [5, 9, 7, 2]), "weibull")
    np.testing.assert_allclose(stored["binned"].covariance, fresh.covariance, 1e-4)
    assert stored["binned"].test() == pytest.approx(fresh.test(), abs=0.01)
    assert stored["fits"].covariance.shape == (2, 1, 1)
    for each in stored["ranking"]:
        assert each.quantile(0.5).lower <= 11
        assert len(each.bootstrap(3)) == 3


def test_a_label_finds_its_data_set():
    fits = kb.fit({f"group {i}": [i, i + 2] for i in range(50)}, "poisson")
    assert [fits[label].parameters["lambda"] for label in fits.labels] == list(range(1, 51))
    for missing in ("group 50", ["group 1"]):
        with pytest.raises(KeyError, match="neither the position nor the label"):
            fits[missing]

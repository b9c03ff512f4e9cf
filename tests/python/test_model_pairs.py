import math

import numpy as np
import pytest

import kullback as kb

BELL = kb.Model("normal", {"mu": 0, "sigma": 1})


def test_a_fit_stands_for_its_model():
    fitted = kb.fit([1.0, 2.0, 6.0], "normal")
    mu, sigma = fitted.parameters.values()

    exact = (mu**2 + sigma**2 - 1) / 2 - math.log(sigma)
    assert kb.divergence(fitted, BELL) == pytest.approx(exact, rel=1e-9)
    assert kb.divergence(BELL, fitted, "reverse_kl", base=2, device="reference") == pytest.approx(
        exact / math.log(2), rel=1e-9
    )
    assert kb.entropy(fitted) - kb.entropy(BELL) == pytest.approx(math.log(sigma), rel=1e-9)


def test_a_batch_gives_a_value_for_each_fit():
    fits = kb.fit(np.array([[1.0, 3], [0.5, 0.5], [-1, 2]]), "exponential")
    unit = kb.Model("exponential", {"rate": 1})

    exact = [1 - math.log(2), math.log(2) - 0.5, math.nan]
    np.testing.assert_allclose(kb.divergence(fits, unit), exact, rtol=1e-9)
    np.testing.assert_array_equal(kb.divergence(fits, fits), [0, 0, math.nan])


def test_batches_are_matched_by_label():
    june = kb.fit({"north": [1, 2, 3], "south": [7, 8, 9]}, "poisson")
    may = kb.fit({"south": [7, 8, 9], "north": [3, 4, 5]}, "poisson")

    np.testing.assert_allclose(kb.divergence(june, may, "renyi:2"), [1, 0], rtol=1e-9)


def test_a_defined_family_meets_a_built_in_one():
    family = kb.define("rate^x / gamma(x + 1)", {"rate": (0, math.inf)}, discrete=True)
    own, known = kb.Model(family, {"rate": 3}), kb.Model("poisson", {"lambda": 6})

    assert kb.divergence(own, known, "renyi:2") == pytest.approx(1.5, rel=1e-9)


def test_a_model_is_not_a_histogram():
    with pytest.raises(ValueError, match="p must be a model or a fit"):
        kb.divergence(np.ones(3), BELL)
    with pytest.raises(ValueError, match="those are for histograms"):
        kb.divergence(BELL, BELL, pseudocount=1)

"""Each bin's part of a divergence."""

import numpy as np
import pandas as pd
import pytest
from scipy import special

import kullback as kb
from support import histograms

P, Q = histograms(6, 21), histograms(6, 21, seed=1)


@pytest.mark.parametrize("measure", [*kb.measures(), "js:0.2", "renyi:0.3", "renyi:3"])
@pytest.mark.parametrize("spread", [1, 50, 5000])
def test_they_sum_to_the_reference(measure, spread):
    p, q = spread * np.log(P), spread * np.log(Q)
    options = {"logits": True, "temperature": 2, "base": 2}
    found = kb.contributions(p, q, measure, **options)
    total = kb.divergence(p, q, measure, device="reference", **options)
    assert (found >= 0).all()
    rooted = measure in ("js_distance", "hellinger")
    np.testing.assert_allclose(found.sum(-1), total**2 if rooted else total, 1e-11, 1e-13)


def test_kl_is_scipys_term_on_any_axis_and_broadcast():
    p, q = (each / each.sum(-1, keepdims=True) for each in (P, Q))
    expected = special.kl_div(p[:, None], q)
    np.testing.assert_allclose(kb.contributions(P[:, None], Q), expected, 1e-9, 1e-16)
    np.testing.assert_allclose(kb.contributions(P.T, Q[0], axis=0), expected[:, 0].T, 1e-9, 1e-16)
    assert kb.contributions(P[:0], Q[0]).shape == (0, 21)


def test_an_infinite_result_names_its_bins():
    for measure in ("kl", "renyi:2"):
        assert np.isinf(kb.contributions([1, 1, 0], [1, 0, 0], measure)).tolist() == [0, 1, 0]


def test_labels_are_matched_and_kept():
    p, q = {"tea": 1, "cake": 1}, {"soup": 2, "cake": 1, "tea": 1}
    part = pytest.approx(0.5 * np.log(2) - 0.25)
    assert kb.contributions(p, q) == {"tea": part, "cake": part, "soup": 0.5}
    assert kb.contributions(pd.Series(p), pd.Series(q)).idxmax() == "soup"
    table = pd.DataFrame([p, p], index=["north", "south"])
    assert kb.contributions(table, pd.Series(q)).loc["south", "tea"] == part
    assert kb.contributions(np.ones((2, 2)), table).index.equals(table.index)
    assert kb.contributions(table.T, pd.Series(q), axis=0).loc["soup", "north"] == 0.5


def test_a_bad_value_is_named():
    with pytest.raises(ValueError, match=r"q has a negative value, -1, at row 1, bin 0"):
        kb.contributions([1, 1], [[1, 1], [-1, 2]])


def test_a_chart_of_logits_shows_the_tokens_that_contribute_most():
    p, q = np.zeros((2, 50_000), np.float32)
    p[31_415] = 9
    assert ">31415<" in kb.plot_comparison(p, q, logits=True).svg
    assert ">31415<" in kb.plot_comparison(np.exp(p), np.exp(q)).svg

from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import kullback as kb
from support import CALLS, run_code


def words(chart):
    """The text of a chart as a notebook receives it, which must be well-formed SVG."""
    root = ElementTree.fromstring(chart._repr_svg_())
    assert root.tag == "{http://www.w3.org/2000/svg}svg"
    return " ".join(root.itertext())


def test_a_sweep_is_a_curve_or_a_heat_map_with_its_best_marked():
    curve = words(kb.sweep(CALLS, "poisson", {"lambda": "4:16:0.1"}, base=2).plot())
    assert "10.7" in curve
    assert "bits" in curve
    grid = {"r": np.geomspace(1, 100, 30), "mean": np.linspace(8, 14, 20)}
    assert "mean" in words(kb.sweep(CALLS, "negative_binomial", grid).plot())
    with pytest.raises(ValueError, match="keep_divergences"):
        kb.sweep(CALLS, "negative_binomial", grid, keep_divergences=False).plot()


def test_fits_are_drawn_over_the_data():
    assert "calls per hour" in words(kb.fit(CALLS, "poisson").plot("calls per hour"))
    drawn = words(kb.rank(CALLS, ["normal", "gamma"]).plot())
    assert "normal" in drawn
    assert "gamma" in drawn


def test_a_fit_has_four_kinds_of_chart():
    fit = kb.fit(CALLS, "poisson")
    for kind, axis in {"cdf": "X ≤ x", "qq": "model's quantile", "survival": "X ≥ x"}.items():
        assert axis in words(fit.plot(kind=kind))
        assert fit.plot(kind) == fit.plot(kind=kind)
    assert "X ≥ x" not in words(fit.plot(x_label="survival"))
    assert "log scale" in words(fit.plot(log=True))
    with pytest.raises(ValueError, match="density, cdf, qq or survival"):
        fit.plot(kind="pp")


def test_a_comparison_matches_labels_and_keeps_them_as_text():
    p, q = pd.Series({"<b>": 30, "blue": 10}), pd.Series({"blue": 19, "green": 1, "<b>": 60})
    drawn = words(kb.plot_comparison(p, q, "js", names=("today", "before")))
    for expected in "<b>", "green", "today", "before", "0.00441":
        assert expected in drawn


def test_a_comparison_draws_the_shares_that_the_measure_sees():
    assert kb.plot_comparison([0, 6], [5, 2], pseudocount=1) == kb.plot_comparison([1, 7], [6, 3])


def test_binned_histograms_are_drawn_in_the_order_of_their_edges():
    by_count = pd.cut(pd.Series([0.5, 1.5, 1.5]), [0, 1, 2]).value_counts()
    drawn = words(kb.plot_comparison(by_count, kb.Bins([0, 1, 2], [3, 1])))
    assert drawn.index("0 to 1") < drawn.index("1 to 2")


def test_pairs_of_numbers_are_not_taken_for_ranges():
    nested = pd.Series({(1, 2): 1, (2, 1): 2})
    assert "(2, 1)" in words(kb.plot_comparison(nested, [1, 1]))


def test_all_pairs_carry_their_labels():
    table = pd.DataFrame([[1, 0], [1, 1]], index=["north", "south"])
    assert "south" in words(kb.plot_pairwise(kb.pairwise(table)))


def test_saving(tmp_path):
    chart = kb.plot_comparison([1, 2], [2, 1], names=("é", "q"))
    chart.save(tmp_path / "chart.svg")
    assert (tmp_path / "chart.svg").read_text(encoding="utf-8") == chart.svg
    with pytest.raises(ValueError, match=r"\.svg"):
        chart.save(tmp_path / "chart.png")


def test_a_failed_save_leaves_the_old_file(tmp_path):
    (tmp_path / "chart.svg").write_text("old")
    code = f"""
        import resource
        import kullback as kb
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
        try:
            kb.plot_comparison([1, 2], [2, 1]).save("{tmp_path}/chart.svg")
        except OSError as error:
            print(error.filename)
    """
    assert run_code(code).strip().endswith("chart.svg")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]

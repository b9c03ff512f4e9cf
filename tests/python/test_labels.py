"""pandas objects, Counts and Bins are matched by label."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest

import kullback as kb
from support import assert_within_bound, exact

TODAY = pd.DataFrame([[3, 1], [2, 5]], index=["mon", "tue"], columns=["red", "blue"])
BEFORE = pd.DataFrame(
    [[4, 1, 2], [1, 1, 6]], index=["tue", "mon"], columns=["blue", "green", "red"]
)
# The same on the bins red, blue, green and the rows mon, tue.
TODAY_ALIGNED = np.array([[3, 1, 0], [2, 5, 0]])
BEFORE_ALIGNED = np.array([[6, 1, 1], [2, 4, 1]])


def test_categories_in_another_order_and_missing_on_one_side():
    p = pd.Series({"red": 30, "blue": 10})
    q = pd.Series({"blue": 19, "green": 1, "red": 60})
    assert_within_bound(kb.divergence(p, q, "js"), 0.00441230686614869)
    assert_within_bound(kb.divergence(np.log(p), np.log(q), "js", logits=True), 0.00441230686614869)
    assert kb.divergence(q, p) == np.inf
    assert_within_bound(kb.divergence(q, p, pseudocount=1), exact("kl", [20, 2, 61], [11, 1, 31]))


def test_rows_are_matched_too_and_keep_their_labels():
    expected = pd.Series(kb.divergence(TODAY_ALIGNED, BEFORE_ALIGNED), TODAY.index, name="kl")
    pd.testing.assert_series_equal(kb.divergence(TODAY, BEFORE), expected)
    pd.testing.assert_series_equal(kb.divergence(TODAY.T, BEFORE.T, axis=0), expected)
    assert kb.entropy(BEFORE).index.tolist() == ["tue", "mon"]
    assert kb.entropy(BEFORE, axis=0).index.tolist() == ["blue", "green", "red"]


@pytest.mark.parametrize("one", [BEFORE.loc["mon"], BEFORE.loc[["mon"]]])
def test_one_histogram_meets_every_row(one):
    found = kb.divergence(one, TODAY, "js")
    assert found.index.tolist() == ["mon", "tue"]
    assert_within_bound(found, kb.divergence(BEFORE_ALIGNED[0], TODAY_ALIGNED, "js"))


def test_an_unlabelled_side_goes_by_position():
    assert kb.divergence([3, 1], TODAY)["mon"] == 0


def test_pairwise_and_nearest_keep_labels():
    table = kb.pairwise(TODAY, BEFORE)
    assert_within_bound(table[["mon", "tue"]], kb.pairwise(TODAY_ALIGNED, BEFORE_ALIGNED), True)
    assert table.index.tolist() == ["mon", "tue"]

    index = kb.NearestIndex(BEFORE)
    for values, indices in kb.nearest(TODAY, BEFORE, 1), index.search(TODAY, 1):
        assert indices[0].to_dict() == {"mon": "mon", "tue": "tue"}
        assert_within_bound(values[0], kb.divergence(TODAY_ALIGNED, BEFORE_ALIGNED, "js"))
    assert index.search(TODAY.loc["mon"], 2).indices.tolist() == ["mon", "tue"]
    with pytest.raises(ValueError, match="bin 'green', which the index lacks"):
        kb.NearestIndex(TODAY).search(BEFORE, 1)


def test_float32_nullable_categorical_missing_and_nested_labels():
    assert kb.divergence(TODAY.astype("f4"), BEFORE.astype("f4")).dtype == np.float32
    expected = kb.divergence(TODAY, BEFORE)
    pd.testing.assert_series_equal(kb.divergence(TODAY.convert_dtypes(), BEFORE), expected)

    for dtype in float, "category":
        p = pd.Series([1, np.nan, np.nan], dtype=dtype).value_counts(dropna=False)
        q = pd.Series([1, 1, 1, np.nan], dtype=dtype).value_counts(dropna=False)
        assert_within_bound(kb.divergence(p, q), exact("kl", [1, 2], [3, 1]))
    days = pd.Series([1, 3], pd.date_range("2020", periods=2, tz="UTC"))
    assert kb.divergence(days, days[::-1].tz_convert("Etc/GMT-3")) == 0
    nested = TODAY.stack()
    assert kb.divergence(nested, nested[::-1]) == 0


def test_counts_are_matched_by_value():
    p, q = kb.Counts([2, 0], [1, 3]), kb.Counts([0, 1, 2], [1, 1, 2])
    expected = exact("kl", [3, 0, 1], [1, 1, 2])
    assert_within_bound(kb.divergence(p, q), expected)
    assert_within_bound(kb.divergence(pd.Series({2: 1, 0: 3}), q), expected)


def test_dicts_are_matched_by_key():
    p, q = Counter("aab"), {"c": 1, "b": 1, "a": 2}
    expected = exact("kl", [2, 1, 0], [2, 1, 1])
    assert_within_bound(kb.divergence(p, q), expected)
    assert_within_bound(kb.divergence(p, pd.Series(q)), expected)
    assert kb.entropy(p.values()) == kb.entropy(count for count in [2, 1]) == kb.entropy(p)


def cut(values, edges, **options):
    return pd.cut(pd.Series(values), edges, **options).value_counts()


def test_equal_edges_match_in_any_order():
    p, q = cut([0.5, 1.5, 1.5], [0, 1, 2, 3]), cut([0.5, 0.5, 1.5, 2.5, 2.5, 2.5], [0, 1, 2, 3])
    expected = exact("kl", [1, 2, 0], [2, 1, 3])
    assert_within_bound(kb.divergence(p, q), expected)
    assert_within_bound(kb.divergence(p[p > 0], q), expected)
    assert_within_bound(kb.divergence(p, kb.Bins([0, 1, 2, 3], [2, 1, 3])), expected)
    assert_within_bound(kb.divergence(kb.Bins(range(4), [1, 2, 0]), q), expected)


def on_intervals(edges):
    return pd.Series([2, 5, 3], pd.IntervalIndex.from_breaks(edges))


@pytest.mark.parametrize(
    ("p", "q"),
    [
        (kb.Bins([0, 1, 2, 3], [2, 5, 3]), kb.Bins([10, 12, 14, 16], [2, 5, 3])),
        (on_intervals([0, 1, 2, 3]), on_intervals([10, 12, 14, 16])),
        (on_intervals([0, 1, 2, 3]), kb.Bins([0, 1, 2, 4], [2, 5, 3])),
        (cut([1, 2, 3], 3), cut([1, 2, 4], 3)),
        (cut([0.5], [0, 1, 2]), cut([0.5], [0, 1, 2], right=False)),
        (on_intervals([0, 1, 2, 3]), on_intervals([0, 1, 2, 3])[:2]),
        (
            on_intervals(pd.date_range("2020", periods=4)),
            on_intervals(pd.date_range("2021", periods=4)),
        ),
        (kb.Counts([0, "1+"], [1, 2]), kb.Counts([0, 1, "2+"], [1, 1, 1])),
    ],
)
def test_different_edges_are_an_error(p, q):
    with pytest.raises(ValueError, match="bin edges differ"):
        kb.divergence(p, q, "js")


@pytest.mark.parametrize(
    ("p", "q", "message"),
    [
        (TODAY, BEFORE.rename({"mon": "wed"}), "p has a row 'mon' that q lacks"),
        (TODAY, BEFORE.rename(columns={"green": "red"}), "bin label 'red' more than once"),
        (TODAY, BEFORE.replace(6, -6), "q has a negative.* row 'mon', bin 'red'"),
        (TODAY.convert_dtypes().replace(5, pd.NA), BEFORE, "p has a NaN.* row 'tue', bin 'blue'"),
        (pd.DataFrame([[1, "a"]]), [1, 1], "column 1 of p"),
        ({"a": 1, "b": 2}, {"c": 1, "d": 2}, "share none"),
        (pd.Series({1: 2, 2: 3}), pd.Series({"1": 2, "2": 3}), "same type"),
        (TODAY, pd.concat([BEFORE, TODAY.rename(str.upper)]), "q has a row 'MON' that p lacks"),
        (BEFORE.rename(columns={"green": "red"}), TODAY, "p has the bin label 'red' more than"),
        (pd.Series([1, 2, 3, 4])[:2], pd.Series([1, 2, 3, 4])[2:], "share none"),
        ({"a": [1, 2]}, [1, 1], "each bin's label to one number"),
        (np.histogram([1, 2]), [1, 1], r"np.histogram: pass Bins\(edges, counts\)"),
        (kb.Density([0, 1], [1, 1]), [1, 1], "Density"),
    ],
)
def test_errors_name_labels(p, q, message):
    with pytest.raises(ValueError, match=message):
        kb.divergence(p, q)


def test_missing_labels_and_booleans_match_however_they_are_stored():
    for gap in None, float("nan"), np.float32("nan"):
        assert kb.divergence({gap: 1, 1.0: 2}, pd.Series([2, 1], [1, np.nan])) == 0
        assert kb.divergence({gap: 1, "a": 2}, {"a": 2, float("nan"): 1}) == 0
    assert kb.divergence({np.True_: 1, np.False_: 2}, {False: 2, True: 1}) == 0

"""Tables of any library are read as the command line reads a file."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import kullback as kb

each_library = pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame, pa.table])


@each_library
def test_bins_and_rows_are_matched_by_name(table):
    p = table({"shop": ["x", "y"], "red": [3, 1], "blue": [1, 4]})
    q = table({"shop": ["y", "x"], "blue": [4, 1], "red": [1, 3]})
    assert list(kb.divergence(p, q)) == [0, 0]
    assert np.asarray(kb.nearest(p, q, 1).values).tolist() == [[0], [0]]


@each_library
@pytest.mark.parametrize("names", [{}, {"shop": ["x", "y", "z"]}])
@pytest.mark.parametrize("slip", ["5o", "NA"])
def test_a_bin_with_a_damaged_number_is_not_taken_for_names(table, names, slip):
    rows = table({**names, "red": [3, 1, 2], "blue": ["4", slip, "6"], "green": [1, 1, 2]})
    with pytest.raises(ValueError, match="must hold real numbers"):
        kb.entropy(rows)
    with pytest.raises(ValueError, match="must hold real numbers"):
        kb.entropy(table({**names, "blue": ["4", slip, "6"], "red": [3, 1, 2], "green": [1, 1, 2]}))


@pytest.mark.parametrize("order", [["red", "blue", "green"], ["blue", "red", "green"]])
def test_a_damaged_number_may_lie_far_down(order):
    rows = pd.DataFrame({"red": 3, "blue": ["4"] * 2000 + ["5o"], "green": 1})
    with pytest.raises(ValueError, match="column 'blue' of p must hold real numbers"):
        kb.entropy(rows[order])


@pytest.mark.parametrize("codes", [["007", "008"], pd.Categorical([7, 8])])
def test_codes_after_the_bins_name_the_rows(codes):
    found = kb.entropy(pd.DataFrame({"red": [3, 1], "blue": [3, 1], "green": 0, "site": codes}))
    assert found.to_dict() == pytest.approx(dict.fromkeys(codes, np.log(2)))


def test_names_may_start_with_a_gap_or_be_mostly_numbers():
    for names in pd.Series([np.nan, "y", "z"], dtype=object), ["1", "2", "X"]:
        rows = pd.DataFrame({"name": names, "red": [3, 1, 2], "blue": [3, 1, 2], "green": 0})
        for named in rows, rows.set_index("name").rename_axis(None):
            np.testing.assert_allclose(kb.entropy(named), [np.log(2)] * 3)


@each_library
def test_a_tally_is_one_histogram(table):
    p, q = table({"kids": [0, 1, 3], "count": [5, 4, 1]}), table({"kids": [3, 0], "n": [1, 4]})
    assert kb.divergence(p, q, "js") == pytest.approx(kb.divergence([5, 4, 1], [4, 0, 1], "js"))
    fitted = kb.fit(p, "poisson")
    assert fitted.parameters["lambda"] == pytest.approx(0.7)
    assert fitted.reading == "3 outcomes (0, 1, 3) with counts"


@each_library
def test_an_identifier_is_no_bin(table):
    given = table({"name": ["x", "y"], "id": [101, 102], "a": [3, 1], "b": [1, 4]})
    with pytest.warns(UserWarning, match="without 'id'"):
        assert list(kb.entropy(given)) == list(kb.entropy([[3, 1], [1, 4]]))


@each_library
@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"a": [12, 3], "b": [7, 9], "c": [4, 1], "Summa": [23, 13]}, "'Summa'.* total"),
        ({"Jahr": [2019, 2021], "a": [3, 1], "b": [1, 4]}, "named by 'Jahr'.* axis=1"),
        ({"le": [0.1, 0.5, np.inf], "count": [3, 7, 8]}, "cumulative"),
        ({"age": ["0-17", "18-64", "18+"], "count": [3, 7, 9]}, "overlap"),
        ({"k": [3, 0, 5, 1, 2, 6], "len": [9, 31, 2, 40, 22, 3]}, "counts in 'len'"),
        ({"x": [0.2, 0.3, 0.5]}, "observations in 'x'"),
    ],
)
def test_a_table_in_doubt_is_refused(table, columns, message):
    with pytest.raises(ValueError, match=message):
        kb.entropy(table(columns))


def test_an_axis_takes_every_column_as_a_bin():
    given = pd.DataFrame({"Jahr": [2019, 2021], "a": [3, 1]})
    assert kb.entropy(given, axis=1).tolist() == kb.entropy(given.to_numpy()).tolist()


def test_a_wide_table_keeps_its_middle_and_says_how_it_was_read():
    counts = np.random.default_rng(0).poisson(20, (6, 40))
    found = kb.entropy(pd.DataFrame(counts).add_prefix("w"))
    assert found.tolist() == pytest.approx(kb.entropy(counts))
    assert found.attrs["read"]["p"].startswith("a histogram in each row, with the bins 'w0', 'w1'")


def test_counts_follow_their_index():
    seen = pd.Series([0, 1, 1, 1, 3, 3], name="kids")
    assert kb.Counts(range(4), seen.value_counts()).counts.tolist() == [1, 3, 0, 2]
    with pytest.raises(ValueError, match="index of counts"):
        kb.Counts([0, 1, 2], seen.value_counts())
    assert kb.Bins([-1, 0, 4], pd.cut(seen, [-1, 0, 4]).value_counts()).counts.tolist() == [1, 5]


def test_a_tally_under_any_name_is_no_sample():
    homes = pd.DataFrame({"kids": np.repeat([0, 1, 2, 3], [52, 31, 12, 4]), "rent": 7})
    with pytest.raises(ValueError, match="Counts"):
        kb.fit(homes.groupby("kids")["rent"].count(), "poisson")


def test_slices_of_a_column_that_share_some_rows_are_no_histograms():
    column = pd.Series([3, 3, 5, 5, 1, 1], name="x")
    with pytest.raises(ValueError, match="observations"):
        kb.divergence(column[:4], column[2:], "js")


def test_no_row_is_nearest_among_infinities():
    with pytest.raises(ValueError, match="infinite from 1 of 1"):
        kb.nearest([[1, 1]], [[1, 0], [0, 1]], 1, "kl")
    with pytest.warns(UserWarning, match="infinite from 1 of 2"):
        kb.NearestIndex([[1, 0], [0, 1]], "kl").search([[1, 1], [1, 0]], 1)


def test_tensors_are_held_to_the_same_checks():
    torch = pytest.importorskip("torch")
    shares = torch.full((3, 8, 20), 0.125, dtype=torch.bfloat16)
    with pytest.raises(ValueError, match="pseudocount"):
        kb.divergence(shares, shares, pseudocount=0.5, axis=1)
    with pytest.raises(ValueError, match="infinite from 1 of 1"):
        kb.nearest(torch.ones(1, 2), torch.eye(2), 1, "kl")


def test_a_pseudocount_must_not_outweigh_the_data():
    shares = np.full(10, 0.1)
    with pytest.raises(ValueError, match="pseudocount"):
        kb.divergence(shares, shares, pseudocount=0.5)
    with pytest.warns(UserWarning, match="pseudocount"):
        kb.pairwise(np.eye(50), pseudocount=1)


@pytest.mark.parametrize("kind", ["Int64", "UInt8", "Float32", "int64[pyarrow]"])
def test_nullable_columns_are_read_as_their_numbers(kind):
    counts = np.random.default_rng(3).poisson(4, (2, 50, 6)) + 1
    p, q = (
        pd.DataFrame(each).astype({0: "float64"} | dict.fromkeys(range(1, 6), kind))
        for each in counts
    )
    assert list(kb.divergence(p, q, axis=1)) == list(kb.divergence(*counts))
    p.iloc[7, 2] = pd.NA
    with pytest.raises(ValueError, match=r"NaN.*7.*2"):
        kb.divergence(p, q, axis=1)

import datetime
import io
import pickle
import subprocess
from decimal import Decimal
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import kullback as kb
from support import COMMAND, ROOT

FILES = [ROOT / "examples" / f"orders_{month}.csv" for month in ("june", "may")]
JUNE, MAY = (pd.read_csv(each, parse_dates=["date"]) for each in FILES)


def with_objects(table):
    return table.assign(
        date=table.date.dt.date,
        amount=[Decimal(str(each)) for each in table.amount],
        member=table.member.astype(object),
    )


FORMS = {
    "polars": pl.from_pandas,
    "arrow": pa.Table.from_pandas,
    "arrow of objects": lambda table: pa.Table.from_pandas(with_objects(table)),
    "arrow batch": lambda table: pa.RecordBatch.from_pandas(table.astype({"region": "category"})),
    "nullable": pd.DataFrame.convert_dtypes,
    "pandas on arrow": lambda table: table.convert_dtypes(dtype_backend="pyarrow"),
    "objects": with_objects,
    "narrow": lambda table: table.astype({"items": "u1", "rating": "f4", "payment": "category"}),
    "zoned": lambda table: table.assign(date=table.date.dt.tz_localize("Asia/Tokyo")),
    "dates as text": lambda table: table.assign(date=table.date.dt.strftime("%m/%d/%Y")),
    "dates as the index": lambda table: table.set_index("date"),
    "shuffled": lambda table: table.sample(frac=1, random_state=0),
    "lists": lambda table: table.to_dict("list"),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=list(FORMS))
def test_every_form_of_a_table_gives_the_same_result(form):
    for by in ("date:week", "region"):
        found, expected = kb.drift(form(JUNE), form(MAY), by=by), kb.drift(JUNE, MAY, by=by)
        pd.testing.assert_frame_equal(found.to_frame(), expected.to_frame())
        assert found.new_categories == {"payment": ["wallet"]}


def test_the_command_gives_the_same_result():
    options = "--by date:week --measure psi --pseudocount 0.5 --bins 5 --seed 3 --format csv"
    printed = subprocess.check_output([COMMAND, "drift", *FILES, *options.split()], text=True)
    found = kb.drift(JUNE, MAY, "psi", by="date:week", pseudocount=0.5, bins=5, seed=3).to_frame()
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(printed))[found.columns], found)


def test_each_row_is_the_test_of_the_columns_histograms():
    found = kb.drift(JUNE, MAY)
    assert found.drifted_columns == ["payment", "amount", "rating"]
    assert list(found.skipped) == ["order_id", "date"]
    frame = found.to_frame()
    assert " ".join(frame) == "column divergence noise_floor lower p_value q_value drifted top_bin"
    for row in frame.itertuples():
        alone = kb.significance(*kb.histogram(JUNE[row.column], MAY[row.column]))
        assert (row.divergence, row.lower, row.p_value) == pytest.approx(
            (alone.divergence, alone.lower, alone.p_value)
        )
    assert kb.drift(JUNE, MAY, tolerance=0.02).drifted_columns == ["payment"]


def test_two_samples_and_named_columns_are_never_skipped():
    assert kb.drift(JUNE.order_id, MAY.order_id.to_numpy()).drifted.tolist() == [True]
    assert kb.drift(JUNE, MAY, columns=["date", "items"]).drifted_columns == ["date"]


def test_dates_that_are_not_the_tables_clock_are_compared():
    random = np.random.default_rng(0)
    born = np.datetime64("1960-01-01") + random.integers(0, 9000, (2, 500))
    found = kb.drift({"born": born[0] + 3000, "x": born[0]}, {"born": born[1], "x": born[1]})
    assert found.drifted_columns == ["born"]
    assert datetime.date.fromisoformat(found.top_bin[0][-10:].lstrip())


def test_groups_and_columns_keep_their_labels():
    table = pd.DataFrame({0: [1, 1, 2, None], 1: [True, False, True, True], 2: [5] * 4})
    assert set(kb.drift(table, table, by=0).group) == {1, 2, None}
    found = kb.drift(table, table, by=1)
    assert (set(found.group), set(found.column)) == ({True, False}, {0, 2})


def test_columns_are_chosen_by_the_names_that_match_them():
    current = pd.DataFrame({"Order Total": [1, 2] * 9, "Shop": [1, 1, 2] * 6, 7: 0})
    reference = current.rename(columns={"Order Total": "order_total"}).set_index("Shop")
    found = kb.drift(current, reference, columns=["order total"], by="shop")
    assert (set(found.column), set(found.group)) == ({"Order Total"}, {1, 2})
    assert "same group" in found.notes[-1]
    assert kb.drift(current, reference, columns=7).column == [7]


def test_a_category_is_the_same_however_it_is_stored():
    whole, with_gap = pd.Series([1, 2] * 20), pd.Series([1, 2] * 20 + [None])
    p, q = whole.astype("category"), with_gap.astype("category")
    assert kb.histogram(p, q) == ({1: 20, 2: 20, None: 0}, {1: 20, 2: 20, None: 1})
    assert kb.drift(p, q).drifted_columns == []
    assert kb.drift(np.array(["a", "b"] * 20, "S1"), ["a", "b"] * 20).divergence[0] == 0
    assert kb.histogram([True, "a"], [1, "a"])[0] == {1: 1, "a": 1}


def test_the_command_reads_negative_amounts_of_money(tmp_path):
    (tmp_path / "money.csv").write_text("amount\n-$5\n$6\n-7 €\n-£1.5\n", "utf-8")
    (tmp_path / "numbers.csv").write_text("amount\n-5\n6\n-7\n-1.5\n")
    command = [COMMAND, "drift", "money.csv", "numbers.csv", "--format", "csv"]
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert pd.read_csv(io.StringIO(printed.stdout)).divergence.tolist() == [0]


def test_groups_that_a_double_would_merge_are_refused():
    table = pd.DataFrame({"account": [2**60, 2**60 + 1] * 9, "x": 1})
    with pytest.raises(ValueError, match="'account' has numbers too long"):
        kb.drift(table, table, by="account")
    as_text = table.astype({"account": str})
    assert set(kb.drift(as_text, as_text, by="account").group) == set(as_text.account)


def test_the_same_periods_are_compared_with_each_other():
    assert kb.drift(JUNE, JUNE, by="date:week").divergence.max() == 0
    # The last week of May runs into June.
    straddling = JUNE.assign(date=pd.Timestamp("2024-06-01"))
    assert "whole reference" in kb.drift(straddling, MAY, by="date:week").notes[-1]


def test_a_column_that_went_missing_has_drifted_whatever_its_type():
    for column in ("amount", "payment", "member", "date"):
        for form in (pd.DataFrame, pl.from_pandas):
            found = kb.drift(form(MAY.assign(**{column: None})), form(MAY))
            assert (found.drifted_columns, found.top_bin[0]) == ([column], "(missing)")


def test_changed_columns_are_reported_with_a_warning():
    current = MAY.assign(items=MAY["items"].astype(str), tags=[[1]] * len(MAY), extra=1)
    with pytest.warns(UserWarning, match="'items': its type changed from numbers to categories"):
        found = kb.drift(current.drop(columns="region"), MAY.assign(tags=[[1]] * len(MAY)))
    assert list(found.skipped) == ["order_id", "items", "tags", "extra", "region"]
    assert all(note in repr(found) for note in found.notes)


def test_integers_beyond_a_double_are_compared():
    large = pa.array([2**63 + 4096 * at for at in range(50)] + [None], pa.uint64())
    assert kb.drift(large, pl.Series(large)).divergence.tolist() == [0]


def test_another_spelling_is_pointed_out():
    found = kb.drift(["Card"] * 9, ["card"] * 9)
    assert "'Card' may be a spelling of 'card'" in found.notes[0]


def test_it_shows_as_a_table_and_a_chart_in_which_text_stays_text():
    tables = (each.rename(columns={"payment": "<b>&"}) for each in (JUNE, MAY))
    found = pickle.loads(pickle.dumps(kb.drift(*tables, by="date:day")))
    page = ElementTree.fromstring(found._repr_html_())
    assert page.find("p").text == found.summary == repr(found).splitlines()[0]
    assert page.find("table/tbody/tr/td").text == "<b>&"
    texts = list(ElementTree.fromstring(found.plot().svg).itertext())
    assert {"<b>&", "wallet", "drifted", "2024-06-03"} <= set(texts)


def test_a_chart_of_many_columns_and_groups_stays_small():
    random = np.random.default_rng(0)
    current = pd.DataFrame(random.normal(9, size=(3000, 70))).assign(g=np.arange(3000) % 250)
    found = kb.drift(current, pd.DataFrame(random.normal(size=(500, 70))), by="g", bins=20)
    assert found.drifted.all()
    assert len(found.plot().svg) < 1e6


@pytest.mark.parametrize(
    ("current", "options", "message"),
    [
        (FILES[0], {}, "not a path"),
        (JUNE[:0], {}, "no rows"),
        (JUNE[["order_id", "date"]], {}, "no column to compare.*identifier"),
        (pl.from_pandas(JUNE).lazy(), {}, "collect"),
        (pd.concat([JUNE, JUNE.amount], axis=1), {}, "more than one column named 'amount'"),
        (JUNE, {"columns": ["price"]}, "a column 'price'"),
        (JUNE, {"by": "amount:week"}, "needs dates"),
        (JUNE, {"by": ["region", "member"]}, "one column"),
        (JUNE, {"measure": "kll"}, "unknown measure"),
        (JUNE, {"tolerance": -1}, "tolerance"),
    ],
)
def test_bad_arguments_are_refused(current, options, message):
    with pytest.raises(ValueError, match=message):
        kb.drift(current, MAY, **options)

"""Inputs as people really have them give the right answer, or an error that names the cause."""

import json
import re
import shlex
import subprocess

import numpy as np
import pandas as pd
import polars as pl
import pytest

import kullback as kb
from support import COMMAND, ROOT

CASES = json.loads((ROOT / "tests" / "golden" / "inputs.json").read_text())


def command(folder, files, *words):
    for name, content in files.items():
        (folder / name).write_text(content)
    line = [COMMAND, *words, "--format=json"]
    done = subprocess.run(line, cwd=folder, capture_output=True, text=True)
    if done.returncode == 2:
        raise ValueError(done.stderr)
    result = json.loads(done.stdout)
    assert all(result["read"])
    if "fits" not in result:
        return result.get("divergences") or result["entropies"]
    (fit,) = result["fits"]
    return [*fit["parameters"].values(), *fit["standard_errors"].values()]


def snippet(code):
    names = {"kb": kb, "np": np, "pd": pd, "pl": pl}
    exec(code, names)
    result = names["result"]
    return list(result.parameters.values()) if isinstance(result, kb.Fit) else np.ravel(result)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_the_case(case, tmp_path):
    refusal = None
    try:
        if "python" in case:
            found = snippet(case["python"])
        else:
            found = command(tmp_path, case["files"], *case["command"])
    except ValueError as error:
        refusal = str(error)
    if refusal is not None:
        assert re.search(case.get("or_refusal_naming", "$^"), refusal, re.IGNORECASE), refusal
    elif "between" in case:
        assert case["between"][0] <= found[0] <= case["between"][1]
    else:
        assert case["values"], "only a refusal is right"
        for value in case["values"]:
            assert any(each == pytest.approx(value, rel=1e-5, abs=1e-12) for each in found), found


def entropy(table, folder, *options):
    return command(folder, {"t.csv": table.replace(" / ", "\n")}, "entropy", "t.csv", *options)


ROWS = [[3, 4, 5], [1, 9, 2]]

READ = {
    "a name and bins": ("shop,a,b,c / A,3,4,5 / B,1,9,2", ROWS),
    "no header": ("A,3,7,9 / B,1,9,2", [[3, 7, 9], [1, 9, 2]]),
    "a half": ("answer,count / yes,50 / no,30 / maybe,20", [[50, 30, 20]]),
    "a small sum": ("c,count / a,10 / b,20 / c,30", [[10, 20, 30]]),
    "rising counts": ("stars,count / 1,2 / 2,5 / 3,11 / 4,30 / 5,53", [[2, 5, 11, 30, 53]]),
    "a rating called average": ("r,count / Poor,9 / Fair,12 / Average,40", [[9, 12, 40]]),
    "a bin called share": ("post,like,reply,share / A,3,4,5 / B,1,9,2", ROWS),
    "all percentages": ("s,a,b / A,30%,70% / B,55%,45%", [[30, 70], [55, 45]]),
    "two bins": ("0.1,0.9 / 0.2,0.8 / 0.3,0.7", [[1, 9], [2, 8], [3, 7]]),
    "successes and failures": (
        "won,lost / 1,6 / 2,5 / 3,4 / 4,3 / 5,2",
        [[won, 7 - won] for won in range(1, 6)],
    ),
    "an id at the end": ("name,a,b,c,userId / A,3,4,5,701 / B,1,9,2,344", ROWS),
    "a year beside the name": ("land,year,a,b,c / A,2020,3,4,5 / B,2020,1,9,2", ROWS),
    "a share in any language": (
        "Antwort,Anzahl,Anteil / ja,12,24.0 / nein,31,62.0 / egal,7,14.0",
        [[12, 31, 7]],
    ),
    "an id between label and count": ("c,id,count / a,11,3 / b,25,4 / c,7,5", ROWS[:1]),
    "numbered observations": ("id,x / 1,7 / 2,7 / 3,9 / 4,7", [[3, 1]]),
    "numbered labels": ("id,colour / 1,red / 2,blue / 3,red", [[2, 1]]),
    "counts for each id": ("item_id,count / 1,3 / 2,4 / 3,5", ROWS[:1]),
    "a running total": ("k,count,bisher / 0,12,12 / 1,31,43 / 2,7,50", [[12, 31, 7]]),
    "a total on top": ("c,count / Total,57 / a,12 / b,31 / c,14", [[12, 31, 14]]),
    "buckets across": ("host,le_1,le_5,le_inf / A,3,7,12 / B,1,10,12", ROWS),
    "at most": ("t,count / <=1,3 / <=5,7 / <=9,12", ROWS[:1]),
    "comments": ("s,a,b,c / # first, of 2 / A,3,4,5 / # B,0,0,1 / B,1,9,2 / #the end", ROWS),
    "uniq -c": ("      3 200 /       4 404 /       5 500", ROWS[:1]),
}


@pytest.mark.parametrize("kind", READ)
def test_a_table_with_one_reading_needs_no_option(kind, tmp_path):
    table, rows = READ[kind]
    assert entropy(table, tmp_path) == pytest.approx(kb.entropy(rows))


AMBIGUOUS = {
    "years for a header": ("Land,2019,2021,2024 / A,3,4,5 / B,1,9,2", "--header", ROWS),
    "codes for a header": ("srv,200,404,500 / w1,3,4,5 / w2,1,9,2", "--header", ROWS),
    "years for a column": (
        "Land,Jahr,a,b,c / A,2019,3,4,5 / B,2021,1,9,2",
        "--rows --names Land --ignore Jahr",
        ROWS,
    ),
    "a sum in the last": ("c,n / a,12 / b,31 / c,14 / 合計,57", "--totals drop", [[12, 31, 14]]),
    "a sum in the first": ("c,n / Alle,57 / a,12 / b,31 / c,14", "--totals drop", [[12, 31, 14]]),
    "a sum at the side": ("s,a,b,c,Somma / A,3,4,5,12 / B,1,9,2,12", "--totals drop", ROWS),
    "a mean at the side": ("s,a,b,c,Average / A,3,4,5,4 / B,1,9,2,4", "--totals drop", ROWS),
    "a tally": ("Kinder,Familien / 0,52 / 1,31 / 2,12 / 3,4", "--column Kinder --counts Familien",
                [[52, 31, 12, 4]]),
    "histograms in columns": (
        "age,men,women / 0-17,3,1 / 18-64,4,9 / 65+,5,2",
        "--transpose --names age",
        ROWS,
    ),
    "shares that reach 1": (
        "x,prob / 1,0.4 / 2,0.7 / 3,0.9 / 4,1",
        "--cumulative yes",
        [[4, 3, 2, 1]],
    ),
    "blanks": ("s,a,b,c / A,3,,5 / B,,9,", "--missing-zero", [[3, 0, 5], [0, 9, 0]]),
    "bands that overlap": ("age,n / 0-17,3 / 18-64,4 / 18+,9", "--totals keep", [[3, 4, 9]]),
}  # fmt: skip


@pytest.mark.parametrize("kind", AMBIGUOUS)
def test_a_refusal_names_options_that_work(kind, tmp_path):
    table, options, rows = AMBIGUOUS[kind]
    with pytest.raises(ValueError, match=options):
        entropy(table, tmp_path)
    assert entropy(table, tmp_path, *shlex.split(options)) == pytest.approx(kb.entropy(rows))


@pytest.mark.parametrize(
    ("labels", "edges"),
    [
        (["0-5", "5-15", "15+"], [0, 5, 15, np.inf]),
        (["Under 5 years", "5 to 14 years", "15 years and over"], [-np.inf, 5, 15, np.inf]),
        (["<10", "10-19", "20 or more"], [-np.inf, 9.5, 19.5, np.inf]),
        (["(40, 50]", "(50, 60]", "(60, 75]"], [40, 50, 60, 75]),
        (["$1,000 to $1,999", "$2,000 to $2,999", "3k+"], [999.5, 1999.5, 2999.5, np.inf]),
        (["1", "2", "3-5"], [0.5, 1.5, 2.5, 5.5]),
    ],
)
def test_bands_are_fitted_as_bins(labels, edges, tmp_path):
    expected = list(kb.fit(kb.Bins(edges, [9, 30, 14]), "normal").parameters.values())
    tally = pd.Series([9, 30, 14], labels, name="count").rename_axis("band")[::-1]
    found = command(tmp_path, {"t.csv": tally.to_csv()}, "fit", "t.csv", "--family=normal")
    assert found[:2] == pytest.approx(expected)
    for data in tally, tally.to_dict(), tally.reset_index():
        assert list(kb.fit(data, "normal").parameters.values()) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("table", "advice"),
    [
        ("t,status / 5,1 / 7,0 / 9,1 / 4,1", "--censored none"),
        ("Zeit,Zustand / 5,aus / 7,aus / 8,aus / 9,an / 9,an / 9,an", "--censored none"),
        ("day,t / 2024-01-01,5 / 2024-01-02,8 / Schnitt,6.5", "--totals keep"),
        ("day,t / Mon,5 / Tue,9 / Wed,2 / Median,5", "--totals keep"),
        ("Klasse,count / 0,3 / 5,9 / 10,7 / 15,2", "--edges Klasse,none"),
    ],
)
def test_what_may_not_be_exact_values_is_not_fitted_as_such(table, advice, tmp_path):
    files = {"t.csv": table.replace(" / ", "\n")}
    words = ["fit", "t.csv", "--family=normal", *["--column=t"] * table.startswith("t,")]
    with pytest.raises(ValueError, match=advice):
        command(tmp_path, files, *words)
    assert command(tmp_path, files, *words, *advice.split())[0] > 0

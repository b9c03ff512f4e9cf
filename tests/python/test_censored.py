"""Censored observations and exposure, in Python and on the command line."""

import io
import json
import pickle
import shlex
import subprocess

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats

import kullback as kb
from support import COMMAND, ROOT

INF = np.inf
TIMES = np.array([5, 7, 9, 12, 20, 31])
OPEN = np.array([0, 1, 0, 0, 1, 0], bool)
RIGHT, LEFT = kb.Censored.right(TIMES, OPEN), kb.Censored.left(TIMES, OPEN)
BOTH = kb.Censored([5, -INF, 9, 12, 20, 31], [5, 7, 9, 12, INF, 31])
RANGES = kb.Censored([5, -INF, 9, 20, 8], [5, 7, 12, INF, 10])
CLAIMS, YEARS = [3, 0, 19, 4, 41], [2, 0.5, 3, 6, 7]


def estimates(fit):
    return pytest.approx([*fit.parameters.values(), fit.log_likelihood], rel=1e-6)


def run(table, options, folder):
    (folder / "t.csv").write_text(table.replace(" / ", "\n") + "\n")
    line = [COMMAND, "fit", "t.csv", "--format=json", *shlex.split(options)]
    done = subprocess.run(line, cwd=folder, capture_output=True, text=True)
    if done.returncode == 2:
        raise ValueError(done.stderr)
    result = json.loads(done.stdout)
    assert result["measure"] == "cross_entropy"
    fits = [each["fits"][0] for each in result.get("groups", [result])]
    return [[*fit["parameters"].values(), fit["log_likelihood"]] for fit in fits]


def marked(title, exact, censored):
    marks = np.where(OPEN, censored, exact)
    return " / ".join(
        [f"t,{title}", *(f"{t},{mark}" for t, mark in zip(TIMES, marks, strict=True))]
    )


TABLES = {
    "words": (marked("status", "failed", "censored"), "", RIGHT),
    "a denial": (marked("state", "not censored", "Censored"), "", RIGHT),
    "a side in words": (marked("state", "exact", "left-censored"), "", LEFT),
    "a flag": (marked("censored", "0", "1"), "--censored censored", RIGHT),
    "a flag in words": (marked("lost", "FALSE", "TRUE"), "--censored lost", RIGHT),
    "a flag or a blank": (marked("censored", "", "yes"), "--censored 2", RIGHT),
    "events": (marked("status", "1", "0"), "--censored status", RIGHT),
    "events as 1 and 2": (marked("status", "2", "1"), "--censored status", RIGHT),
    "a chosen mark": (marked("status", "0", "1.0"), "--censored status=1", RIGHT),
    "another language": (marked("Zustand", "aus", "an"), "--censored Zustand=an", RIGHT),
    "failed and suspended": (marked("state", "F", "S"), "--censored state", RIGHT),
    "failed or otherwise": (marked("state", "failed", "removed"), "--censored state", RIGHT),
    "the left side": (marked("censored", "0", "1"), "--left-censored censored", LEFT),
    "detections": (marked("detected", "yes", "no"), "--censored detected", LEFT),
    "a limit by name": (marked("remark", "ok", "> LOQ"), "--censored remark", RIGHT),
    "nothing but failures": (marked("status", "F", "F"), "--censored 2", kb.Censored(TIMES, TIMES)),
    "qualifiers": (marked("remark", "", "<"), "", LEFT),
    "cells": ("t / 5 / <7 / 9 / 12 / > 20 / 31", "", BOTH),
    "cells without a header": ("<7 / 5 / 9 / 12 / ≥20 / 31", "", BOTH),
    "cells with decimal commas": ("id;t / a;5,0 / b;<7,0 / c;9 / d;12 / e;>20,0 / f;31", "", BOTH),
    "plus signs": ("t / 5 / 7+ / 9 / 12 / 20+ / 31", "", RIGHT),
    "one plus sign": ("t / 5 / 7 / 9+", "", kb.Censored([5, 7, 9], [5, 7, INF])),
    "mostly limits": (
        "site,t / a,<1 / b,<1 / c,<2 / d,3 / e,1.5",
        "",
        kb.Censored([0, 0, 0, 3, 1.5], [1, 1, 2, 3, 1.5]),
    ),
    "limits": ("lower,upper / 5,5 / -inf,7 / 9,12 / 20,inf / 8,10", "", RANGES),
    "limits with gaps": ("left,right / 5,5 / NA,7 / 9,12 / 20, / 8,10", "", RANGES),
    "named limits": ("a,b / 5,5 / 0,7 / 9,12 / 20,inf / 8,10", "--censored a,b", RANGES),
    "counted limits": (
        "lower,upper,count / 5,5,2 / 3,9,4 / 8,inf,3",
        "",
        kb.Censored([5, 3, 8], [5, 9, INF], [2, 4, 3]),
    ),
    "counted marks": (
        "t,state,count / 5,failed,2 / 5,censored,3 / 9,failed,1",
        "",
        kb.Censored([5, 5, 9], [5, INF, 9], [2, 3, 1]),
    ),
}


@pytest.mark.parametrize("kind", TABLES)
def test_a_table_gives_its_limits(kind, tmp_path):
    table, options, expected = TABLES[kind]
    assert run(table, f"--family weibull {options}", tmp_path) == [
        estimates(kb.fit(expected, "weibull"))
    ]


def test_a_frame_may_hold_limits_among_python_numbers():
    found = kb.fit(pd.DataFrame({"lead": [1.2, "<0.5", 0.8, 3.1]}), "lognormal")
    expected = kb.fit(kb.Censored([1.2, -INF, 0.8, 3.1], [1.2, 0.5, 0.8, 3.1]), "lognormal")
    assert found.parameters == expected.parameters


@pytest.mark.parametrize("kind", ["words", "qualifiers", "cells", "limits_with_gaps"])
@pytest.mark.parametrize("read", [pd.read_csv, lambda file: pl.read_csv(file, null_values="NA")])
def test_a_frame_reads_as_its_file_does(kind, read):
    table, _, expected = TABLES[kind.replace("_", " ")]
    found = kb.fit(read(io.BytesIO(table.replace(" / ", "\n").encode())), "weibull")
    assert [*found.parameters.values(), found.log_likelihood] == estimates(
        kb.fit(expected, "weibull")
    )


@pytest.mark.parametrize(
    ("table", "options", "words"),
    [
        (marked("status", "1", "0"), "", "--censored status .* --left-censored status"),
        (marked("outcome", "died", "withdrew"), "", "--censored outcome"),
        ("t,c / 5,<b>failed</b> / 7,censored / 8,failed", "", "name the mark"),
        (marked("Zustand", "aus", "an"), "--censored Zustand", "Zustand=MARK"),
        (marked("status", "1", "0"), "--censored status=9", "never holds '9'"),
        ("t,c / 5,1 / 7,0 / 8, / 9,0", "--censored c", "line 4.*mark is missing"),
        ("t / 5 / 8 / 7 / ND / 9", "", "line 5.*as in <0.5"),
        ("a,b / 1,2 / 4,3 / 5,6", "--censored a,b", "line 3 has a lower limit of 4"),
        ("a,b / 1,2 / NA,NA / 5,6", "--censored a,b", "line 3.*both limits are missing"),
        ("n,e / 1,2 / 4,0 / 5,6", "--exposure e", "exposure at line 3 is 0"),
    ],
)
def test_a_doubtful_table_is_refused(table, options, words, tmp_path):
    with pytest.raises(ValueError, match=words):
        run(table, f"--family poisson {options}", tmp_path)


def test_a_strict_limit_leaves_out_its_count(tmp_path):
    expected = estimates(kb.fit(kb.Censored([0, 3, 4, 6, 4], [1, 3, 4, INF, 4]), "poisson"))
    assert run("k / <2 / 3 / 4 / >5 / 4", "--family poisson", tmp_path) == [expected]
    found = kb.fit(["<2", 3, 4, ">5", 4], "poisson")
    assert [*found.parameters.values(), found.log_likelihood] == expected


def test_each_group_has_its_own_limits(tmp_path):
    table = "g,t / a,5 / b,3 / a,>7 / b,8 / a,9 / b,4"
    expected = {"a": kb.Censored([5, 7, 9], [5, INF, 9]), "b": [3, 8, 4]}
    fits = kb.fit(expected, "weibull")
    assert run(table, "--family weibull --by g", tmp_path) == [estimates(fits[g]) for g in "ab"]


@pytest.mark.parametrize(
    ("table", "options"),
    [
        ("claims,exposure / 3,2 / 0,0.5 / 19,3 / 4,6 / 41,7", ""),
        ("years,count / 2,3 / 0.5,0 / 3,19 / 6,4 / 7,41", "--exposure years"),
        ("years,k / 2,3 / 0.5,0 / 3,19 / 6,4 / 7,41", "--exposure years --counts k"),
        ("f,a,b / 2,3,3 / 0.5,0,0 / 3,19,19 / 6,4,4 / 7,41,41", "--exposure f --transpose"),
        ("gene,p,q,r,s,t / a,3,0,19,4,41 / f,2,0.5,3,6,7 / b,3,0,19,4,41", "--exposure f --rows"),
    ],
)
def test_a_table_gives_its_exposure(table, options, tmp_path):
    found = run(table, f"--family negative_binomial {options}", tmp_path)
    expected = estimates(kb.fit(CLAIMS, "negative_binomial", exposure=YEARS))
    assert found == [expected] * (2 if "--exposure f" in options else 1)


def test_scipys_censored_data_gives_scipys_fit():
    data = stats.CensoredData([5, 9, 12], left=[7], right=[20, 8], interval=[[3, 6], [10, 30]])
    shape, _, scale = stats.weibull_min.fit(data, floc=0)
    assert kb.fit(data, "weibull").parameters == pytest.approx(
        {"shape": shape, "scale": scale}, rel=1e-4
    )


def test_rows_of_limits_are_a_batch():
    fits = kb.fit(kb.Censored([RIGHT.lower, LEFT.lower], [RIGHT.upper, LEFT.upper]), "lognormal")
    for fit, alone in zip(fits, [RIGHT, LEFT], strict=True):
        assert fit.parameters == pytest.approx(kb.fit(alone, "lognormal").parameters)
        assert fit.cross_entropy == pytest.approx(-fit.log_likelihood / len(TIMES))


def test_genes_share_their_size_factors():
    table = pd.read_csv(ROOT / "tests/golden/fits/data/genes_size_factors.csv")
    genes, factors = table.drop(columns="size_factor"), table["size_factor"]
    alone = kb.fit(genes["gene4"], "negative_binomial", exposure=factors)
    assert list(alone.parameters) == ["r", "mean"]
    batches = [
        (kb.fit(table, "negative_binomial", exposure="size_factor"), "gene4"),
        (kb.fit(genes, "negative_binomial", exposure=factors), "gene4"),
        (kb.fit(genes.to_numpy().T, "negative_binomial", exposure=factors.to_numpy()), 3),
    ]
    for fits, key in batches:
        assert list(fits.parameters) == ["r", "mean"]
        assert fits[key].parameters == pytest.approx(alone.parameters)
        assert fits[key].standard_errors == pytest.approx(alone.standard_errors)


def test_exposure_follows_labels_and_groups():
    table = pd.DataFrame({"claims": CLAIMS * 2, "years": YEARS * 2, "g": [*"aaaaabbbbb"]})
    rate = pytest.approx(sum(CLAIMS) / sum(YEARS))
    backwards = table["years"][::-1]
    assert kb.fit(table["claims"], "poisson", exposure=backwards).parameters["lambda"] == rate
    fits = kb.fit(table.groupby("g")["claims"], "poisson", exposure=backwards)
    assert list(fits.parameters["lambda"]) == [rate, rate]
    alone = kb.fit(CLAIMS, "poisson", exposure=YEARS)
    assert fits["b"].log_likelihood == pytest.approx(alone.log_likelihood)


def test_results_pickle_with_their_data():
    for fit in kb.fit(BOTH, "gamma"), kb.fit(CLAIMS, "poisson", exposure=YEARS):
        again = pickle.loads(pickle.dumps(fit))
        assert (again.parameters, again.measure) == (fit.parameters, "cross_entropy")
        assert again._data.parts[0][3].tolist() == fit._data.parts[0][3].tolist()


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: kb.Censored([1, 2], [1, 2, 3]), "same length"),
        (lambda: kb.Censored.right([1, 2], [1, 2]), "true or false"),
        (lambda: kb.fit(["<1", "ND", "3"], "normal"), "'ND' at index 1"),
        (lambda: kb.fit(RIGHT, "poisson", exposure=TIMES), "exact counts"),
        (lambda: kb.fit(np.ones((3, 5)), "poisson", exposure=[1, 2, 3]), "transpose"),
        (lambda: kb.fit(pd.DataFrame({"t": TIMES, "event": ~OPEN}), "gamma"), "Censored.right"),
    ],
)
def test_a_fault_is_named(call, words):
    with pytest.raises(ValueError, match=words):
        call()

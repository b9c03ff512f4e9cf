"""Defined families through the package and the command. The C++ tests have their numerics."""

import json
import pickle
import subprocess
import sys
from math import inf
from xml.etree import ElementTree

import mpmath
import numpy as np
import pytest

import kullback as kb
from support import CALLS, COMMAND, ROOT

TEXT = "lambda^x / gamma(x + 1)^nu"
DOMAINS = {"lambda": (0, inf), "nu": (0, inf)}
CMP = kb.define(TEXT, DOMAINS, support=(0, inf), discrete=True, name="cmp")
OPTIONS = ["--formula", TEXT, "--discrete", "--support", "0:inf"]
OPTIONS += ["--parameter", "lambda=0:inf", "--parameter", "nu=0:inf"]


def command(*words):
    words = [COMMAND, words[0], ROOT / "examples" / "calls.csv", *words[1:]]
    return subprocess.run(words, capture_output=True, text=True, check=False)


def test_a_model_is_normalised():
    def term(k):
        return mpmath.mpf(3) ** k / mpmath.factorial(k) ** 0.5

    total = mpmath.fsum(map(term, range(300)))
    model = kb.Model(CMP, {"lambda": 3, "nu": 0.5})
    assert model.pmf([0, 7, 2.5, -1]) == pytest.approx([1 / total, term(7) / total, 0, 0], 1e-12)
    assert model.cdf(9) == pytest.approx(mpmath.fsum(map(term, range(10))) / total, 1e-12)
    assert model.to_scipy().median() == 9


def test_it_is_its_name_but_not_its_namesake():
    first, second = (kb.define(text, {"p": (0, 1)}, discrete=True) for text in ("p^x", "x * p^x"))
    assert first == "formula" == second.name
    assert first != second
    assert first == kb.define("p^x", {"p": (0, 1)}, (0, None), True)
    ranking = kb.rank(CALLS, [first, second, "poisson", CMP])
    assert [each.family for each in ranking] == ["poisson", CMP, second, first]
    assert ranking[first].parameters["p"] == pytest.approx(10.71 / 11.71)
    assert ranking["cmp"].model.family.formula == TEXT
    assert "cmp(lambda=" in repr(ranking)
    assert list(kb.rank(CALLS, CMP).to_frame().index) == ["cmp"]
    assert second in kb.rank([0, 1, 2], [first, second]).skipped


def test_a_batch_is_as_its_rows():
    rows = np.random.default_rng(1).poisson([[2], [9], [400]], (3, 200))
    fits = kb.fit(rows, CMP)
    swept = kb.sweep(rows, CMP, {"lambda": "1:500/40log", "nu": 1})
    for row, each, best in zip(rows, fits, swept, strict=True):
        assert each.parameters == kb.fit(row, CMP).parameters
        assert each.pmf(row[0]) == kb.Model(CMP, each.parameters).pmf(row[0])
        assert best.best_index == kb.sweep(row, "poisson", {"lambda": "1:500/40log"}).best_index
    assert list(fits.to_frame()["status"]) == ["converged"] * 3


def test_pickles_open_in_a_process_that_has_another_formula_of_that_name():
    fitted, batch = kb.fit(CALLS, CMP), kb.fit(CALLS.reshape(2, -1), CMP)
    swept = kb.sweep(CALLS, CMP, {"lambda": [9, 11], "nu": 1})
    script = """
import pickle, sys, kullback as kb
kb.define("1", {}, (0, 1), name="cmp")
*results, ranking = pickle.load(sys.stdin.buffer)
print([float(each.model.pmf(10)) for each in results], "<svg" in ranking.plot().svg)
"""
    results = fitted, batch[1], swept, kb.rank(CALLS, [CMP, "poisson"])
    printed = subprocess.check_output([sys.executable, "-c", script], input=pickle.dumps(results))
    assert printed.decode() == f"{[float(each.model.pmf(10)) for each in results[:3]]} True\n"


def test_a_name_stays_text_in_a_chart():
    name = "<script>&'\""
    family = kb.define("exp(-x / tau)", {"tau": (0, inf)}, (0, 30), name=name)
    for chart in kb.fit(CALLS, family).plot(), kb.sweep(CALLS, family, {"tau": "1:9:1"}).plot():
        assert name in "".join(ElementTree.fromstring(chart.svg).itertext())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((lambda x: x, {}), "must be text"),
        (("a", ["a"]), "must map names"),
        (("a", {"a": 1}), r"the domain of a must be \(lower, upper\)"),
        (("a", {"a": (0, float("nan"))}), "is empty"),
        (("a", {"a": (0, 1)}, 5), "support must be"),
        (("lamda^x", DOMAINS), "column 1: .* did you mean lambda"),
    ],
)
def test_bad_definitions(arguments, message):
    with pytest.raises(ValueError, match=message):
        kb.define(*arguments)


def test_the_command_agrees(tmp_path):
    chart = tmp_path / "fit.svg"
    done = command("fit", *OPTIONS, "--verify", "--plot", chart, "--format", "json")
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["fits"][0]["parameters"] == kb.fit(CALLS, CMP).parameters
    assert "formula(lambda = " in chart.read_text()
    grid = ["--grid", "lambda=5:20:1", "--fix", "nu=1"]
    done = command("sweep", "--formula", TEXT, "--discrete", *grid, "--verify")
    assert done.stdout.startswith("The best of 16 candidates is lambda = 11, nu = 1")
    assert "2 families" in command("fit", *OPTIONS, "--family", "poisson", "--name", "cmp").stdout
    bell = [
        "--formula",
        "exp(-(x-m)^2/v)",
        "--parameter",
        "m=-inf:inf,v=0:",
        "--support",
        "-inf:inf",
    ]
    assert "m = 10.71," in command("fit", *bell, "--start", "m=3,v=1").stdout


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["fit", "--formula", "exp(-x/tau)"], "column 8: 'tau' is not a parameter"),
        (["fit", "--discrete"], "--formula is missing"),
        (["fit", "--parameter", "a=0:1"], "requires --formula"),
        (["fit", "--formula", "a", "--parameter", "a"], "NAME=LOWER:UPPER"),
        (["sweep", "--grid", "a=1"], "--family is required, or --formula"),
        (["sweep", "--grid", "lambda=1", *OPTIONS, "--family", "poisson"], "not both"),
        (["sweep", "--formula", "a^x", "--discrete", "--grid", "a=0.5,1"], "candidate 1 has a = 1"),
    ],
)
def test_bad_commands(words, message):
    done = command(*words)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr

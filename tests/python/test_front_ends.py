"""The command line and Python match labels and bin samples alike: each case runs through both."""

import json
import re
import subprocess
import warnings

import numpy as np
import pandas as pd
import pytest

import kullback as kb
from support import COMMAND, assert_within_bound, exact


def tally(*labels):
    """Counts of 1, 2, 3, ... under these labels."""
    return pd.Series(range(1, len(labels) + 1), labels, name="count").rename_axis("label")


def table(*labels, rows="x"):
    """The same under a header, with each row's counts one more than those above."""
    counts = np.add.outer(np.arange(len(rows)), tally(*labels).to_numpy())
    return pd.DataFrame(counts, list(rows), labels).rename_axis("name")


def bins(*edges):
    return kb.Bins(edges, range(1, len(edges)))


def same(p, q, remark=None):
    """What they come to on common bins, and what the user must be told."""
    return exact("js", p, q), remark


EDGES = "bin edges differ"

CASES = {
    "another order": (tally("a", "b"), tally("b", "a"), same([1, 2], [2, 1])),
    "on one side only": (tally("a", "b"), tally("b", "c"), same([1, 2, 0], [0, 1, 2])),
    "a header's case": (table("Red", "b"), table("red", "b"), (0, "one bin")),
    "the case of all": (tally("Red", "Blue"), tally("red", "blue"), (0, "one bin")),
    "the case of one": (tally("A", "b"), tally("a", "b"), same([1, 2, 0], [0, 2, 1], "different")),
    "case that counts": (
        table("AA", "Aa", "b"),
        table("aa", "b"),
        same([1, 2, 3, 0], [0, 0, 2, 1], "different"),
    ),
    "1 and 1.0": (tally(1, 2), tally(2.0, 1.0), same([1, 2], [2, 1])),
    "long numbers": (tally(2**60, 7), tally(2**60 + 1, 7), same([1, 2, 0], [0, 2, 1])),
    "a repeat": (table("a", "a", "b"), table("a", "b"), "'a'"),
    "bands respelled": (
        tally("0-10", "10-20"),
        tally("[10, 20)", "20 to 30"),
        same([1, 2, 0], [0, 1, 2]),
    ),
    "bands that overlap": (tally("0-10", "10-20"), tally("0-5", "5-20"), EDGES),
    "bands apart": (tally("0-1", "1-2"), tally("5-6", "6-7"), EDGES),
    "bands and points": (tally("0-10", "10-20"), tally("3", "12"), EDGES),
    "bands closed otherwise": (tally("(0, 1]", "(1, 2]"), tally("[0, 1)", "[1, 2)"), EDGES),
    "scores, not bands": (
        tally("0-1", "0-2", "1-2"),
        tally("1-2", "0-2", "0-1"),
        same([1, 2, 3], [3, 2, 1]),
    ),
    "an open band": (tally("0-64", "65-84", "85+"), tally("0-64", "65+"), EDGES),
    "an open outcome": (tally("0", "1+"), tally("0", "1", "2+"), EDGES),
    "an open outcome respelled": (tally("0", "1+"), tally("0", ">=1"), (0, None)),
    "an open outcome unseen": (tally("0", "1", "2+"), tally("0", "1"), same([1, 2, 3], [1, 2, 0])),
    "equal edges": (bins(0, 1, 2), bins(0, 1, 2), (0, None)),
    "other edges": (bins(0, 1, 2), bins(0, 1, 3), EDGES),
    "fewer edges": (bins(0, 1, 2, 3), bins(0, 1, 2), EDGES),
    "edges and bands": (bins(0, 0.1234567891, 2), tally("(0.1234567891, 2]"), same([1, 2], [0, 1])),
    "edges and words": (bins(0, 1, 2), tally("low", "high"), EDGES),
    "rows in another order": (
        table("a", "b", rows="xy"),
        table("a", "b", rows="yx"),
        same([1, 2], [2, 3]),
    ),
    "a row on one side": (table("a", "b", rows="xy"), table("a", "b", rows="xyz"), "row 'z'"),
    "unrelated rows": (table("a", "b", rows="xy"), table("a", "b", rows="uv"), "row 'x'"),
    "repeated values": ([3, 5, 3], [4, 5, 5], same([2, 0, 1], [0, 1, 2])),
    "constant samples": ([2.5, 2.5], [2.5], (0, None)),
    "real samples": ([0, 0.9, 1, 3], [2, 1.5, 4], same([3, 1], [1, 2])),
    "a count of bins": ([*range(40)], [*range(30, 70)], same([40, 0, 0], [13, 13, 14]), 3),
    "the widest range": ([-1e308, 0.5], [1e308, 0.5], same([2, 0], [1, 1])),
}


def saved(value, path):
    if isinstance(value, kb.Bins):
        columns = {"lower": value.edges[:-1], "upper": value.edges[1:], "count": value.counts}
        pd.DataFrame(columns).to_csv(path, index=False)
    elif isinstance(value, list):
        pd.DataFrame({"x": value}).to_csv(path, index=False)
    else:
        value.to_csv(path)
    return path


def by_command(p, q, count, folder):
    files = saved(p, folder / "p.csv"), saved(q, folder / "q.csv")
    options = ["--measure=js", "--format=json", *(f"--bins={each}" for each in count)]
    done = subprocess.run([COMMAND, "compare", *files, *options], capture_output=True, text=True)
    if done.returncode == 2:
        raise ValueError(done.stderr)
    return json.loads(done.stdout)["divergences"][0], done.stderr


def by_python(p, q, count, _):
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always")
        found = kb.divergence(
            *(kb.histogram(p, q, *count) if isinstance(p, list) else (p, q)), "js"
        )
    assert all(each.filename == __file__ for each in heard)
    return np.ravel(found)[0], " ".join(str(each.message) for each in heard)


@pytest.mark.parametrize("front_end", [by_command, by_python])
@pytest.mark.parametrize("case", CASES)
def test_both_front_ends(case, front_end, tmp_path):
    p, q, expected, *count = CASES[case]
    if isinstance(expected, str):
        with pytest.raises(ValueError, match=expected):
            front_end(p, q, count, tmp_path)
        return
    found, said = front_end(p, q, count, tmp_path)
    value, remark = expected
    assert_within_bound(found, value)
    assert remark is None or re.search(remark, said)
    assert remark is not None or front_end is by_command or not said


def test_samples_may_be_counted_on_given_edges():
    p, q = kb.histogram([0, 1, 2], [0.5], [0, 1, 2])
    assert (p.counts.tolist(), q.counts.tolist()) == ([1, 2], [1, 0])
    sample = np.random.default_rng(0).normal(size=500).round(1)
    counts, edges = np.histogram(sample, 12)
    np.testing.assert_equal(
        vars(kb.histogram(sample, sample, edges)[0]), vars(kb.Bins(edges, counts))
    )


def test_the_edges_are_the_deciles_of_the_reference():
    sample, reference = np.random.default_rng(0).lognormal(size=(2, 1000))
    edges = kb.histogram(sample, reference)[0].edges
    deciles = np.quantile(reference, np.arange(1, 10) / 10)
    np.testing.assert_allclose(edges, [-np.inf, *deciles, np.inf], rtol=1e-13)
    assert len(kb.histogram(sample[:45], reference)[0].counts) == 4
    mostly_zero = np.where(reference > 8, reference, 0)
    assert kb.histogram(sample, mostly_zero)[1].counts.tolist() == [
        sum(mostly_zero == 0),
        sum(mostly_zero > 0),
    ]


def test_float32_and_float64_samples_share_their_values():
    values = [0.1, 0.2, 0.1, 0.2]
    assert kb.divergence(*kb.histogram(np.float32(values), values)) == 0


def test_text_and_missing_values_have_their_own_bins():
    p, q = kb.histogram(pd.Series(["a", None, "a"]), ["b", "a", np.nan])
    assert (p, q) == ({"a": 2, None: 1, "b": 0}, {"a": 1, None: 1, "b": 1})
    p, q = kb.histogram([0.5, np.nan, 7], [1, 2, 3])
    assert (list(p.values()), list(q.values())) == ([1, 1, 1], [1, 2, 0])
    assert_within_bound(kb.divergence(p, q, "js"), exact("js", [1, 1, 1], [1, 2, 0]))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0, 3], [1], [0, 1, 2]), "3 lies outside the bins"),
        (([0], [1], [0, 2, 1]), "edges, that rise"),
        (([0], [1], []), "at least two edges"),
        (([0, np.inf], [1]), "inf, not a finite number"),
        (([], [1]), "no observations"),
        (([[0, 1]], [1]), "one axis"),
        (([0], [1], 0), "bins must be from 1"),
    ],
)
def test_what_cannot_be_binned_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        kb.histogram(*arguments)

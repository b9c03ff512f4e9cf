"""Inputs that are apt to be slow, against the same call on usual ones or against a detour.

    taskset -c 0 python bench/peers/hard_inputs.py [WORD ...]

Words choose jobs: `frames`, `nearest`, `masses` or `logits`. The error is the largest relative one
in the first rows, against the reference; the usual input has none.
"""

import sys
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import kullback as kb
from contest import best_times, report

RANDOM = np.random.default_rng()
FEW = 3
USUAL = "usual input"


def race(title: str, calls: Mapping[str, Callable[[], Any]], exact: Any) -> None:
    timed = best_times(calls, rounds=5, seconds=0.5)
    if USUAL in timed:
        timed[USUAL] = timed[USUAL][0], exact
    report(title, timed, lambda found: float(np.abs(np.asarray(found)[:FEW] / exact - 1).max()))


def frames() -> None:
    p, q = (pd.DataFrame(each).astype("Int64") for each in RANDOM.poisson(30, (2, 100_000, 30)))
    compare = partial(kb.divergence, axis=1, device="cpu")
    race(
        "kl, a DataFrame of 100,000 x 30 nullable integers",
        {
            "kullback": partial(compare, p, q),
            "converted first": lambda: compare(p.to_numpy(float), q.to_numpy(float)),
        },
        compare(p[:FEW].to_numpy(float), q[:FEW].to_numpy(float), device="reference"),
    )


def nearest() -> None:
    queries, rows = np.split(RANDOM.exponential(size=(100_500, 64)).astype("float32"), [500])

    def search(rows: Any, k: int, measure: str, count: int = 500, device: str = "cpu") -> Any:
        return kb.nearest(queries[:count], rows, k, measure, device=device).values

    def by_sorting(rows: Any, k: int, measure: str) -> Any:
        matrix = kb.pairwise(queries, rows, measure, device="cpu")
        return np.take_along_axis(matrix, np.argsort(matrix, stable=True)[:, :k], 1)

    def by_unstable_sorting(rows: Any, k: int, measure: str) -> Any:
        matrix = kb.pairwise(queries, rows, measure, device="cpu")
        return np.take_along_axis(matrix, np.argsort(matrix)[:, :k], 1)

    for measure in "kl", "js":
        job = rows[:10_000], 5000, measure
        race(
            f"nearest {measure}, 5,000 of 10,000 rows",
            {
                "kullback": partial(search, *job),
                "pairwise, argsort": partial(by_unstable_sorting, *job),
                "the same, stable": partial(by_sorting, *job),
            },
            search(*job, FEW, "reference"),
        )
        for distinct in 1, 20, 1000:
            job = rows[RANDOM.integers(distinct, size=len(rows))], 10, measure
            race(
                f"nearest {measure}, 10 of 100,000 copies of {distinct:,} rows",
                {"kullback": partial(search, *job), USUAL: partial(search, rows, 10, measure)},
                search(*job, FEW, "reference"),
            )


def softmax(logits: Any) -> Any:
    weights = np.exp(logits - logits.max(1, keepdims=True))
    return weights / weights.sum(1, keepdims=True)


def spread_rows(logits: bool) -> None:
    """Logits are uniform over a range that takes some masses below the type's least normal."""
    compare = partial(kb.divergence, logits=logits, device="cpu")
    for dtype, spread in ("float32", 200 if logits else 90), ("float64", 1500 if logits else 730):
        for bins in 20, 250, 50_257:
            shape = 4_000_000 // bins, bins
            sides = {}
            for width in spread, 10:
                p = RANDOM.random(shape) * width
                pair = p, p + RANDOM.uniform(-1, 1, shape)
                sides[width] = [(each if logits else softmax(each)).astype(dtype) for each in pair]
            p, q = sides[spread]
            kind = f"logits that spread over {spread:,}" if logits else f"masses to e^-{spread}"
            race(
                f"kl {dtype} {shape[0]}x{bins}, {kind}",
                {"kullback": partial(compare, p, q), USUAL: partial(compare, *sides[10])},
                compare(p[:FEW], q[:FEW], device="reference"),
            )


def main() -> None:
    jobs: dict[str, Callable[[], None]] = {
        "frames": frames,
        "nearest": nearest,
        "masses": partial(spread_rows, logits=False),
        "logits": partial(spread_rows, logits=True),
    }
    for word in sys.argv[1:] or jobs:
        jobs[word]()


if __name__ == "__main__":
    main()

"""`significance` against SciPy, and `drift` against a NumPy loop and Evidently.

    python bench/peers/drift.py

For a test, the error is the share of false alarms at the 5% level less 5%, on pure noise, so chance
alone gives 2e-4 on 10^6 pairs. For a table, it is the share of columns that are wrongly judged.
Evidently takes part if it is installed, which takes an environment with pandas 2.
"""

import importlib.util
import os
from collections.abc import Callable
from typing import Any

os.environ["DO_NOT_TRACK"] = "1"  # Evidently's telemetry.

import numpy as np
import pandas as pd
from scipy import special, stats

import kullback as kb
from contest import best_times, report

RANDOM = np.random.default_rng()


def chi_squared(p: Any, q: Any) -> Any:
    """Pearson's test, vectorised. It gives the p-value alone."""
    n, m = p.sum(-1, keepdims=True), q.sum(-1, keepdims=True)
    terms = (p * m - q * n) ** 2 / (np.maximum(p + q, 1) * n * m)
    return special.chdtrc((p + q > 0).sum(-1) - 1, terms.sum(-1))


def simulated(p: Any, q: Any) -> Any:
    method = stats.MonteCarloMethod(n_resamples=9999)
    table = np.array([p, q], int)[:, p + q > 0]
    return stats.chi2_contingency(table, correction=False, method=method).pvalue


def pairs(title: str, count: int, weights: Any, n: int, m: int) -> None:
    """The totals vary from row to row. The peers that loop are timed on a few, and scaled."""
    p, q = (
        RANDOM.poisson(size * weights / weights.sum(), (count, len(weights))) for size in (n, m)
    )
    p, q = p.astype(float), q.astype(float)
    looped: dict[str, tuple[Callable[..., Any], int]] = {
        "chi2_contingency": (
            lambda x, y: stats.chi2_contingency([x[x + y > 0], y[x + y > 0]]).pvalue,
            500,
        ),
        "SciPy simulated": (simulated, 10),
    }
    contenders: dict[str, Callable[[], Any]] = {
        "kullback": lambda: kb.significance(p, q, device="cpu").p_value,
        "NumPy chi-squared": lambda: chi_squared(p, q),
    }
    timed = best_times(contenders, rounds=2, seconds=2)
    for name, (test, few) in looped.items():
        rows = test, p[:few], q[:few]
        seconds, _ = best_times({name: lambda rows=rows: list(map(*rows))}, rounds=1)[name]
        timed[name] = seconds * count / few, np.full(1, np.nan)

    def error(p_values: Any) -> float:
        return float(np.nan if len(p_values) < count else abs(np.mean(p_values <= 0.05) - 0.05))

    report(f"significance, {count:,} pairs, {title}", timed, error)


def numpy_loop(current: pd.DataFrame, reference: pd.DataFrame) -> set[str]:
    p_values = []
    for name in current:
        if current[name].dtype.kind == "f":
            samples = current[name].to_numpy(), reference[name].to_numpy()
            edges = np.quantile(samples[1], np.arange(1, 10) / 10)
            p, q = (np.bincount(np.searchsorted(edges, x, "right"), minlength=10) for x in samples)
        else:
            counts = (
                current[name].value_counts().align(reference[name].value_counts(), fill_value=0)
            )
            p, q = (each.to_numpy() for each in counts)
        p_values.append(chi_squared(p.astype(float), q.astype(float)))
    return set(current.columns[stats.false_discovery_control(p_values) <= 0.05])


def evidently(current: pd.DataFrame, reference: pd.DataFrame) -> set[str]:
    from evidently import Report
    from evidently.metrics import ValueDrift

    found = Report([ValueDrift(column=name) for name in current]).run(current, reference)
    # Its default above 1,000 rows is a distance, with a threshold of 0.1.
    values = (each["value"] for each in found.dict()["metrics"])
    return {name for name, value in zip(current, values, strict=True) if value >= 0.1}


def tables(rows: int, numeric: int, texts: int) -> None:
    """Every fifth column of numbers has moved by a quarter of its deviation."""
    moved = {f"x{at}" for at in range(0, numeric, 5)}
    labels = pd.Series([f"label {at}" for at in range(30)])

    def table(shift: float) -> pd.DataFrame:
        names = [f"x{at}" for at in range(numeric)]
        columns = {name: RANDOM.normal(shift * (name in moved), size=rows) for name in names}
        codes = RANDOM.integers(30, size=(texts, rows))
        return pd.DataFrame(
            columns | {f"t{at}": labels.array[each] for at, each in enumerate(codes)}
        )

    current, reference = table(0.25), table(0)
    contenders: dict[str, Callable[[], Any]] = {
        "kullback": lambda: set(kb.drift(current, reference, device="cpu").drifted_columns),
        "NumPy loop": lambda: numpy_loop(current, reference),
    }
    timed = best_times(contenders, rounds=3, seconds=2)
    if importlib.util.find_spec("evidently"):
        # It would take minutes, so it gets every tenth column and its time is scaled.
        few = current.iloc[:, ::10], reference.iloc[:, ::10]
        evidently(few[0][:2000], few[1][:2000])
        seconds, found = best_times({"": lambda: evidently(*few)}, rounds=1)[""]
        timed["Evidently"] = 10 * seconds, found | moved.difference(few[0])
    report(
        f"drift, {rows:,} rows of {numeric} numeric and {texts} text columns",
        timed,
        lambda found: len(found ^ moved) / (numeric + texts),
    )


def main() -> None:
    pairs("20 bins, 1,000 against 1,000", 1_000_000, np.ones(20), 1000, 1000)
    pairs("20 bins, 200 against 200", 200_000, np.ones(20), 200, 200)
    pairs("50 Zipf bins, 50 against 100,000", 100_000, 1 / np.arange(1, 51), 50, 100_000)
    pairs("3 bins, 40 against 60, so simulated", 100_000, np.ones(3), 40, 60)
    tables(1_000_000, 50, 0)
    tables(1_000_000, 10, 10)
    tables(5000, 40, 10)


if __name__ == "__main__":
    main()

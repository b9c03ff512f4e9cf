"""Seeded simulations that show `significance` and `drift` to be calibrated.

    python bench/calibration.py [PAIRS]

Each setting takes 100,000 pairs by default. The tests run the same code on fewer.
"""

import sys
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import xlogy

import kullback as kb

Array = NDArray[Any]


def zipf(bins: int, power: float = 1) -> Array:
    weights = np.arange(1.0, bins + 1) ** -power
    return np.asarray(weights / weights.sum())


class Setting(NamedTuple):
    weights: Array
    size: int
    reference_size: int | None
    """None against a model."""

    def draw(self, pairs: int, seed: int, source: Array | None = None) -> tuple[Array, Array]:
        random = np.random.default_rng(seed)
        p = random.multinomial(self.size, self.weights if source is None else source, pairs)
        if self.reference_size is None:
            return p, self.weights
        return p, random.multinomial(self.reference_size, self.weights, pairs)

    def test(self, p: Array, q: Array, measure: str = "js") -> kb.Significance:
        return kb.significance(p, q, measure, model=self.reference_size is None)

    def shifted(self, strength: float) -> Array:
        """Alternate bins gain and lose. A test finds a strength of 1 about half of the time."""
        size = 1 / (1 / self.size + 1 / (self.reference_size or np.inf))
        step = strength * 1.8 * len(self.weights) ** 0.25 / size**0.5
        weights = self.weights * np.exp(step * (-1) ** np.arange(len(self.weights)))
        return np.asarray(weights / weights.sum())


SHAPES = {
    "dense: 20 bins, 1,000": (zipf(20, 0), 1000, 1000),
    "small: 20 bins, 200": (zipf(20, 0), 200, 200),
    "few bins: 3 Zipf bins, 80": (zipf(3), 80, 120),
    "sparse: 200 bins, 100": (zipf(200, 0), 100, 100),
    "Zipf: 200 bins, 500": (zipf(200), 500, 500),
    "unequal: 50 Zipf bins, 50": (zipf(50), 50, 100_000),
}
SETTINGS = {
    f"{name} against {f'{m:,}' if m else 'a model'}": Setting(weights, n, m)
    for name, (weights, n, size) in SHAPES.items()
    for m in (size, None)
}


def false_alarms(setting: Setting, pairs: int) -> tuple[float, float, float]:
    """The shares of p-values up to 5% and 1% on pure noise, and its floor over its mean."""
    found = setting.test(*setting.draw(pairs, seed=1))
    floor = found.noise_floor.mean() / found.divergence.mean()
    return float(np.mean(found.p_value <= 0.05)), float(np.mean(found.p_value <= 0.01)), floor


def coverage(setting: Setting, pairs: int, measures: list[str]) -> float:
    """The least share of lower limits that are right, over the measures and some true shifts."""
    shares = []
    for strength in (0, 1, 2, 4, 6):
        source = setting.shifted(strength)
        p, q = setting.draw(pairs, 2, source)
        for measure in measures:
            truth = kb.divergence(source, setting.weights, measure)
            shares.append(np.mean(setting.test(p, q, measure).lower <= truth))
    return float(min(shares))


def false_discoveries(setting: Setting, pairs: int) -> float:
    """Their share of all discoveries, where a tenth of the pairs differ."""
    p, q = setting.draw(pairs, seed=3)
    p[: pairs // 10] = setting.draw(pairs // 10, 4, setting.shifted(2))[0]
    found = setting.test(p, q).q_value <= 0.05
    return float(found[pairs // 10 :].sum() / found.sum())


def simulated_p_value(x: Array, y: Array, model: bool, random: np.random.Generator) -> float:
    """The permutation test of G on 399 tables, or against a model its parametric form."""
    size, urn = x.sum(), y if model else x + y
    draw = (
        random.multinomial if model else lambda n, t, k: random.multivariate_hypergeometric(t, n, k)
    )
    tables = np.vstack([x, draw(size, urn, 399)])
    rest = xlogy(tables, 1 / urn) if model else xlogy(urn - tables, urn - tables)
    statistics = (xlogy(tables, tables) + rest).sum(1)
    return float(np.mean(statistics >= statistics[0] - 1e-7))


def power(setting: Setting, pairs: int) -> tuple[float, float]:
    """Ours and that of the permutation test, at the 5% level and on the same pairs."""
    p, q = setting.draw(pairs, 5, setting.shifted(1))
    random, model = np.random.default_rng(6), setting.reference_size is None
    rows = zip(p, np.broadcast_to(q, p.shape), strict=True)
    theirs = np.array([simulated_p_value(x, y, model, random) for x, y in rows])
    return float(np.mean(setting.test(p, q).p_value <= 0.05)), float(np.mean(theirs <= 0.05))


def drift_alarms(columns: int, rows: int, reference_rows: int) -> float:
    """The share of p-values up to 5% on pure noise, in bins cut at the reference's quantiles."""
    random = np.random.default_rng(7)
    current, reference = (random.lognormal(size=(columns, n)).T for n in (rows, reference_rows))
    return float(np.mean(kb.drift(current, reference).p_value <= 0.05))


def main() -> None:
    pairs = int(sys.argv[1]) if len(sys.argv) > 1 else 100_000
    measures = [*kb.measures(), "js:0.2", "renyi:0.5", "renyi:2"]
    print(
        "| pairs | false alarms at 5% | at 1% | floor / mean | least coverage | false discoveries "
        "| power | a permutation test's |\n" + "| --- " * 8 + "|"
    )
    for name, setting in SETTINGS.items():
        five, one, floor = false_alarms(setting, pairs)
        ours, theirs = power(setting, pairs // 100)
        print(
            f"| {name} | {five:.1%} | {one:.2%} | {floor:.3f} "
            f"| {coverage(setting, pairs // 50, measures):.1%} "
            f"| {false_discoveries(setting, pairs):.1%} | {ours:.0%} | {theirs:.0%} |",
            flush=True,
        )
    for sizes in (1000, 1000), (100, 2000), (2000, 100), (30, 30):
        alarms = drift_alarms(pairs // 10, *sizes)
        print(f"drift, {sizes[0]:,} rows against {sizes[1]:,}: {alarms:.1%} false alarms at 5%")


if __name__ == "__main__":
    main()

"""Seeded simulations of how often a quantile's interval covers, and a test rejects a true family.

    python bench/coverage.py [TRIALS [WORD ...]]

Each setting takes 2,000 samples of 100 by default, and each test 99 draws. Words choose settings.
"""

import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

import kullback as kb

SIZE = 100
SHARES = 0.5, 0.9, 0.99
TESTS = "ks", "cvm", "ad"
EDGES = np.array([0, 2, 4, 6, 8, 11, 15, np.inf])
EXPOSURE = np.resize([0.25, 0.5, 1, 2, 4], SIZE)


def right_censored(values: Any, seed: int) -> kb.Censored:
    limits = np.random.default_rng(seed).exponential(20, SIZE)
    return kb.Censored(np.minimum(values, limits), np.where(values < limits, values, np.inf))


def left_censored(values: Any, seed: int) -> kb.Censored:
    limits = np.resize([2, 4], SIZE)
    return kb.Censored(np.where(values > limits, values, 0), np.maximum(values, limits))


def with_exposure(_: Any, seed: int) -> Any:
    return np.random.default_rng(seed).negative_binomial(3, 3 / (3 + 20 * EXPOSURE))


class Setting(NamedTuple):
    family: str
    parameters: dict[str, float]
    form: str = ""
    observe: Callable[[Any, int], Any] = lambda values, _: values

    def __str__(self) -> str:
        values = ", ".join(f"{value:g}" for value in self.parameters.values())
        return f"`{self.family}`({values}){self.form and ', '}{self.form}"

    def rates(self, trials: int) -> list[float]:
        """In %: the coverage at each of SHARES, and the rejections at 5% by each of TESTS."""
        model = kb.Model(self.family, self.parameters)
        truth, hits = model.quantile(SHARES), np.zeros(len(SHARES) + len(TESTS))
        fixed = {"threshold": 0} if "threshold" in self.parameters else None
        exposure = EXPOSURE if self.observe is with_exposure else None
        for seed, values in enumerate(model.sample((trials, SIZE), seed=0)):
            fit = kb.fit(self.observe(values, seed), self.family, fixed=fixed, exposure=exposure)
            _, lower, upper = fit.quantile(SHARES)
            rejected = [fit.test(name, 99, seed).p_value <= 0.05 for name in TESTS]
            hits += [*((lower <= truth) & (truth <= upper)), *rejected]
        return list(100 * hits / trials)


WEIBULL = "weibull", {"shape": 1.5, "scale": 10.0}
COUNTS = "negative_binomial", {"r": 3.0, "mean": 20.0}
SETTINGS = [
    Setting("normal", {"mu": 0, "sigma": 1}),
    Setting("gamma", {"shape": 0.5, "rate": 1}),
    Setting("gev", {"location": 0, "scale": 1, "shape": 0.2}),
    Setting("gev", {"location": 0, "scale": 1, "shape": -0.2}),
    Setting("generalized_pareto", {"threshold": 0, "scale": 1, "shape": 0.2}),
    Setting("lomax", {"shape": 3, "scale": 1}),
    Setting(*WEIBULL),
    Setting(*WEIBULL, "a third censored", right_censored),
    Setting(*WEIBULL, "detection limits", left_censored),
    Setting(*WEIBULL, "7 bins", lambda values, _: kb.Bins(EDGES, np.histogram(values, EDGES)[0])),
    Setting("normal", {"mu": 50, "sigma": 3}, "rounded", lambda values, _: values.round()),
    Setting(*COUNTS),
    Setting(*COUNTS, "exposure", with_exposure),
]

if __name__ == "__main__":
    print("| data |", " | ".join(map(str, SHARES + TESTS)), "|")
    print("| --- " * (1 + len(SHARES + TESTS)) + "|")
    for setting in SETTINGS:
        if len(sys.argv) < 3 or any(word in str(setting) for word in sys.argv[2:]):
            found = setting.rates(int(sys.argv[1]) if len(sys.argv) > 1 else 2000)
            print(f"| {setting} |", " | ".join(f"{rate:.1f}" for rate in found), "|", flush=True)

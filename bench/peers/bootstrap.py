"""Bootstraps and tests of fit against SciPy.

    taskset -c 0 python bench/peers/bootstrap.py [WORD ...]

Words choose jobs by their titles. Each job draws and fits 200 data sets of 100 observations. SciPy
draws them in one call, is told what is fixed, and starts each search from the fit. The error is
the relative gap in the first parameter's standard deviation, or the gap in the p-value, from that
of 20,000 draws: it is the noise of 200.
"""

import sys
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import stats

import kullback as kb
from contest import best_times, report

DRAWS, SIZE = 200, 100
random = np.random.default_rng()

# Our model; SciPy's family and what it must hold fixed; where our first parameter is in its fit.
MODELS: list[tuple[kb.Model, Any, dict[str, float], int]] = [
    (kb.Model("gev", {"location": 5, "scale": 2, "shape": 0.1}), stats.genextreme, {}, 1),
    (kb.Model("weibull", {"shape": 1.6, "scale": 3}), stats.weibull_min, {"floc": 0}, 0),
    (kb.Model("loglogistic", {"shape": 4, "scale": 3}), stats.fisk, {"floc": 0}, 0),
    (kb.Model("gamma", {"shape": 3.5, "rate": 0.5}), stats.gamma, {"floc": 0}, 0),
]


def race(title: str, ours: Callable[[int], Any], scipy: Callable[[], Any], relative: bool) -> None:
    if all(word in title for word in sys.argv[1:]):
        settled = ours(20_000)
        timed = best_times({"kullback": lambda: ours(DRAWS), "scipy": scipy})
        report(title, timed, lambda found: abs(found - settled) / (settled if relative else 1))


def spread(fit: kb.Fit, draws: int) -> float:
    return float(next(iter(fit.bootstrap(draws).parameters.values())).std())


def race_model(model: kb.Model, theirs: Any, fixed: dict[str, float], first: int) -> None:
    data = model.sample(SIZE)
    fit, start = kb.fit(data, model.family), theirs.fit(data, **fixed)
    guess = {"scale": start[-1]} | ({} if fixed else {"loc": start[-2]})

    def bootstrap() -> Any:
        rows = theirs.rvs(*start, size=(DRAWS, SIZE), random_state=random)
        return np.std([theirs.fit(row, *start[:-2], **guess, **fixed)[first] for row in rows])

    def test() -> Any:
        guessed = dict(zip([theirs.shapes], start, strict=False)) | guess
        known = {"loc": 0} if fixed else None
        return stats.goodness_of_fit(
            theirs, data, known_params=known, guessed_params=guessed, n_mc_samples=DRAWS
        ).pvalue

    race(f"bootstrap, {model.family}", lambda draws: spread(fit, draws), bootstrap, True)
    if model.family == "gev":
        race("Anderson-Darling test, gev", lambda draws: fit.test("ad", draws).p_value, test, False)


def race_censored() -> None:
    end = 3.5

    def ended(times: Any) -> Any:
        return stats.CensoredData.right_censored(np.minimum(times, end), times > end)

    fit = kb.fit(ended(MODELS[1][0].sample(SIZE)), "weibull")
    shape, scale = fit.parameters.values()

    def bootstrap() -> Any:
        rows = scale * random.weibull(shape, (DRAWS, SIZE))
        fits = [stats.weibull_min.fit(ended(row), shape, scale=scale, floc=0) for row in rows]
        return np.std([each[0] for each in fits])

    race("bootstrap, censored weibull", lambda draws: spread(fit, draws), bootstrap, True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for each in MODELS:
        race_model(*each)
    race_censored()

"""Fits against SciPy and statsmodels.

    taskset -c 0 python bench/peers/fits.py [WORD ...]

Words choose jobs: a family, `1000`, `1000000`, `batch` or `rank`. Ours includes standard errors
and the test of fit. SciPy's has neither, so its quick fits are also timed with `kstest`. The error
is how far the log-likelihood falls short of the best that any contender found.
"""

import sys
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import stats
from statsmodels.discrete.count_model import ZeroInflatedPoisson
from statsmodels.discrete.discrete_model import NegativeBinomial, Poisson

import kullback as kb
from contest import best_times, report

random = np.random.default_rng()

TRUTHS: dict[str, dict[str, float]] = {
    "poisson": {"lambda": 7.5},
    "binomial": {"n": 20, "p": 0.35},
    "geometric": {"p": 0.2},
    "negative_binomial": {"r": 3.5, "p": 0.3},
    "zero_inflated_poisson": {"lambda": 5, "pi": 0.2},
    "beta_binomial": {"n": 20, "alpha": 1.5, "beta": 4},
    "logseries": {"p": 0.8},
    "normal": {"mu": 5, "sigma": 2},
    "exponential": {"rate": 0.3},
    "gamma": {"shape": 3.5, "rate": 0.5},
    "lognormal": {"mu": 0.5, "sigma": 0.8},
    "weibull": {"shape": 1.6, "scale": 3},
    "logistic": {"location": 5, "scale": 2},
    "cauchy": {"location": 5, "scale": 2},
    "loglogistic": {"shape": 4, "scale": 3},
    "pareto": {"minimum": 2, "shape": 3},
    "student_t": {"df": 4, "location": 5, "scale": 2},
    "normal_mixture": {"weight": 0.4, "mu1": 0, "sigma1": 1, "mu2": 4, "sigma2": 1.5},
    "gumbel": {"location": 5, "scale": 2},
    "gev": {"location": 5, "scale": 2, "shape": 0.15},
    "generalized_pareto": {"threshold": 0, "scale": 2, "shape": 0.15},
    "beta": {"alpha": 2, "beta": 5},
    "lomax": {"shape": 3, "scale": 2},
    "burr": {"c": 3, "d": 0.8, "scale": 6},
    "laplace": {"location": 5, "scale": 2},
    "zeta": {"alpha": 2.2},
}
# On a million observations, SciPy's search for these takes many seconds.
SLOW_IN_SCIPY = {"student_t", "gev", "generalized_pareto", "lomax", "burr"}
BOUNDS: dict[str, dict[str, Any]] = {
    "poisson": {"mu": (0, 50)},
    "binomial": {"n": (20, 20)},
    "geometric": {"loc": (-1, -1)},
    "negative_binomial": {"n": (1, 50)},
    "beta_binomial": {"n": (20, 20), "a": (0, 50), "b": (0, 50)},
    "logseries": {},
    "zeta": {"a": (1, 50)},
    "normal": {"loc": (-50, 50), "scale": (0, 50)},
    "exponential": {"scale": (0, 50)},
    "gamma": {"a": (0, 50), "scale": (0, 50)},
    "lognormal": {"s": (0, 50), "scale": (0, 50)},
    "logistic": {"loc": (-50, 50), "scale": (0, 50)},
    "pareto": {"b": (0, 50), "scale": (0, 50)},
}
REGRESSIONS = {
    "poisson": Poisson,
    "negative_binomial": NegativeBinomial,
    "zero_inflated_poisson": ZeroInflatedPoisson,
}

# Each contender returns a way to get its log-likelihood, which is then not timed.
Contender = Callable[[], Callable[[], float]]


def draw(family: str, size: int) -> Any:
    truth = TRUTHS[family]
    if family == "zero_inflated_poisson":
        return random.poisson(truth["lambda"], size) * (random.random(size) > truth["pi"])
    if family == "normal_mixture":
        first = random.random(size) < truth["weight"]
        modes = [random.normal(truth[f"mu{at}"], truth[f"sigma{at}"], size) for at in "12"]
        return np.where(first, *modes)
    return kb.Model(family, truth).to_scipy().rvs(size, random_state=random)


def regress(family: str, x: Any) -> Any:
    return REGRESSIONS[family](x, np.ones((len(x), 1))).fit(disp=False)


def contenders_for(family: str, x: Any) -> dict[str, Contender]:
    law = kb.Model(family, TRUTHS[family]).to_scipy().dist
    given = {name: value for name, value in TRUTHS[family].items() if name in ("n", "threshold")}

    def ours() -> Callable[[], float]:
        fitted = kb.fit(x, family, fixed=given)
        return lambda: float(fitted.log_likelihood)

    def own_method(tested: bool = False) -> Callable[[], float]:
        held = {"floc": 0} if law.support(*[1] * law.numargs)[0] >= 0 else {}
        found = law.fit(x, **held, **({"fscale": 1} if family == "beta" else {}))
        if tested:
            stats.kstest(x, law.cdf, found, method="asymp")
        return lambda: float(law.logpdf(x, *found).sum())

    def general() -> Callable[[], float]:
        found = stats.fit(law, x, BOUNDS[family])
        return lambda: -float(found.nllf())

    def regression() -> Callable[[], float]:
        found = regress(family, x)
        return lambda: float(found.llf)

    contenders: dict[str, Contender] = {"kullback": ours}
    unmatched = family == "normal_mixture" or (family in SLOW_IN_SCIPY and len(x) > 30_000)
    if not kb.families()[family].discrete and not unmatched:
        contenders[f"{law.name}.fit"] = own_method
        if family in BOUNDS:
            contenders["with kstest"] = lambda: own_method(tested=True)
    if family in BOUNDS and len(x) <= 1000:
        contenders["scipy.stats.fit"] = general
    if family in REGRESSIONS:
        contenders["statsmodels"] = regression
    return contenders


def one_fit(family: str, size: int) -> None:
    timed = best_times(contenders_for(family, draw(family, size).astype(float)), seconds=0.5)
    scored = {name: (seconds, result()) for name, (seconds, result) in timed.items()}
    best = max(likelihood for _, likelihood in scored.values())
    report(f"{family}, {size} observations", scored, lambda likelihood: best - likelihood)


def batch(sets: int = 100_000, size: int = 200, looped: int = 100) -> None:
    r, mean = random.uniform(1, 5, (sets, 1)), random.uniform(2, 8, (sets, 1))
    samples = random.negative_binomial(r, r / (r + mean), (sets, size))
    width = samples.max() + 1
    cells = (samples + width * np.arange(sets)[:, None]).ravel()
    data = kb.Counts(np.arange(width), np.bincount(cells, None, sets * width).reshape(sets, -1))
    family = "negative_binomial"
    timed = best_times(
        {
            "kullback": lambda: kb.fit(data, family).log_likelihood[:looped],
            "statsmodels": lambda: np.array([regress(family, x).llf for x in samples[:looped]]),
        }
    )
    seconds, likelihoods = timed["statsmodels"]
    timed["statsmodels"] = seconds * sets / looped, likelihoods
    best = np.fmax(timed["kullback"][1], likelihoods)
    title = f"{sets} negative binomials of {size} observations; statsmodels scaled from {looped}"
    report(title, timed, lambda found: float(np.max(best - found)))


def main() -> None:
    warnings.simplefilter("ignore")
    words = set(sys.argv[1:])
    for size in 1000, 1_000_000:
        for family in TRUTHS:
            if words <= {family, str(size)}:
                one_fit(family, size)
    for size in 50, 30_000:
        if words <= {"gev", str(size)}:
            one_fit("gev", size)
    if words <= {"batch"}:
        batch()
    if words <= {"rank"}:
        x = draw("gamma", 100_000)
        seconds, ranking = best_times({"rank": lambda: kb.rank(x)})["rank"]
        print(f"ranking {len(ranking)} families on {len(x)} observations: {seconds * 1e3:.1f} ms")


if __name__ == "__main__":
    main()

"""Censored fits against SciPy, and counts with exposure against numba and statsmodels.

    taskset -c 0 python bench/peers/censored.py [WORD ...]

Words choose jobs: a family, a kind of censoring, a size, or `genes`. SciPy starts from the true
parameters, and gives no standard errors. The error is how far the log-likelihood falls short of the
best that any contender found.
"""

import math
import sys
import warnings
from typing import Any

import numba
import numpy as np
from scipy import stats
from statsmodels.discrete.discrete_model import NegativeBinomial

import kullback as kb
from contest import best_times, report

random = np.random.default_rng()

TRUTHS: dict[str, dict[str, float]] = {
    "weibull": {"shape": 1.6, "scale": 3},
    "lognormal": {"mu": 0.5, "sigma": 0.8},
    "gamma": {"shape": 3.5, "rate": 0.5},
    "normal": {"mu": 5, "sigma": 2},
    "loglogistic": {"shape": 4, "scale": 3},
    "exponential": {"rate": 0.3},
}
JOBS = [
    *((family, "right", size) for size in (100, 1000, 100_000) for family in TRUTHS),
    ("lognormal", "left", 1000),
    ("weibull", "interval", 1000),
]


def censor(law: Any, kind: str, size: int) -> tuple[Any, Any]:
    """Each observation meets a limit of its own, so that no two are tied."""
    x, limit = law.rvs((2, size), random_state=random)
    if kind == "right":
        return np.minimum(x, limit), np.where(x > limit, np.inf, x)
    if kind == "left":
        return np.where(x < limit, -np.inf, x), np.maximum(x, limit)
    return x * random.uniform(0.6, 1, size), x * random.uniform(1, 1.5, size)


def one_fit(family: str, kind: str, size: int) -> None:
    law = kb.Model(family, TRUTHS[family]).to_scipy()
    lower, upper = censor(law, kind, size)
    ours, theirs = kb.Censored(lower, upper), stats.CensoredData.interval_censored(lower, upper)
    start = {"scale": law.kwds.get("scale", 1)}
    start |= {"loc": law.mean()} if family == "normal" else {"floc": 0}
    shapes = law.args[: law.dist.numargs]
    if len(law.args) > len(shapes):
        start["scale"] = law.args[-1]
    timed = best_times(
        {
            "kullback": lambda: kb.fit(ours, family).log_likelihood,
            "scipy": lambda: law.dist.fit(theirs, *shapes, **start),
        },
        seconds=0.3,
    )
    seconds, found = timed["scipy"]
    timed["scipy"] = seconds, -law.dist._penalized_nnlf(found, theirs)
    best = max(likelihood for _, likelihood in timed.values())
    report(f"{family}, {size} {kind}-censored", timed, lambda likelihood: best - likelihood)


@numba.njit(fastmath=True)  # type: ignore[untyped-decorator]
def _gamma_slopes(x: float) -> tuple[float, float]:
    """The digamma and trigamma functions."""
    first = second = 0.0
    while x < 8:
        first, second, x = first - 1 / x, second + 1 / x**2, x + 1
    t = 1 / x
    first += math.log(x) - t / 2 - t * t * (1 / 12 - t * t * (1 / 120 - t * t / 252))
    return first, second + t + t * t / 2 + t**3 * (1 / 6 - t * t * (1 / 30 - t * t / 42))


@numba.njit(fastmath=True, parallel=True)  # type: ignore[untyped-decorator]
def newton(counts: Any, factors: Any) -> Any:
    """Each gene's r and mean, their errors and its log-likelihood, by Newton's method."""
    found = np.empty((len(counts), 5))
    for gene in numba.prange(len(counts)):
        y = counts[gene]
        mean = max(y.sum() / factors.sum(), 1e-9)
        excess = ((y - mean * factors) ** 2 - y).sum() / ((mean * factors) ** 2).sum()
        r = 1 / max(excess, 1e-3)
        for _ in range(50):
            digamma, trigamma = _gamma_slopes(r)
            by_mean = information = by_r = curve = 0.0
            for i in range(len(y)):
                mu = mean * factors[i]
                share = 1 / (r + mu)
                first, second = _gamma_slopes(y[i] + r)
                by_mean += (y[i] - mu) * r * share
                information += (y[i] + r) * mu * r * share**2
                by_r += first - digamma + math.log(r * share) + (mu - y[i]) * share
                curve += second - trigamma + 1 / r - share - (mu - y[i]) * share**2
            bend = r * r * curve + r * by_r
            step = max(-1, min(1, -r * by_r / bend if bend < 0 else math.copysign(1, by_r)))
            r, mean = r * math.exp(step), mean * math.exp(by_mean / information)
            if r > 1e6 or abs(step) + abs(by_mean / information) < 1e-7:
                break
        likelihood = -len(y) * math.lgamma(r)
        for i in range(len(y)):
            mu = mean * factors[i]
            likelihood += math.lgamma(y[i] + r) - math.lgamma(y[i] + 1)
            likelihood += y[i] * math.log(mu / r) - (y[i] + r) * math.log1p(mu / r)
        found[gene] = r, mean, r / math.sqrt(abs(bend)), mean / math.sqrt(information), likelihood
    return found


def genes(count: int = 20_000, samples: int = 100, looped: int = 100) -> None:
    factors = random.lognormal(0, 0.3, samples)
    r, mean = random.uniform(1, 20, (count, 1)), random.lognormal(4, 1.5, (count, 1))
    counts = random.negative_binomial(r, r / (r + mean * factors)).astype(float)

    def ours() -> Any:
        return kb.fit(counts, "negative_binomial", exposure=factors).log_likelihood

    def regress(y: Any) -> Any:
        return NegativeBinomial(y, np.ones((samples, 1)), exposure=factors).fit(disp=False).llf

    newton(counts[:2], factors)
    timed = best_times(
        {
            "kullback": ours,
            "numba": lambda: newton(counts, factors),
            "statsmodels": lambda: np.array([regress(y) for y in counts[:looped]]),
        },
        seconds=3,
    )
    r, mean = timed["numba"][1].T[:2, :, None]
    likelihoods = stats.nbinom.logpmf(counts, r, r / (r + mean * factors)).sum(1)
    timed["numba"] = timed["numba"][0], likelihoods
    timed["statsmodels"] = timed["statsmodels"][0] * count / looped, timed["statsmodels"][1]
    best = np.fmax(timed["kullback"][1], likelihoods)
    title = (
        f"{count} genes of {samples} samples with size factors; statsmodels scaled from {looped}"
    )
    report(title, timed, lambda found: float(np.nanmax(best[: len(found)] - found)))


def main() -> None:
    warnings.simplefilter("ignore")
    words = set(sys.argv[1:])
    for family, kind, size in JOBS:
        if words <= {family, kind, str(size)}:
            one_fit(family, kind, size)
    if words <= {"genes"}:
        genes()


if __name__ == "__main__":
    main()

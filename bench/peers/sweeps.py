"""Sweeps against scipy.stats, NumPy, JAX and Numba.

    taskset -c 0 python bench/peers/sweeps.py [WORD ...]

Words choose jobs, such as `weibull paired`. Every library takes its thread count from the affinity
mask. The error is the largest relative one on 200 candidates, against the reference back end.
The loop over scipy.stats is timed on those candidates and scaled up.
"scipy.stats" broadcasts over candidates, and "scipy.stats loop" makes one call for each.
"""

import functools
import itertools
import math
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax
import numba
import numpy as np
from scipy import special, stats

import kullback as kb
from contest import best_times, report

jax.config.update("jax_enable_x64", True)
random = np.random.default_rng()
K = np.arange(256.0)
TINY = 1e-300
SAMPLE = 200
LOOP = "scipy.stats loop"


@dataclass
class Job:
    family: str
    measure: str
    data: Any
    grid: dict[str, Any]
    paired: bool

    @property
    def candidates(self) -> list[Any]:
        """The parameters, shaped to broadcast, so that peers can share work along a grid's axes."""
        values = list(self.grid.values())
        return values if self.paired else list(np.ix_(*values))

    @functools.cached_property
    def cells(self) -> tuple[Any, Any, float]:
        """The outcomes or edges, the data's share of each cell, and its share of each tail."""
        if isinstance(self.data, kb.Counts):
            x, counts, tails = self.data.values, self.data.counts, 1
        else:
            (counts, x), tails = np.histogram(self.data, 100), 2
        tail = 0.5 if self.measure == "reverse_kl" else 0.0
        total = counts.sum() + tails * tail
        return x, counts / total, tail / total

    @functools.cached_property
    def entropy(self) -> float:
        """The constant in `kl`, which peers get for free."""
        if isinstance(self.data, kb.Counts):
            return float(stats.entropy(self.data.counts))
        unit = kb.sweep(self.data, "exponential", {"rate": 1}).divergence
        return float(self.data.mean() - unit)


def score_cells(xp: Any, job: Job, q: Any, log_q: Any, tails: list[Any]) -> Any:
    _, f, tail = job.cells
    if job.measure == "reverse_kl":
        outside = sum(mass * xp.log(xp.maximum(mass, TINY) / tail) for mass in tails)
        return (q * (log_q - np.log(f))).sum(-1) + outside
    both = f + q
    inside = (q * log_q - both * xp.log(both)).sum(-1)
    return (inside + f @ np.log(f)) / 2 + math.log(2)


def score_log_masses(xp: Any, job: Job, log_q: Any) -> Any:
    q = xp.exp(log_q)
    return score_cells(xp, job, q, log_q, [1 - q.sum(-1)] if job.measure == "reverse_kl" else [])


def score_survival(xp: Any, job: Job, survival: Any) -> Any:
    q = xp.maximum(survival[..., :-1] - survival[..., 1:], TINY)
    return score_cells(xp, job, q, xp.log(q), [1 - survival[..., 0], survival[..., -1]])


def with_arrays(xp: Any, job: Job, *parameters: Any) -> Any:
    """What an expert writes in NumPy or JAX: sufficient statistics wherever there are any."""
    x, f, _ = job.cells
    a, b = parameters[0], parameters[-1]
    if job.family == "weibull" and job.measure == "kl":
        log_x = np.log(job.data)
        moment = xp.exp(a[..., None] * log_x).mean(-1)
        log_rate = -a * xp.log(b)
        likelihood = xp.log(a) + log_rate + (a - 1) * log_x.mean() - moment * xp.exp(log_rate)
        return -likelihood - job.entropy
    if job.family == "weibull":
        powers = xp.exp(a[..., None] * np.log(x)) * (b**-a)[..., None]
        return score_survival(xp, job, xp.exp(-powers))

    log_factorial = special.gammaln(K + 1)
    offset, slope = (-a, xp.log(a)) if job.family == "poisson" else (a * xp.log(b), xp.log1p(-b))
    if job.measure == "kl":
        likelihood = offset + slope * (f @ K) - f @ log_factorial
        if job.family == "negative_binomial":
            likelihood += xp.log(a[..., None] + K) @ (1 - np.cumsum(f))
        return -likelihood - job.entropy
    shared = -log_factorial
    if job.family == "negative_binomial":
        logs = xp.log(a[..., None] + K)
        shared = shared + xp.cumsum(logs, -1) - logs
    return score_log_masses(xp, job, shared + offset[..., None] + slope[..., None] * K)


def in_blocks(job: Job, score: Callable[..., Any], entries: int) -> Any:
    """Score the candidates a few rows at a time, so that the temporaries stay in cache."""
    first, *others = job.candidates
    row = len(job.data) if job.family == "weibull" and job.measure == "kl" else 256
    rows = max(entries // row // (1 if job.paired or not others else others[0].size), 1)
    parts = [
        score(*(each[at : at + rows] if len(each) > 1 else each for each in job.candidates))
        for at in range(0, len(first), rows)
    ]
    return np.concatenate(parts)


def with_numpy(job: Job) -> Any:
    score = functools.partial(with_arrays, np, job)
    per_candidate_work = job.measure != "kl" or (job.paired and job.family != "poisson")
    return in_blocks(job, score, 1 << 15) if per_candidate_work else score(*job.candidates)


def scipy_scores(job: Job, *parameters: Any) -> Any:
    x, f, _ = job.cells
    columns = [each[..., None] for each in parameters]
    if job.family == "weibull" and job.measure == "kl":
        log_density = stats.weibull_min.logpdf(job.data, columns[0], scale=columns[1])
        return -log_density.mean(-1) - job.entropy
    if job.family == "weibull":
        return score_survival(np, job, stats.weibull_min.sf(x, columns[0], scale=columns[1]))
    log_q = (stats.poisson if job.family == "poisson" else stats.nbinom).logpmf(x, *columns)
    return -log_q @ f - job.entropy if job.measure == "kl" else score_log_masses(np, job, log_q)


@numba.njit(fastmath=True, parallel=True)  # type: ignore[untyped-decorator]
def discrete_loops(r: Any, offset: Any, slope: Any, f: Any, tail: float, is_js: bool) -> Any:
    """Row i of the candidates shares r[i], which is 0 for a Poisson."""
    out = np.empty(offset.shape)
    log_f, log_k = np.log(f), np.log(np.arange(1.0, f.size + 1))
    for i in numba.prange(r.size):
        shared = np.zeros(f.size)
        for k in range(1, f.size):
            shared[k] = shared[k - 1] - log_k[k - 1] + (math.log(r[i] + k - 1) if r[i] else 0.0)
        for j in range(offset.shape[1]):
            total, mass = 0.0, 0.0
            for k in range(f.size):
                log_q = shared[k] + offset[i, j] + slope[i, j] * k
                q = math.exp(log_q)
                mass += q
                if is_js:
                    total += f[k] * log_f[k] + q * log_q - (f[k] + q) * math.log(f[k] + q)
                else:
                    total += q * (log_q - log_f[k])
            rest = max(1 - mass, TINY)
            out[i, j] = total / 2 + math.log(2) if is_js else total + rest * math.log(rest / tail)
    return out


def with_numba(job: Job) -> Any:
    _, f, tail = job.cells
    a, b = job.candidates[0], job.candidates[-1]
    if job.family == "poisson":
        r, offset, slope = np.zeros(100), -a, np.log(a)
    else:
        r, offset = a.ravel(), a * np.log(b)
        slope = np.broadcast_to(np.log1p(-b), offset.shape).copy()
    rows = offset.reshape(r.size, -1), slope.reshape(r.size, -1)
    return discrete_loops(r, *rows, f, tail, job.measure == "js")


def make_job(family: str, paired: bool, measure: str) -> Job:
    data: Any = kb.Counts(
        K, 1 + np.bincount(random.negative_binomial(9, 0.08, 10**5), None, 256)[:256]
    )
    if family == "poisson":
        ranges, side = {"lambda": (60.0, 160.0)}, 100_000
    elif family == "negative_binomial":
        ranges, side = {"r": (4.0, 12.0), "p": (0.05, 0.15)}, 316
    else:
        ranges, side = {"shape": (1.0, 3.0), "scale": (1.0, 4.0)}, 100
        # Without the thinnest tail no bin is empty, and peers need no rule for joining cells.
        data = stats.weibull_min.ppf(random.uniform(0.02, 0.98, 10_000), 1.7, scale=2)
    grid = {
        name: random.uniform(*ends, side ** len(ranges)) if paired else np.linspace(*ends, side)
        for name, ends in ranges.items()
    }
    return Job(family, measure, data, grid, paired)


def run(job: Job, title: str) -> None:
    compiled = jax.jit(functools.partial(with_arrays, jax.numpy, job))
    contenders: dict[str, Callable[[], Any]] = {
        "kullback": lambda: (
            kb.sweep(job.data, job.family, job.grid, job.measure, paired=job.paired).divergences
        ),
        "numpy": lambda: with_numpy(job),
        "jax": lambda: np.asarray(compiled(*job.candidates)),
    }
    # Elsewhere the work is a few calls of NumPy's vector logarithm, which Numba lacks.
    if job.family != "weibull" and job.measure != "kl":
        contenders["numba"] = lambda: with_numba(job)
    for call in contenders.values():
        call()

    listed = [each.ravel() for each in np.broadcast_arrays(*job.candidates)]
    sample = random.choice(listed[0].size, SAMPLE)
    few = {name: values[sample] for name, values in zip(job.grid, listed, strict=True)}
    exact = kb.sweep(job.data, job.family, few, job.measure, paired=True, device="reference")

    score = functools.partial(scipy_scores, job)
    contenders["scipy.stats"] = lambda: in_blocks(job, score, 1 << 17)
    contenders[LOOP] = lambda: np.array(list(map(score, *few.values())))
    timed = best_times(contenders, seconds=0.5)
    seconds, looped = timed.pop(LOOP)
    sampled = {name: (least, found.ravel()[sample]) for name, (least, found) in timed.items()}
    sampled[LOOP] = seconds * listed[0].size / SAMPLE, looped
    report(title, sampled, lambda found: float(np.max(abs(found / exact.divergences - 1))))


def main() -> None:
    families = "poisson", "negative_binomial", "weibull"
    for words in itertools.product(families, ("grid", "paired"), ("kl", "reverse_kl", "js")):
        family, layout, measure = words
        if set(sys.argv[1:]) <= set(words) and (family, layout) != ("poisson", "paired"):
            run(make_job(family, layout == "paired", measure), " ".join(words))


if __name__ == "__main__":
    main()

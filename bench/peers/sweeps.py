"""Sweeps against scipy.stats, NumPy, JAX and Numba.

    taskset -c 0 python bench/peers/sweeps.py [WORD ...]

Words choose jobs, such as `weibull paired`. Every library takes its thread count from the affinity
mask. The error is the largest relative one on 200 candidates, against the reference back end.
Each contender starts from the same data and ends with every divergence and the place of the least;
peers normalise, bin and estimate the entropy in NumPy, and check nothing.
The loop over scipy.stats is timed on those candidates and scaled up.
"scipy.stats" broadcasts over candidates, and "scipy.stats loop" makes one call for each.
"""

import functools
import itertools
import math
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import numba
import numpy as np
from scipy import special, stats

import kullback as kb
from contest import best_times, report

jax.config.update("jax_enable_x64", True)
random = np.random.default_rng()
K = np.arange(256.0)
LOG_FACTORIAL = special.gammaln(K + 1)
TINY = 1e-300
BLOCK = 1 << 15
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
        return values if self.paired or len(values) == 1 else [values[0][:, None], values[1][None]]


class Cells(NamedTuple):
    """The data as a peer holds it against a candidate."""

    x: Any  # Outcomes, or the logarithms of observations or of edges.
    f: Any  # The share of each cell.
    tail: float  # The share of each outer tail.
    entropy: float


@functools.cache
def spacing_windows(size: int) -> tuple[Any, Any, float]:
    """The part of the entropy estimate that depends only on the sample's size."""
    place = np.arange(size)
    reach = np.clip(np.minimum(place, size - 1 - place) // 8, 1, round(size ** (1 / 3)))
    low, high = np.maximum(place - reach, 0), np.minimum(place + reach, size - 1)
    return low, high, float(special.digamma(size + 1) - special.digamma(high - low).mean())


def cells_of(job: Job) -> Cells:
    tail = 0.5 if job.measure == "reverse_kl" and job.family != "weibull" else 0.0
    if job.family == "weibull":
        x = np.sort(job.data)
        if job.measure == "kl":
            low, high, offset = spacing_windows(x.size)
            return Cells(np.log(x), None, 0, np.log(x[high] - x[low]).mean() + offset)
        cuts = np.arange(101) * x.size // 100
        inner = np.log((x[cuts[1:-1] - 1] + x[cuts[1:-1]]) / 2)
        x, counts = np.concatenate([[-np.inf], inner, [np.inf]]), np.diff(cuts)
    else:
        x, counts = job.data.values, job.data.counts
    total = counts.sum() + tail
    f = counts / total
    return Cells(x, f, tail / total, -f @ np.log(f))


def score_cells(xp: Any, job: Job, cells: Cells, q: Any, log_q: Any, tails: list[Any]) -> Any:
    """JAX fuses a sum of terms, while NumPy is quicker with dot products."""
    if job.measure == "reverse_kl":
        outside = sum(mass * xp.log(xp.maximum(mass, TINY) / cells.tail) for mass in tails)
        if xp is np:
            return np.vecdot(q, log_q) - q @ np.log(cells.f) + outside
        return (q * (log_q - xp.log(cells.f))).sum(-1) + outside
    both = cells.f + q
    if xp is np:
        inside = np.vecdot(q, log_q) - np.vecdot(both, np.log(both))
    else:
        inside = (q * log_q - both * xp.log(both)).sum(-1)
    return (inside - cells.entropy) / 2 + math.log(2)


def score_log_masses(xp: Any, job: Job, cells: Cells, log_q: Any) -> Any:
    q = xp.exp(log_q)
    tails = [1 - q.sum(-1)] if job.measure == "reverse_kl" else []
    return score_cells(xp, job, cells, q, log_q, tails)


def score_survival(xp: Any, job: Job, cells: Cells, survival: Any) -> Any:
    q = xp.maximum(survival[..., :-1] - survival[..., 1:], TINY)
    return score_cells(xp, job, cells, q, xp.log(q), [])


def weibull_kl(xp: Any, cells: Cells, shape: Any, scale: Any) -> Any:
    def moments(shapes: Any) -> Any:
        return xp.exp(shapes[..., None] * cells.x).mean(-1)

    moment = in_blocks(moments, [shape], cells.x.size) if xp is np else moments(shape)
    log_rate = shape * -xp.log(scale)
    by_shape = xp.log(shape) + (shape - 1) * cells.x.mean() + cells.entropy
    return moment * xp.exp(log_rate) - log_rate - by_shape


def discrete_kl(xp: Any, job: Job, cells: Cells, a: Any, b: Any) -> Any:
    """Updates in place spare NumPy its temporaries, and a grid is a product of rank three."""
    mean, constant = cells.f @ K, cells.f @ LOG_FACTORIAL - cells.entropy
    if job.family == "poisson":
        result = xp.log(a)
        result *= -mean
        result += a
        result += constant
        return result

    above = 1 - xp.cumsum(cells.f)

    def rising(r: Any) -> Any:
        return xp.log(r.reshape(-1, 1) + K) @ above

    by_r = constant - (in_blocks(rising, [a], K.size) if xp is np else rising(a))
    by_p = -mean * xp.log1p(-b.ravel())
    if job.paired:
        return by_r + by_p - a * xp.log(b)
    rows = xp.stack([by_r, xp.ones_like(by_r), a.ravel()])
    return rows.T @ xp.stack([xp.ones_like(by_p), by_p, -xp.log(b.ravel())])


def with_arrays(xp: Any, job: Job, cells: Cells, *parameters: Any) -> Any:
    """What an expert writes in NumPy or JAX: sufficient statistics wherever there are any."""
    a, b = parameters[0], parameters[-1]
    if job.family == "weibull" and job.measure == "kl":
        return weibull_kl(xp, cells, a, b)
    if job.family == "weibull":
        powers = xp.exp(a[..., None] * cells.x) * -(b**-a)[..., None]
        return score_survival(xp, job, cells, xp.exp(powers))
    if job.measure == "kl":
        return discrete_kl(xp, job, cells, a, b)

    offset, slope = (-a, xp.log(a)) if job.family == "poisson" else (a * xp.log(b), xp.log1p(-b))
    shared = -LOG_FACTORIAL
    if job.family == "negative_binomial":
        logs = xp.log(a[..., None] + K)
        shared = shared + xp.cumsum(logs, -1) - logs
    return score_log_masses(xp, job, cells, shared + offset[..., None] + slope[..., None] * K)


def in_blocks(score: Callable[..., Any], candidates: list[Any], row: int) -> Any:
    """Score the candidates a few rows at a time, so that the temporaries stay in cache."""
    rows = max(BLOCK // row // candidates[-1][0].size, 1)
    parts = [
        score(*(each[at : at + rows] if len(each) > 1 else each for each in candidates))
        for at in range(0, len(candidates[0]), rows)
    ]
    return np.concatenate(parts)


def with_numpy(job: Job, cells: Cells) -> Any:
    score = functools.partial(with_arrays, np, job, cells)
    if job.measure == "kl":
        return score(*job.candidates)
    return in_blocks(score, job.candidates, cells.x.size)


def scipy_scores(job: Job, cells: Cells, *parameters: Any) -> Any:
    columns = [each[..., None] for each in parameters]
    if job.family == "weibull" and job.measure == "kl":
        log_density = stats.weibull_min.logpdf(job.data, columns[0], scale=columns[1])
        return -log_density.mean(-1) - cells.entropy
    if job.family == "weibull":
        survival = stats.weibull_min.sf(np.exp(cells.x), columns[0], scale=columns[1])
        return score_survival(np, job, cells, survival)
    log_q = (stats.poisson if job.family == "poisson" else stats.nbinom).logpmf(K, *columns)
    if job.measure == "kl":
        return -log_q @ cells.f - cells.entropy
    return score_log_masses(np, job, cells, log_q)


def with_scipy(job: Job, cells: Cells) -> Any:
    # Larger blocks, since each call costs tens of microseconds.
    return in_blocks(functools.partial(scipy_scores, job, cells), job.candidates, cells.x.size // 4)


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


def with_numba(job: Job, cells: Cells) -> Any:
    a, b = job.candidates[0], job.candidates[-1]
    if job.family == "poisson":
        r, offset, slope = np.zeros(100), -a, np.log(a)
    else:
        r, offset = a.ravel(), a * np.log(b)
        slope = np.broadcast_to(np.log1p(-b), offset.shape).copy()
    rows = offset.reshape(r.size, -1), slope.reshape(r.size, -1)
    return discrete_loops(r, *rows, cells.f, cells.tail, job.measure == "js")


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
        data = 2 * random.weibull(1.7, 10_000)
    grid = {
        name: random.uniform(*ends, side ** len(ranges)) if paired else np.linspace(*ends, side)
        for name, ends in ranges.items()
    }
    return Job(family, measure, data, grid, paired)


def whole_job(job: Job, score: Callable[[Job, Cells], Any]) -> Callable[[], Any]:
    def call() -> Any:
        divergences = np.asarray(score(job, cells_of(job)))
        divergences.argmin()
        return divergences

    return call


def run(job: Job, title: str) -> None:
    compiled = jax.jit(functools.partial(with_arrays, jax.numpy, job))
    contenders: dict[str, Callable[[], Any]] = {
        "kullback": lambda: (
            kb.sweep(job.data, job.family, job.grid, job.measure, paired=job.paired).divergences
        ),
        "numpy": whole_job(job, with_numpy),
        "jax": whole_job(job, lambda _, cells: compiled(cells, *job.candidates)),
    }
    # Elsewhere the work is a few calls of NumPy's vector logarithm, which Numba lacks.
    if job.family != "weibull" and job.measure != "kl":
        contenders["numba"] = whole_job(job, with_numba)
    for call in contenders.values():
        call()

    listed = [each.ravel() for each in np.broadcast_arrays(*job.candidates)]
    sample = random.choice(listed[0].size, SAMPLE)
    few = {name: values[sample] for name, values in zip(job.grid, listed, strict=True)}
    exact = kb.sweep(job.data, job.family, few, job.measure, paired=True, device="reference")

    score = functools.partial(scipy_scores, job, cells_of(job))
    contenders["scipy.stats"] = whole_job(job, with_scipy)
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

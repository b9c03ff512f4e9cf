"""Sweeps of formulas against NumPy, JAX and Numba, and fits against iminuit with numba-stats.

    taskset -c 0 python bench/peers/formulas.py [WORD ...]

Words choose jobs, such as `signal grid` or `fit`. A sweep's error is the largest in nats on 20
candidates, against the reference back end; on a grid, NumPy and JAX share work by broadcasting. A
fit's error is its distance from ours in standard errors. iminuit starts 10% from the truth and runs
MIGRAD and HESSE; kullback has no start unless the job says so, and also tests the fit.
"""

import functools
import math
import sys
from collections.abc import Callable
from typing import Any

import jax
import jax.scipy.special
import numba
import numpy as np
from iminuit import Minuit, cost
from numba_stats import crystalball, t, truncexpon, truncnorm
from scipy import special, stats

import kullback as kb
from contest import best_times, report
from formula_models import (
    MODELS,
    NODES,
    POSITIVE,
    RANDOM,
    REAL,
    UNIT,
    WEIGHTS,
    Case,
    error_against_reference,
)

jax.config.update("jax_enable_x64", True)
CANDIDATES, SAMPLE, BLOCK = 20_000, 20, 1 << 15
loops: Callable[..., Any] = functools.partial(numba.njit, fastmath=True, parallel=True)


@loops
def conway_maxwell(k: Any, f: Any, mean: Any, nu: Any) -> Any:
    out, log_factorial = np.empty(mean.size), np.cumsum(np.log(np.maximum(k, 1)))
    entropy = f @ np.log(f)
    for i in numba.prange(mean.size):
        log_q = nu[i] * (k * math.log(mean[i]) - log_factorial - mean[i])
        q = np.exp(log_q)
        scale, total = 1 / q.sum(), entropy
        log_scale = math.log(scale)
        for j in range(f.size):
            own = q[j] * scale
            total += own * (log_q[j] + log_scale) - (f[j] + own) * math.log(f[j] + own)
        out[i] = total / 2 + math.log(2)
    return out


@loops
def signal(x: Any, f: Any, z: Any, mu: Any, sigma: Any, tau: Any) -> Any:
    out = np.empty(z.size)
    for i in numba.prange(z.size):
        rate, total, first, last = math.sqrt(0.5) / sigma[i], 0.0, 0.0, 0.0
        for j in range(x.size):
            below = z[i] / 2 * math.erf((x[j] - mu[i]) * rate) - (1 - z[i]) * math.exp(
                -x[j] / tau[i]
            )
            if j == 0:
                first = below
            else:
                total += f[j - 1] * math.log(below - last)
            last = below
        out[i] = math.log(last - first) - total
    return out


@loops
def resonance(x: Any, f: Any, mass: Any, width: Any, slope: Any) -> Any:
    out, nodes = np.empty(mass.size), x.reshape(-1, 1) + NODES * 20 / x.size
    squares, logs = nodes * nodes, np.log(nodes / 90)
    for i in numba.prange(mass.size):
        total, whole = 0.0, 0.0
        for j in range(x.size):
            own = 0.0
            for n in range(WEIGHTS.size):
                peak = 1e6 / ((squares[j, n] - mass[i] ** 2) ** 2 + (mass[i] * width[i]) ** 2)
                own += WEIGHTS[n] * (peak + math.exp(-slope[i] * logs[j, n]))
            total += f[j] * math.log(own)
            whole += own
        out[i] = math.log(whole) - total
    return out


@loops
def power_law(k: Any, f: Any, alpha: Any, q: Any, log_totals: Any) -> Any:
    out, entropy = np.empty(alpha.size), f @ np.log(f)
    for i in numba.prange(alpha.size):
        total = entropy
        for j in range(f.size):
            log_q = -alpha[i] * math.log(k[j] + q[i]) - log_totals[i]
            own = math.exp(log_q)
            total += own * log_q - (f[j] + own) * math.log(f[j] + own)
        out[i] = total / 2 + math.log(2)
    return out


def zipf_mandelbrot(k: Any, f: Any, alpha: Any, q: Any) -> Any:
    return power_law(k, f, alpha, q, np.log(special.zeta(alpha, q + 1)))


@loops
def burr(x: Any, f: Any, c: Any, scale: Any, k: Any) -> Any:
    out, logs = np.empty(c.size), np.log(x)
    mean = logs.mean()
    for i in numba.prange(c.size):
        total, log_scale = 0.0, math.log(scale[i])
        for each in logs:
            total += math.log1p(math.exp(c[i] * (each - log_scale)))
        out[i] = (k[i] + 1) * total / x.size - math.log(c[i] * k[i]) - c[i] * (mean - log_scale)
        out[i] += mean
    return out


def with_numpy(case: Case, axes: list[Any]) -> Any:
    """A few rows at a time, so that the temporaries stay in cache."""
    inner = math.prod(np.broadcast_shapes(*(each.shape[1:] for each in axes)))
    rows = max(BLOCK // case.x.size // inner, 1)
    parts = [
        case.divergences(
            np,
            special,
            case.x,
            case.shares,
            *(a[at : at + rows] if len(a) > 1 else a for a in axes),
        )
        for at in range(0, len(axes[0]), rows)
    ]
    return np.concatenate(parts)


def sweep(make: Callable[[int], Case], layout: str) -> None:
    case, paired = make(1000 if make.__name__ == "burr" else 100), layout == "paired"
    side = round(CANDIDATES ** (1 / len(case.ranges)))
    grid = {
        name: RANDOM.uniform(*ends, CANDIDATES) if paired else np.linspace(*ends, side)
        for name, ends in case.ranges.items()
    }
    axes = list(grid.values()) if paired else list(np.ix_(*grid.values()))
    listed = [each.ravel().copy() for each in np.broadcast_arrays(*axes)]
    compiled = jax.jit(functools.partial(case.divergences, jax.numpy, jax.scipy.special))
    contenders: dict[str, Callable[[], Any]] = {
        "kullback": lambda: (
            kb.sweep(
                case.data, case.family, grid, case.measure, paired=paired, device="cpu"
            ).divergences
        ),
        "numpy": lambda: with_numpy(case, axes),
        "jax": lambda: np.asarray(compiled(case.x, case.shares, *axes)),
        "numba": lambda: globals()[make.__name__](case.x, case.shares, *listed),
    }
    for call in contenders.values():
        call()
    sample = RANDOM.choice(listed[0].size, SAMPLE)
    error = error_against_reference(
        case, {name: values[sample] for name, values in zip(grid, listed, strict=True)}
    )
    report(
        f"{make.__name__} {layout} {case.measure}",
        best_times(contenders, seconds=0.3),
        lambda found: error(found.ravel()[sample]),
    )


def fit(
    title: str,
    data: Any,
    loss: Any,
    formula: str,
    support: Any,
    truth: dict[str, tuple[Any, float]],
) -> None:
    if not set(sys.argv[1:]) <= set(title.replace(",", "").split()):
        return
    start = {name: 1.1 * value for name, (_, value) in truth.items()}
    domains = {name: domain for name, (domain, _) in truth.items()}
    family = kb.define(formula, domains, support, start=start if "start" in title else None)

    def with_iminuit() -> Any:
        minuit = Minuit(loss(), *start.values(), name=list(start))
        minuit.limits = list(domains.values())
        return np.array(minuit.migrad().hesse().values)

    ours = kb.fit(data, family)
    best, errors = (
        np.array(list(each.values())) for each in (ours.parameters, ours.standard_errors)
    )
    with_iminuit()
    contenders = {
        "kullback": lambda: np.array(list(kb.fit(data, family, device="cpu").parameters.values())),
        "iminuit": with_iminuit,
    }
    report(
        title,
        best_times(contenders, seconds=0.5),
        lambda found: float(np.max(abs(found - best) / errors)),
    )


def fits() -> None:
    def mixed(part: str) -> Callable[..., Any]:
        peak, rest = getattr(truncnorm, part), getattr(truncexpon, part)
        return lambda x, z, mu, sigma, tau: (
            z * peak(x, 0.0, 2.0, mu, sigma) + (1 - z) * rest(x, 0.0, 2.0, 0.0, tau)
        )

    def drawn(size: int) -> Any:
        return np.append(RANDOM.normal(1, 0.1, size // 2), stats.truncexpon.rvs(2, size=size // 2))

    peak = (
        "z * normal_pdf(x, mu, sigma) / (normal_cdf(2, mu, sigma) - normal_cdf(0, mu, sigma))"
        " + (1 - z) * exp(-x / tau) / (tau * (1 - exp(-2 / tau)))",
        (0, 2),
        {"z": (UNIT, 0.5), "mu": (REAL, 1.0), "sigma": (POSITIVE, 0.1), "tau": (POSITIVE, 1.0)},
    )
    for start in "", ", from a start":
        for cells in 20, 200:
            counts, edges = np.histogram(drawn(100 * cells), cells, (0, 2))
            loss = functools.partial(cost.BinnedNLL, counts, edges, mixed("cdf"))
            fit(f"fit signal, {cells} bins{start}", kb.Bins(edges, counts), loss, *peak)
        for size in 1000, 100_000:
            x = drawn(size)
            fit(
                f"fit signal, {size} values{start}",
                x,
                functools.partial(cost.UnbinnedNLL, x, mixed("pdf")),
                *peak,
            )

    x = 1 + 2 * RANDOM.standard_t(4, 10_000)
    truth = {"df": (POSITIVE, 4.0), "m": (REAL, 1.0), "s": (POSITIVE, 2.0)}
    loss = functools.partial(cost.UnbinnedNLL, x, t.logpdf, log=True)
    fit(
        "fit student, 10000 values",
        x,
        loss,
        "(1 + ((x - m) / s)^2 / df)^(-(df + 1) / 2)",
        REAL,
        truth,
    )

    def ball(x: Any, a: float, n: float, m: float, s: float) -> Any:
        below = crystalball.cdf(x, a, n, m, s)
        return (below - below[0]) / (below[-1] - below[0])

    counts, edges = np.histogram(stats.crystalball.rvs(1.2, 4, 1, 2, 20_000), 50, (-20, 8))
    formula = (
        "where((x - m) / s > -a, exp(-((x - m) / s)^2 / 2),"
        " (n / a)^n * exp(-a^2 / 2) * (n / a - a - (x - m) / s)^-n)"
    )
    truth = {
        "a": (POSITIVE, 1.2),
        "n": ((1, math.inf), 4.0),
        "m": (REAL, 1.0),
        "s": (POSITIVE, 2.0),
    }
    fit(
        "fit crystal ball, 50 bins",
        kb.Bins(edges, counts),
        functools.partial(cost.BinnedNLL, counts, edges, ball),
        formula,
        (-20, 8),
        truth,
    )


def main() -> None:
    for make in MODELS:
        for layout in "grid", "paired":
            if set(sys.argv[1:]) <= {"sweep", make.__name__, layout}:
                sweep(make, layout)
    fits()


if __name__ == "__main__":
    main()

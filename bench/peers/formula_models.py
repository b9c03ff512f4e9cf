"""Five models that differ in kind, as formulas and as an expert writes them for arrays.

A peer's function takes the library, its special functions, the cells and a column of each
parameter, and returns the logarithm of each cell's mass. Peers check nothing, and use a closed form
or the shortest fixed sum that is accurate on these candidates.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from typing import Any

import numpy as np

import kullback as kb

RANDOM = np.random.default_rng()
POSITIVE, REAL, UNIT = (0, inf), (-inf, inf), (0, 1)
NODES, WEIGHTS = np.polynomial.legendre.leggauss(5)


@dataclass
class Case:
    family: kb.DefinedFamily
    data: Any
    measure: str
    ranges: dict[str, tuple[float, float]]
    log_masses: Callable[..., Any]
    x: Any
    """What the peer evaluates its formula at."""
    shares: Any

    def divergences(self, xp: Any, special: Any, x: Any, f: Any, *parameters: Any) -> Any:
        """Under kl, the cross-entropy."""
        log_q = self.log_masses(xp, special, x, *(each[..., None] for each in parameters))
        log_q = log_q[..., : f.shape[0]]
        if self.measure == "kl":
            return -(f * log_q).sum(-1)
        q = xp.exp(log_q)
        inside = (q * log_q - (f + q) * xp.log(f + q)).sum(-1)
        return (inside + (f * xp.log(f)).sum()) / 2 + math.log(2)


def _counts(x: Any, weights: Any) -> tuple[Any, Any]:
    counts = 1 + RANDOM.poisson(1e5 * weights / weights.sum())
    return kb.Counts(x, counts), counts / counts.sum()


def _bins(edges: Any, density: Callable[[Any], Any]) -> tuple[Any, Any]:
    middles = edges[1:] / 2 + edges[:-1] / 2
    table, shares = _counts(middles, density(middles))
    return kb.Bins(edges, table.counts), shares


def conway_maxwell(cells: int) -> Case:
    """Counts, with an infinite sum for a total."""

    def log_masses(xp: Any, special: Any, k: Any, mean: Any, nu: Any) -> Any:
        terms = k * (nu * xp.log(mean)) - nu * special.gammaln(k + 1)
        peak = nu * mean
        return terms - (peak + xp.log(xp.exp(terms - peak).sum(-1))[..., None])

    k = np.arange(cells + 96.0)
    data, shares = _counts(k[:cells], np.exp(-((k[:cells] - cells / 2) ** 2) / (2 * cells)))
    family = kb.define(
        "(mean^x / gamma(x + 1))^nu", {"mean": POSITIVE, "nu": POSITIVE}, discrete=True
    )
    ranges = {"mean": (0.4 * cells, 0.55 * cells), "nu": (0.4, 1.2)}
    return Case(family, data, "js", ranges, log_masses, k, shares)


def zipf_mandelbrot(cells: int) -> Case:
    """Counts, with a tail that no fixed sum reaches the end of."""

    def log_masses(xp: Any, special: Any, k: Any, alpha: Any, q: Any) -> Any:
        return -alpha * xp.log(k + q) - xp.log(special.zeta(alpha, q + 1))

    k = np.arange(1.0, cells + 1)
    data, shares = _counts(k, (k + 2) ** -1.8)
    family = kb.define("(x + q)^-alpha", {"alpha": (1, inf), "q": POSITIVE}, (1, inf), True)
    return Case(family, data, "js", {"alpha": (1.3, 2.5), "q": (0.5, 5)}, log_masses, k, shares)


def signal(cells: int) -> Case:
    """A Gaussian over an exponential, on bins, whose masses have a closed form."""

    def log_masses(xp: Any, special: Any, x: Any, z: Any, mu: Any, sigma: Any, tau: Any) -> Any:
        below = z * special.ndtr((x - mu) / sigma) - (1 - z) * xp.exp(-x / tau)
        return xp.log((below[..., 1:] - below[..., :-1]) / (below[..., -1:] - below[..., :1]))

    edges = np.linspace(0, 2, cells + 1)
    data, shares = _bins(edges, lambda x: 4 * np.exp(-50 * (x - 1) ** 2) + np.exp(-x))
    family = kb.define(
        "z * normal_pdf(x, mu, sigma) + (1 - z) * exp(-x / tau) / tau",
        {"z": UNIT, "mu": REAL, "sigma": POSITIVE, "tau": POSITIVE},
        (0, 2),
    )
    ranges = {"z": (0.3, 0.7), "mu": (0.9, 1.1), "sigma": (0.07, 0.15), "tau": (0.5, 2)}
    return Case(family, data, "kl", ranges, log_masses, edges, shares)


def resonance(cells: int) -> Case:
    """A relativistic Breit-Wigner peak over a power law, on bins, which need a quadrature."""

    def density(xp: Any, x: Any, mass: Any, width: Any, slope: Any) -> Any:
        return 1e6 / ((x * x - mass * mass) ** 2 + (mass * width) ** 2) + xp.exp(
            -slope * xp.log(x / 90)
        )

    def log_masses(xp: Any, special: Any, x: Any, *parameters: Any) -> Any:
        masses: Any = sum(
            float(weight) * density(xp, x + float(node) * 20 / cells, *parameters)
            for node, weight in zip(NODES, WEIGHTS, strict=True)
        )
        return xp.log(masses / masses.sum(-1)[..., None])

    edges = np.linspace(70, 110, cells + 1)
    data, shares = _bins(edges, lambda x: density(np, x, 91, 2.5, 3))
    family = kb.define(
        "1e6 / ((x^2 - mass^2)^2 + (mass * width)^2) + (x / 90)^-slope",
        {"mass": POSITIVE, "width": POSITIVE, "slope": REAL},
        (70, 110),
    )
    ranges = {"mass": (89.0, 93.0), "width": (2, 4), "slope": (1, 5)}
    return Case(family, data, "kl", ranges, log_masses, edges[1:] / 2 + edges[:-1] / 2, shares)


def burr(cells: int) -> Case:
    """Observations of a heavy-tailed density. The peers know its total; the formula does not."""

    def log_masses(xp: Any, special: Any, x: Any, c: Any, scale: Any, k: Any) -> Any:
        power = c * (xp.log(x) - xp.log(scale))
        return xp.log(c * k) + power - xp.log(x) - (k + 1) * xp.log1p(xp.exp(power))

    x = 5 * (RANDOM.random(cells) ** -1.25 - 1) ** (1 / 3)
    family = kb.define(
        "x^(c - 1) / (1 + (x / scale)^c)^(k + 1)",
        dict.fromkeys(("c", "scale", "k"), POSITIVE),
        POSITIVE,
    )
    ranges = {"c": (2.0, 4.0), "scale": (3, 8), "k": (0.5, 1.5)}
    return Case(family, x, "kl", ranges, log_masses, x, np.full(cells, 1 / cells))


MODELS = conway_maxwell, signal, resonance, zipf_mandelbrot, burr


def error_against_reference(case: Case, few: dict[str, Any]) -> Callable[[Any], float]:
    """The largest on these candidates, in nats. Under kl the data's entropy is left out of it."""
    exact = kb.sweep(case.data, case.family, few, case.measure, paired=True, device="reference")

    def error(found: Any) -> float:
        gaps = found - exact.divergences
        return float(np.max(abs(gaps - (gaps[0] if case.measure == "kl" else 0))))

    return error

"""Sweeps and fits on a GPU, against the CPU back end, and torch.compile and JAX in float64."""

import math
from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any

import jax
import jax.scipy.special
import numpy as np
import torch

import kullback as kb
from card import COMPILERS, FEW, ON_CPU, RANDOM, Call, Card, host, normalised, relative_to
from formula_models import Case, error_against_reference

SPECIAL = SimpleNamespace(gammaln=torch.lgamma, ndtr=torch.special.ndtr, zeta=torch.special.zeta)
PARTS = 8
"""The peers take a formula's candidates in parts, whose temporaries fit any card's memory."""
OVER_CPU = 20


def js_of_cells(xp: Any, f: Any, q: Any, log_q: Any) -> Any:
    return (f * xp.log(f) + q * log_q - (f + q) * xp.log(f + q)).sum(-1) / 2 + math.log(2)


def negative_binomial_js(xp: Any, k: Any, f: Any, *parameters: Any) -> Any:
    lgamma = torch.lgamma if xp is torch else jax.lax.lgamma
    r, p = (each[:, None] for each in parameters)
    log_q = lgamma(k + r) - lgamma(r) - lgamma(k + 1) + r * xp.log(p) + k * xp.log1p(-p)
    return js_of_cells(xp, f, xp.exp(log_q), log_q)


def mixture_js(xp: Any, edges: Any, f: Any, *parameters: Any) -> Any:
    normal = torch.special.ndtr if xp is torch else jax.scipy.special.ndtr
    weight, mu1, sigma1, mu2, sigma2 = (each[:, None] for each in parameters)
    below = weight * normal((edges - mu1) / sigma1) + (1 - weight) * normal((edges - mu2) / sigma2)
    q = abs(below[:, 1:] - below[:, :-1]) + 1e-300
    return js_of_cells(xp, f, q, xp.log(q))


SWEEPS: dict[str, tuple[Call, dict[str, tuple[float, float]]]] = {
    "negative_binomial": (negative_binomial_js, {"r": (2, 9), "p": (0.005, 0.02)}),
    "normal_mixture": (
        mixture_js,
        {"weight": (0.2, 0.8), "mu1": (-3, 0), "sigma1": (1, 2), "mu2": (0, 3), "sigma2": (1, 2)},
    ),
}


def sweep(card: Card, family: str, lead: float) -> None:
    formula, ranges = SWEEPS[family]
    cells, count = card.size(1024), card.size(1_000_000)
    discrete = kb.families()[family].discrete
    x = np.arange(float(cells)) if discrete else np.linspace(-6, 6, cells + 1)
    on_host = [x, normalised(RANDOM.uniform(1, 9, cells))]
    on_host += [RANDOM.uniform(*ends, count) for ends in ranges.values()]
    on_card = card.resident(*on_host)

    def swept(device: str, x: Any, f: Any, *lists: Any) -> Any:
        data = (kb.Counts if discrete else kb.Bins)(x, f)
        grid = dict(zip(ranges, lists, strict=True))
        return kb.sweep(data, family, grid, "js", paired=True, device=device).divergences

    contenders: dict[str, Call] = {
        "kullback": partial(swept, "cuda", *on_card),
        "from the host": partial(swept, "cuda", *on_host),
        ON_CPU: partial(swept, "cpu", *on_host),
        **card.peers(formula, *on_card, eager=False),
    }
    exact = swept("reference", *on_host[:2], *(each[:FEW] for each in on_host[2:]))
    title = f"sweep js, {count} {family} x {cells}"
    card.run(title, contenders, relative_to(exact), {(ON_CPU,): OVER_CPU, COMPILERS: lead})


def formula_sweep(card: Card, make: Callable[[int], Case], lead: float) -> None:
    """The error is the largest in nats."""
    case, size = make(card.size(1024)), card.size(10**6)
    lists = {name: RANDOM.uniform(*ends, size) for name, ends in case.ranges.items()}
    on_card = dict(zip(lists, card.resident(*lists.values()), strict=True))
    cells = card.resident(case.x, case.shares)
    torch_parts = list(zip(*(each.chunk(PARTS) for each in on_card.values()), strict=True))
    jax_cells = [jax.numpy.asarray(each) for each in (case.x, case.shares)]
    jax_parts = [[jax.numpy.asarray(host(each)) for each in part] for part in torch_parts]
    with_torch = card.compiled(partial(case.divergences, torch, SPECIAL))
    with_jax = jax.jit(partial(case.divergences, jax.numpy, jax.scipy.special))

    def swept(device: str, grid: Any) -> list[Any]:
        found = kb.sweep(case.data, case.family, grid, case.measure, paired=True, device=device)
        return [found.divergences]

    contenders: dict[str, Call] = {
        "kullback": partial(swept, "cuda", on_card),
        ON_CPU: partial(swept, "cpu", lists),
        "torch.compile": lambda: [with_torch(*cells, *part) for part in torch_parts],
        "jax": lambda: [with_jax(*jax_cells, *part) for part in jax_parts],
    }
    few = FEW // 4
    error = error_against_reference(case, {name: each[:few] for name, each in lists.items()})
    card.run(
        f"sweep {case.measure}, {size} of the formula {make.__name__} x {case.shares.size}",
        contenders,
        lambda found: error(host(found[0][:few])),
        {(ON_CPU,): OVER_CPU, COMPILERS: lead},
    )


def fits(card: Card) -> None:
    outcomes = np.arange(48.0)
    masses = kb.Model("negative_binomial", {"r": 4, "p": 0.3}).pdf(outcomes)
    counts = RANDOM.multinomial(200, normalised(masses), card.size(1_000_000)).astype(float)

    def fitted(device: str, outcomes: Any, counts: Any) -> Any:
        batch = kb.Counts(outcomes, counts)
        return kb.fit(batch, "negative_binomial", device=device).log_likelihood

    contenders: dict[str, Call] = {
        "kullback": partial(fitted, "cuda", *card.resident(outcomes, counts)),
        "from the host": partial(fitted, "cuda", outcomes, counts),
        ON_CPU: partial(fitted, "cpu", outcomes, counts),
    }
    exact = fitted("reference", outcomes, counts[:FEW])
    title = f"{len(counts)} negative-binomial fits of 200 counts"
    card.run(title, contenders, relative_to(exact), {(ON_CPU,): OVER_CPU})

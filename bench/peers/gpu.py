"""GPU jobs against eager PyTorch, torch.compile and JAX, with the data resident on the card.

    python bench/peers/gpu.py [--rehearse]

Each call is followed by a wait for the card. The error is the largest relative one on a few
results, against the reference. `--rehearse` checks this script without a card: tiny sizes, peers on
the CPU, nothing compiled. Its times mean nothing.
"""

import argparse
import math
import os
from collections.abc import Callable
from functools import partial
from typing import Any

# JAX would otherwise take most of the card's memory at its first call.
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"

import jax
import jax.numpy as jnp
import numpy as np
import torch
from jax.scipy.special import ndtr

import kullback as kb
from contest import best_times, report

jax.config.update("jax_enable_x64", True)
jax.config.update("jax_default_matmul_precision", "highest")

Call = Callable[..., Any]
FEW = 16
RANDOM = np.random.default_rng()


def host(array: Any) -> Any:
    return array.cpu().numpy() if isinstance(array, torch.Tensor) else np.asarray(array)


def normalised(rows: Any) -> Any:
    return rows / rows.sum(-1)[..., None]


def kl(xp: Any, p: Any, q: Any) -> Any:
    p, q = normalised(p), normalised(q)
    return (p * xp.log(p / q)).sum(-1)


def js(xp: Any, p: Any, q: Any) -> Any:
    p, q = normalised(p), normalised(q)
    mean = (p + q) / 2
    return (p * xp.log(p / mean) + q * xp.log(q / mean)).sum(-1) / 2


def all_kl(xp: Any, p: Any, q: Any) -> Any:
    p = normalised(p)
    return (p * xp.log(p)).sum(-1)[:, None] - p @ xp.log(normalised(q)).T


def all_js(xp: Any, p: Any, q: Any) -> Any:
    p, q = normalised(p), normalised(q)
    mean = (p[:, None] + q) / 2
    own = (p * xp.log(p)).sum(-1)[:, None] + (q * xp.log(q)).sum(-1)
    return own / 2 - (mean * xp.log(mean)).sum(-1)


def js_of_cells(xp: Any, f: Any, q: Any, log_q: Any) -> Any:
    return (f * xp.log(f) + q * log_q - (f + q) * xp.log(f + q)).sum(-1) / 2 + math.log(2)


def negative_binomial_js(xp: Any, k: Any, f: Any, *parameters: Any) -> Any:
    lgamma = torch.lgamma if xp is torch else jax.lax.lgamma
    r, p = (each[:, None] for each in parameters)
    log_q = lgamma(k + r) - lgamma(r) - lgamma(k + 1) + r * xp.log(p) + k * xp.log1p(-p)
    return js_of_cells(xp, f, xp.exp(log_q), log_q)


def mixture_js(xp: Any, edges: Any, f: Any, *parameters: Any) -> Any:
    normal = torch.special.ndtr if xp is torch else ndtr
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


class Contest:
    def __init__(self, rehearse: bool) -> None:
        self.rehearse = rehearse
        self.device = "cpu" if rehearse else "cuda"

    def size(self, real: int) -> int:
        return 2 * FEW if self.rehearse else real

    def rows(self, count: int, bins: int, dtype: torch.dtype = torch.float32) -> Any:
        shape = self.size(count), self.size(bins)
        return torch.rand(shape, dtype=dtype, device=self.device) + 0.01

    def compiled(self, call: Call) -> Call:
        torch.compiler.reset()
        return call if self.rehearse else torch.compile(call, dynamic=False, fullgraph=True)

    def peers(self, formula: Call, *arrays: Any, eager: bool = True) -> dict[str, Call]:
        on_jax = [jnp.asarray(host(each)) for each in arrays]
        return {
            **({"torch": partial(formula, torch, *arrays)} if eager else {}),
            "torch.compile": partial(self.compiled(partial(formula, torch)), *arrays),
            "jax": partial(jax.jit(partial(formula, jnp)), *on_jax),
        }

    def run(self, title: str, contenders: dict[str, Call], exact: Any, moved: int = 0) -> None:
        """With the bytes that the job must move, it also gives our share of a copy's rate."""

        def finished(call: Call) -> Any:
            result = jax.block_until_ready(call())
            if not self.rehearse:
                torch.cuda.synchronize()
            return result

        def error(found: Any) -> float:
            corner = found[tuple(slice(size) for size in exact.shape)]
            return float(np.max(abs(host(corner) / exact - 1)))

        def warms_up(name: str) -> bool:
            """A peer that runs out of memory must not cost the others their figures."""
            try:
                finished(contenders[name])
            except RuntimeError as failure:
                if name == "kullback" or self.rehearse:
                    raise
                print(f"{title}: {name} failed: {str(failure).splitlines()[0]}", flush=True)
                return False
            return True

        # What PyTorch keeps from the last job is not free memory to the others.
        torch.cuda.empty_cache()
        ready = {name: partial(finished, contenders[name]) for name in contenders if warms_up(name)}
        report(title, best_times(ready, seconds=0.3), error)
        if moved:
            source, target = torch.empty(2, moved // 2, dtype=torch.uint8, device=self.device)
            copying = partial(finished, partial(target.copy_, source))
            times = best_times({"kullback": ready["kullback"], "copy": copying}, seconds=0.1)
            share = times["copy"][0] / times["kullback"][0]
            print(f"{title}: {share:.0%} of a copy's bandwidth", flush=True)

    def rowwise(self, measure: str, formula: Call, bins: int) -> None:
        p, q = (self.rows(2**28 // bins, bins) for _ in range(2))
        exact = kb.divergence(host(p[:FEW]), host(q[:FEW]), measure, device="reference")
        ours = partial(kb.divergence, p, q, measure, device="cuda")
        title = f"row-wise {measure}, {len(p)} x {p.shape[1]}, float32"
        self.run(title, {"kullback": ours, **self.peers(formula, p, q)}, exact, 2 * p.nbytes)

    def pairwise(self, measure: str, formula: Call, dtype: torch.dtype) -> None:
        p, q = (self.rows(16_384, 256, dtype) for _ in range(2))
        exact = kb.pairwise(host(p[:FEW]), host(q[:FEW]), measure, device="reference")
        ours = partial(kb.pairwise, p, q, measure, device="cuda")
        peers = self.peers(formula, p, q, eager=measure == "kl")
        title = f"all-pairs {measure}, {len(p)} x {len(q)} x {p.shape[1]}, {dtype}"
        self.run(title, {"kullback": ours, **peers}, exact)

    def nearest(self, measure: str, formula: Call) -> None:
        queries, database = self.rows(10_000, 128), self.rows(1_000_000, 128)
        exact = kb.nearest(host(queries[:1]), host(database), 10, measure, device="reference")[0]
        matrix: Call = partial(formula, torch)
        name, matrix = (
            ("torch", matrix) if measure == "kl" else ("torch.compile", self.compiled(matrix))
        )

        def in_blocks() -> Any:
            blocks = queries.split(500)
            return torch.cat([matrix(each, database).topk(10, largest=False)[0] for each in blocks])

        def ours() -> Any:
            return kb.nearest(queries, database, 10, measure, device="cuda")[0]

        title = f"top 10 {measure}, {len(queries)} x {len(database)} x {queries.shape[1]}"
        self.run(title, {"kullback": ours, name: in_blocks}, exact)

    def resident(self, *arrays: Any) -> list[Any]:
        return [torch.as_tensor(each, device=self.device) for each in arrays]

    def sweep(self, family: str) -> None:
        formula, ranges = SWEEPS[family]
        cells, count = self.size(1024), self.size(1_000_000)
        discrete = kb.families()[family].discrete
        x = np.arange(float(cells)) if discrete else np.linspace(-6, 6, cells + 1)
        on_host = [x, normalised(RANDOM.uniform(1, 9, cells))]
        on_host += [RANDOM.uniform(*ends, count) for ends in ranges.values()]
        on_card = self.resident(*on_host)

        def swept(device: str, x: Any, f: Any, *lists: Any) -> Any:
            data = (kb.Counts if discrete else kb.Bins)(x, f)
            grid = dict(zip(ranges, lists, strict=True))
            return kb.sweep(data, family, grid, "js", paired=True, device=device).divergences

        contenders: dict[str, Call] = {
            "kullback": partial(swept, "cuda", *on_card),
            "kullback from the host": partial(swept, "cuda", *on_host),
            "kullback on cpu": partial(swept, "cpu", *on_host),
            **self.peers(formula, *on_card, eager=False),
        }
        exact = swept("reference", *on_host[:2], *(each[:FEW] for each in on_host[2:]))
        self.run(f"sweep js, {count} {family} x {cells}", contenders, exact)

    def fits(self) -> None:
        outcomes = np.arange(48.0)
        masses = kb.Model("negative_binomial", {"r": 4, "p": 0.3}).pdf(outcomes)
        counts = RANDOM.multinomial(200, normalised(masses), self.size(1_000_000)).astype(float)

        def fitted(device: str, outcomes: Any, counts: Any) -> Any:
            batch = kb.Counts(outcomes, counts)
            return kb.fit(batch, "negative_binomial", device=device).log_likelihood

        contenders: dict[str, Call] = {
            "kullback": partial(fitted, "cuda", *self.resident(outcomes, counts)),
            "kullback from the host": partial(fitted, "cuda", outcomes, counts),
            "kullback on cpu": partial(fitted, "cpu", outcomes, counts),
        }
        exact = fitted("reference", outcomes, counts[:FEW])
        self.run(f"{len(counts)} negative-binomial fits of 200 counts", contenders, exact)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rehearse", action="store_true")
    contest = Contest(parser.parse_args().rehearse)
    contest.sweep("negative_binomial")
    contest.fits()
    contest.sweep("normal_mixture")
    contest.rowwise("kl", kl, 256)
    contest.pairwise("kl", all_kl, torch.float32)
    contest.nearest("kl", all_kl)
    contest.rowwise("js", js, 256)
    contest.pairwise("js", all_js, torch.float32)
    contest.pairwise("kl", all_kl, torch.float64)
    contest.nearest("js", all_js)
    for bins in (17, 50_257, 16, 131_072):
        contest.rowwise("kl", kl, bins)
    contest.rowwise("js", js, 1001)


if __name__ == "__main__":
    main()

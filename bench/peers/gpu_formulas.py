"""Sweeps of formulas on a GPU, against torch.compile and JAX in float64.

    python bench/peers/gpu_formulas.py [--rehearse]

Each is a list of 10^6 candidates on the card against 1,024 cells. The error is the largest in nats
on a few candidates, against the reference. A first call, which compiles, is timed apart.
"""

import argparse
import time
import traceback
from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any

from gpu import FEW, Contest, host  # isort: skip  # It sets JAX up.

import jax
import jax.scipy.special
import numpy as np
import torch

import kullback as kb
from contest import best_times, report
from formula_models import MODELS, RANDOM, Case, error_against_reference

SPECIAL = SimpleNamespace(gammaln=torch.lgamma, ndtr=torch.special.ndtr, zeta=torch.special.zeta)
PARTS = 8
"""The peers take the list in parts, whose temporaries fit any card's memory."""


def sweep(contest: Contest, make: Callable[[int], Case]) -> None:
    case, size = make(contest.size(1024)), contest.size(10**6)
    lists = {name: RANDOM.uniform(*ends, size) for name, ends in case.ranges.items()}
    on_card = {name: torch.tensor(each, device=contest.device) for name, each in lists.items()}
    cells = [torch.tensor(each, device=contest.device) for each in (case.x, case.shares)]
    torch_parts = list(zip(*(each.chunk(PARTS) for each in on_card.values()), strict=True))
    jax_cells = [jax.numpy.asarray(each) for each in (case.x, case.shares)]
    jax_parts = [[jax.numpy.asarray(host(each)) for each in part] for part in torch_parts]
    with_torch = contest.compiled(partial(case.divergences, torch, SPECIAL))
    with_jax = jax.jit(partial(case.divergences, jax.numpy, jax.scipy.special))

    def finished(call: Callable[[], Any]) -> Any:
        result = jax.block_until_ready(call())
        if not contest.rehearse:
            torch.cuda.synchronize()
        return result

    calls: dict[str, Callable[[], Any]] = {
        "kullback": lambda: [
            kb.sweep(
                case.data, case.family, on_card, case.measure, paired=True, device="cuda"
            ).divergences
        ],
        "torch.compile": lambda: [with_torch(*cells, *part) for part in torch_parts],
        "jax": lambda: [with_jax(*jax_cells, *part) for part in jax_parts],
    }
    contenders = {name: partial(finished, call) for name, call in calls.items()}
    firsts = []
    for name, call in contenders.items():
        started = time.perf_counter()
        call()
        firsts.append(f"{name} {time.perf_counter() - started:.1f} s")
    few = FEW // 4
    error = error_against_reference(case, {name: each[:few] for name, each in lists.items()})
    title = f"formula {make.__name__}, {case.measure}, {size} x {case.shares.size}; first calls: "
    report(
        title + ", ".join(firsts),
        best_times(contenders, seconds=0.2),
        lambda found: error(np.asarray(host(found[0][:few]))),
    )


def passes(contest: Contest, make: Callable[[int], Case]) -> bool:
    """One case must not cost the others their figures."""
    try:
        sweep(contest, make)
    except Exception:
        traceback.print_exc()
        return False
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rehearse", action="store_true")
    contest = Contest(parser.parse_args().rehearse)
    failures = [make for make in MODELS if not passes(contest, make)]
    raise SystemExit(bool(failures))


if __name__ == "__main__":
    main()

"""Times contenders on a GPU, and holds the ratios to their targets."""

import os
import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

# JAX would otherwise take most of the card's memory at its first call.
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"

import jax
import numpy as np
import torch

from contest import best_times, report

jax.config.update("jax_enable_x64", True)
jax.config.update("jax_default_matmul_precision", "highest")

Call = Callable[..., Any]
Targets = Mapping[tuple[str, ...], float]
"""The least multiple of our time that the fastest of some contenders should take."""
FEW = 16
RANDOM = np.random.default_rng()
ON_CPU = "kullback on cpu"
COMPILERS = "torch.compile", "jax"


def host(array: Any) -> Any:
    return array.cpu().numpy() if isinstance(array, torch.Tensor) else np.asarray(array)


def normalised(rows: Any) -> Any:
    return rows / rows.sum(-1)[..., None]


def relative_to(exact: Any) -> Callable[[Any], float]:
    """The largest relative error in the corner of a result that `exact` covers."""
    corner = tuple(slice(size) for size in exact.shape)
    return lambda found: float(np.max(abs(host(found[corner]) / exact - 1)))


class Card:
    def __init__(self, rehearse: bool) -> None:
        self.rehearse = rehearse
        self.device = "cpu" if rehearse else "cuda"

    def size(self, real: int) -> int:
        return 2 * FEW if self.rehearse else real

    def resident(self, *arrays: Any) -> list[Any]:
        return [torch.as_tensor(each, device=self.device) for each in arrays]

    def compiled(self, call: Call) -> Call:
        torch.compiler.reset()
        return call if self.rehearse else torch.compile(call, dynamic=False, fullgraph=True)

    def peers(self, formula: Call, *arrays: Any, eager: bool = True) -> dict[str, Call]:
        """`formula` takes the library first."""
        on_jax = [jax.numpy.asarray(host(each)) for each in arrays]
        return {
            **({"torch": partial(formula, torch, *arrays)} if eager else {}),
            "torch.compile": partial(self.compiled(partial(formula, torch)), *arrays),
            "jax": partial(jax.jit(partial(formula, jax.numpy)), *on_jax),
        }

    def finished(self, call: Call) -> Any:
        result = jax.block_until_ready(call())
        if not self.rehearse:
            torch.cuda.synchronize()
        return result

    def times(self, title: str, contenders: Mapping[str, Call]) -> dict[str, tuple[float, Any]]:
        # What PyTorch keeps from the last job is not free memory to the others.
        torch.cuda.empty_cache()
        ready = {}
        for name, call in contenders.items():
            started = time.perf_counter()
            try:
                self.finished(call)
            except RuntimeError as failure:
                # A peer that runs out of memory must not cost the others their figures.
                if name == "kullback" or self.rehearse:
                    raise
                print(f"{title}: {name} failed: {str(failure).splitlines()[0]}")
                continue
            if (first := time.perf_counter() - started) > 1:
                print(f"{title}: the first call of {name} took {first:.1f} s")
            ready[name] = partial(self.finished, call)
        return best_times(ready, seconds=0.3, clock=time.perf_counter)

    def judge(self, title: str, timed: Mapping[str, tuple[float, Any]], targets: Targets) -> None:
        for names, wanted in targets.items():
            times = [timed[name][0] for name in names if name in timed]
            ratio = min(times, default=0) / timed["kullback"][0]
            verdict = f"{ratio:.2f}x, {'met' if ratio >= wanted else 'MISSED'}"
            if self.rehearse or not times:
                verdict = "not measured"
            print(f"target: {title}: {wanted}x {' or '.join(names)}: {verdict}", flush=True)

    def run(
        self,
        title: str,
        contenders: Mapping[str, Call],
        error: Callable[[Any], float],
        targets: Targets | None = None,
    ) -> None:
        timed = self.times(title, contenders)
        report(title, timed, error)
        self.judge(title, timed, targets or {})

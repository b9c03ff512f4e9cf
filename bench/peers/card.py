"""Times contenders on a GPU, and holds the ratios to their targets."""

import fcntl
import os
import re
import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

# JAX would otherwise take most of the card's memory at its first call.
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
# Jobs compile side by side, so none needs a pool of its own.
os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"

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
LONGEST_KERNELS = 8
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
    """One job's share of the machine. Jobs prepare side by side, and each is timed alone."""

    def __init__(self, rehearse: bool) -> None:
        self.rehearse = rehearse
        self.device = "cpu" if rehearse else "cuda"
        # Held until the process ends, since freeing its memory would disturb the next job too.
        self.turn = os.open(__file__, os.O_RDONLY)
        fcntl.flock(self.turn, fcntl.LOCK_SH)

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
        ready, first = {}, {}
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
            finally:
                # What PyTorch keeps is not free memory to the other contenders and jobs.
                torch.cuda.empty_cache()
            first[name] = time.perf_counter() - started
            ready[name] = partial(self.finished, call)
        fcntl.flock(self.turn, fcntl.LOCK_EX)
        print("first calls, s:", ", ".join(f"{name} {took:.1f}" for name, took in first.items()))
        return best_times(ready, seconds=0.3, clock=time.perf_counter)

    def profile(self, call: Call) -> None:
        """Prints the kernels and copies that take most of a call."""
        with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as recorded:
            self.finished(call)
        events = [each for each in recorded.key_averages() if each.device_time_total > 0]
        for each in sorted(events, key=lambda each: -each.device_time_total)[:LONGEST_KERNELS]:
            name = re.sub(r"void |(\w+|\(anonymous namespace\))::", "", each.key)
            print(f"    {each.device_time_total / 1e3:9.3f} ms in {each.count:4} x {name[:70]}")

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
        if not self.rehearse:
            self.profile(contenders["kullback"])

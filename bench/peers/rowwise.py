"""Row-wise KL and JS against other libraries: the time of each, and its error on close rows.

    taskset -c 0 python bench/peers/rowwise.py [--errors]

Contenders take turns on the same random data, and each normalises its rows, except SimSIMD, which
cannot and is given them normalised. `--errors` prints the table of docs/accuracy.md instead.
"""

import argparse
import os
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import jax
import numpy as np
import numpy.typing as npt
import scipy.spatial.distance
import scipy.stats
import simsimd
import torch

import kullback
from contest import best_times, report

jax.config.update("jax_enable_x64", True)

Array = npt.NDArray[Any]
Contender = Callable[[Array, Array], Any]

SHAPES = [(1 << 20, 16), (65_536, 256), (256, 65_536)]
RANDOM = np.random.default_rng()

if os.environ.get("KULLBACK_CPU") == "avx2":
    for capability in ("skylake", "ice", "genoa", "sapphire", "turin"):
        simsimd.disable_capability(capability)


def formula(measure: str, xp: Any) -> Contender:
    """The measure at its fastest in NumPy, PyTorch or JAX, for rows without zeros."""

    def compute(p: Any, q: Any) -> Any:
        p, q = p * (1 / p.sum(-1))[:, None], q * (1 / q.sum(-1))[:, None]
        if measure == "kl":
            return (p * xp.log(p / q)).sum(-1)
        inverse_middle = 2 / (p + q)
        return 0.5 * (p * xp.log(p * inverse_middle) + q * xp.log(q * inverse_middle)).sum(-1)

    return compute


def in_blocks(compute: Contender) -> Contender:
    """Keeps NumPy's temporaries in the cache."""

    def blocked(p: Array, q: Array) -> Array:
        step = max(1, 16_384 // p.shape[1])
        return np.concatenate(
            [compute(p[i : i + step], q[i : i + step]) for i in range(0, len(p), step)]
        )

    return blocked


def contenders(measure: str, dtype: type, compiled: bool) -> Iterator[tuple[str, Contender]]:
    yield "kullback", lambda p, q: kullback.divergence(p, q, measure, device="cpu")
    if measure == "kl":
        yield "scipy", lambda p, q: scipy.stats.entropy(p, q, axis=1)
    else:
        yield (
            "scipy",
            lambda p, q: scipy.spatial.distance.jensenshannon(p, q, axis=1) ** 2,
        )

    in_torch = formula(measure, torch)
    if compiled:
        torch.compiler.reset()
        in_torch = torch.compile(in_torch, dynamic=False)
    yield (
        "torch",
        lambda p, q: in_torch(torch.from_numpy(p), torch.from_numpy(q)).numpy(),
    )
    if not compiled:
        return

    in_jax = jax.jit(formula(measure, jax.numpy))
    yield "jax", lambda p, q: np.asarray(in_jax(p, q))
    yield "numpy", in_blocks(formula(measure, np))
    if measure == "kl" and dtype is np.float32:
        yield "simsimd", lambda p, q: np.asarray(simsimd.kullbackleibler(p, q))


def histograms(values: Array, dtype: type) -> Array:
    """Normalised, and aligned so that JAX need not copy them."""
    memory = np.empty(values.size * np.dtype(dtype).itemsize + 64, np.uint8)
    start = -memory.ctypes.data % 64
    rows: Array = memory[start : start + len(memory) - 64].view(dtype).reshape(values.shape)
    rows[:] = values / values.sum(1, keepdims=True)
    return rows


def close_rows(rows: int, bins: int, difference: float, dtype: type) -> tuple[Array, Array]:
    p = RANDOM.exponential(size=(rows, bins))
    q = p * np.exp(difference * RANDOM.standard_normal((rows, bins)))
    return histograms(p, dtype), histograms(q, dtype)


def error_of(measure: str, p: Array, q: Array) -> Callable[[Array], float]:
    """The largest relative error of the first results, against the reference back end."""
    exact = kullback.divergence(p.astype(float), q.astype(float), measure, device="reference")
    return lambda found: float(np.max(np.abs(found[: len(exact)] / exact - 1)))


def print_times(measure: str, dtype: type, rows: int, bins: int) -> None:
    p, q = close_rows(rows, bins, 1, dtype)
    checked = max(1, 200_000 // bins)
    p[:checked], q[:checked] = close_rows(checked, bins, 1e-4, dtype)
    calls = {name: partial(call, p, q) for name, call in contenders(measure, dtype, compiled=True)}
    for name in ("torch", "jax"):
        calls[name]()
    job = f"{measure} {np.dtype(dtype).name} {rows}x{bins}"
    report(
        job, best_times(calls, rounds=9, seconds=0.7), error_of(measure, p[:checked], q[:checked])
    )


def print_errors() -> None:
    print("| measure | type | difference | kullback | SciPy | PyTorch |")
    print("| --- " * 6 + "|")
    for measure in ("kl", "js"):
        for dtype in (np.float32, np.float64):
            field = dict(contenders(measure, dtype, compiled=False))
            for difference in (1, 1e-2, 1e-4, 1e-6):
                p, q = close_rows(2000, 256, difference, dtype)
                error = error_of(measure, p, q)
                errors = " | ".join(f"{error(call(p, q)):.1e}" for call in field.values())
                print(f"| `{measure}` | {np.dtype(dtype).name} | {difference:g} | {errors} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--errors", action="store_true")
    np.seterr(invalid="ignore")  # SciPy takes the root of a negative JS.
    if parser.parse_args().errors:
        print_errors()
        return
    for measure in ("kl", "js"):
        for dtype in (np.float32, np.float64):
            for rows, bins in SHAPES:
                print_times(measure, dtype, rows, bins)


if __name__ == "__main__":
    main()

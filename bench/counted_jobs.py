"""The GPU jobs whose counts docs/performance.md gives, for a simulator that counts.

    python bench/counted_jobs.py JOB

A sweep has 1,024 candidates and 1,024 cells, and `all_pairs` as many entries, so divide their
instructions by 2^20. `fits` reads the simulator's own counters.
Nothing that this prints is a time on a GPU.
"""

import argparse
import ctypes
import time
from collections.abc import Callable
from functools import partial

import numpy as np

import kullback as kb

SIZE = 1024
FITS = 4096
random = np.random.default_rng(1)


def negative_binomial(keep: bool = True) -> None:
    seen = np.bincount(random.negative_binomial(9, 0.022, 10**6), minlength=SIZE)
    data = kb.Counts(np.arange(SIZE), 1 + seen[:SIZE])
    grid = {"r": random.uniform(2, 12, SIZE), "p": random.uniform(0.005, 0.03, SIZE)}
    kb.sweep(
        data, "negative_binomial", grid, "js", paired=True, keep_divergences=keep, device="cuda"
    )


def mixture(keep: bool = True) -> None:
    sample = np.concatenate([random.normal(-2, 1, 400_000), random.normal(3, 1.5, 600_000)])
    counts, edges = np.histogram(sample, SIZE, (-4.5, 7))
    ranges = {
        "weight": (0.2, 0.8),
        "mu1": (-3, 0),
        "sigma1": (0.5, 2),
        "mu2": (1, 4),
        "sigma2": (0.5, 2),
    }
    grid = {name: random.uniform(*ends, SIZE) for name, ends in ranges.items()}
    data = kb.Bins(edges, counts)
    kb.sweep(data, "normal_mixture", grid, "js", paired=True, keep_divergences=keep, device="cuda")


def all_pairs() -> None:
    p, q = random.random((2, SIZE, 256), np.float32) + 0.01
    kb.pairwise(p, q, device="cuda")


def fits() -> None:
    counter = ctypes.CDLL(None).gpusimCounter
    counter.restype = ctypes.c_double
    samples = random.negative_binomial(4, 0.3, (FITS, 200))
    table = np.array([np.bincount(row, minlength=samples.max() + 1) for row in samples], float)
    data = kb.Counts(np.arange(table.shape[1]), table)

    def counted(device: str) -> dict[str, float]:
        names = "launches", "waits", "bytes_to_device", "bytes_to_host", "seconds_inside"
        before, started = [counter(name.encode()) for name in names], time.process_time()
        kb.fit(data, "negative_binomial", device=device, threads=1)
        seconds = time.process_time() - started
        found = {
            name: counter(name.encode()) - old for name, old in zip(names, before, strict=True)
        }
        return found | {"host": seconds - found["seconds_inside"]}

    on_cpu = min(counted("cpu")["host"] for _ in range(5))
    on_gpu = min((counted("cuda") for _ in range(3)), key=lambda each: each["host"])
    copied = on_gpu["bytes_to_device"] + on_gpu["bytes_to_host"] - table.nbytes
    print(f"{FITS} fits: {on_gpu['launches']:.0f} launches, {on_gpu['waits']:.0f} waits")
    print(f"{copied / FITS:.0f} bytes a fit copied beyond the data")
    share = on_gpu["host"] / on_cpu
    print(f"the host's time is {share:.3f} of the CPU back end's {on_cpu * 1e3:.1f} ms")


JOBS: dict[str, Callable[[], None]] = {
    "negative_binomial": negative_binomial,
    "negative_binomial_best": partial(negative_binomial, keep=False),
    "mixture": mixture,
    "mixture_best": partial(mixture, keep=False),
    "all_pairs": all_pairs,
    "fits": fits,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=JOBS)
    JOBS[parser.parse_args().job]()

"""What the Python package adds: to a small call, to any call, to start-up, and through Dask.

python bench/peers/python_overhead.py
"""

import os
import subprocess
import sys
import time
import timeit
from collections.abc import Callable
from typing import Any

import dask.array as da
import numpy as np
from distributed import Client, LocalCluster

import kullback as kb
from contest import best_times, report

random = np.random.default_rng()


def small_calls() -> None:
    p, q = random.dirichlet(np.ones(16), 2)
    names = {"kb": kb, "np": np, "p": p, "q": q, "rows": np.stack([p, q])}
    statements = [
        "kb.divergence(p, q)",
        "p @ np.log(p / q)",
        "(p * np.log(p / q)).sum()",
        "kb.divergence(rows, rows)",
        "kb.divergence(rows, rows, axis=1)",
    ]
    timers = [timeit.Timer(statement, globals=names) for statement in statements]
    rounds = [[timer.timeit(2000) / 2000 for timer in timers] for _ in range(30)]
    print("16 bins; the last call takes the route of every other layout and library")
    for statement, seconds in zip(statements, np.min(rounds, axis=0), strict=True):
        print(f"  {statement:<36}{seconds * 1e6:6.2f} us")


def start_up() -> None:
    code = "import numpy; from time import time; t = time(); import kullback; print(time() - t)"
    seconds = min(float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(7))
    print(f"import kullback, after NumPy: {seconds * 1e3:.1f} ms")


def through_dask(client: Client, title: str, call: Callable[..., Any], *arrays: Any) -> None:
    """The chunks are on the workers already, and the result stays there."""
    workers = len(client.nthreads())
    held = client.persist([da.from_array(each, (len(each) // workers, -1)) for each in arrays])
    timed = best_times(
        {
            "kullback": lambda: call(*arrays).sum(dtype=float),
            "on Dask": lambda: call(*held).sum(dtype=float).compute(),
        },
        rounds=3,
        seconds=10,
        clock=time.perf_counter,
    )
    report(title, timed, lambda total: abs(total / timed["kullback"][1] - 1))


def main() -> None:
    small_calls()
    start_up()
    p, q = (random.random((8192, 256), np.float32) for _ in range(2))
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    cores = len(os.sched_getaffinity(0))
    with LocalCluster(n_workers=cores, **options) as cluster, Client(cluster) as client:
        through_dask(
            client, "pairwise js, 8192 x 8192 x 256", lambda a, b: kb.pairwise(a, b, "js"), p, q
        )


if __name__ == "__main__":
    main()

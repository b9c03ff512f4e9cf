"""Times contenders in turn, so that all of them meet the same machine."""

import math
import os
import time
from collections.abc import Callable, Mapping
from typing import Any

# On one core, processor time is wall time less what other programs took.
_ONE_CORE = len(os.sched_getaffinity(0)) == 1
_CLOCK = time.process_time if _ONE_CORE else time.perf_counter


def _wait_for_idle_threads() -> None:
    """OpenBLAS's and OpenMP's workers spin after a call, on the next contender's cores."""
    for _ in range(0 if _ONE_CORE else 100):
        used = time.process_time()
        time.sleep(0.005)
        if time.process_time() - used < 0.001:
            return


def best_times(
    contenders: Mapping[str, Callable[[], Any]],
    rounds: int = 5,
    seconds: float = 1.0,
    clock: Callable[[], float] = _CLOCK,
) -> dict[str, tuple[float, Any]]:
    """Each contender's least time and its result. One that has used `seconds` sits the rest out.

    A turn is 10 ms of calls, or one longer call. Compile a contender before passing it.
    """
    best = dict.fromkeys(contenders, math.inf)
    spent = dict.fromkeys(contenders, 0.0)
    results = {}
    for _ in range(rounds):
        for name, call in contenders.items():
            turn = 0.0
            _wait_for_idle_threads()
            while spent[name] < seconds and turn < 0.01:
                start = clock()
                results[name] = call()
                elapsed = clock() - start
                best[name] = min(best[name], elapsed)
                spent[name] += elapsed
                turn += elapsed
    return {name: (best[name], results[name]) for name in contenders}


def report(job: str, timed: Mapping[str, tuple[float, Any]], error: Callable[[Any], float]) -> None:
    print(job)
    ours = timed["kullback"][0]
    for name, (seconds, result) in timed.items():
        figures = f"{seconds * 1e3:13.4f} ms {seconds / ours:9.2f}x   error {error(result):.1e}"
        print(f"  {name:<18}{figures}", flush=True)

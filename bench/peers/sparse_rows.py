"""Sparse rows against an inverted index in numba: all pairs, and the top 10.

    taskset -c 0 python bench/peers/sparse_rows.py [--only TEXT] [--memory]

Each contender normalises the rows and builds its index. A matrix goes into memory that is in use
already, since the cost of fresh pages varies more than the contenders do. The error is the
largest relative one in a few rows, against the reference. `--memory` prints the time and the rise
in peak memory of one search, at the usual size and at ten times that.
"""

import argparse
import ctypes
import math
import os
import re
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numba
import numpy as np

import kullback as kb
from contest import best_times, report
from documents import documents

K, FEW, PSEUDOCOUNT = 10, 3, 0.001
JS, HELLINGER, TOTAL_VARIATION, KL = range(4)
KINDS = {"js": JS, "hellinger": HELLINGER, "total_variation": TOTAL_VARIATION, "kl": KL}


@cache
def compiled(kind: int, top: bool) -> Callable[..., Any]:
    @numba.njit(parallel=True, fastmath=True)  # type: ignore[untyped-decorator]
    def run(p: Any, q: Any, rows: Any, columns: Any, out: Any, nearest: Any) -> None:
        p_starts, p_bins, p_values, p_logs = p
        q_starts, q_rows, q_values, q_logs = q
        for i in numba.prange(len(p_starts) - 1):
            sums = np.zeros(columns.shape[1], out.dtype)
            for at in range(p_starts[i], p_starts[i + 1]):
                x, x_log = p_values[at], p_logs[at]
                for other in range(
                    np.uint64(q_starts[p_bins[at]]), np.uint64(q_starts[p_bins[at] + 1])
                ):
                    row, y = np.uint32(q_rows[other]), q_values[other]
                    if kind == JS:
                        sums[row] += (x + y) * np.log(x + y) - x_log - q_logs[other]
                    elif kind == TOTAL_VARIATION:
                        sums[row] += min(x, y)
                    else:
                        sums[row] += x * y
            line = sums if top else out[i]
            for j in range(len(sums)):
                if kind == JS:
                    line[j] = math.log(2) - sums[j] / 2
                elif kind == HELLINGER:
                    line[j] = math.sqrt(max(1 - sums[j], 0))
                elif kind == TOTAL_VARIATION:
                    line[j] = 1 - sums[j]
                else:
                    line[j] = columns[0, j] + rows[0, i] - (columns[1, j] + sums[j]) * rows[1, i]
            if top:
                out[i] = 1e30
                for j in range(len(sums)):
                    place = K - 1
                    if line[j] < out[i, place]:
                        while place > 0 and out[i, place - 1] > line[j]:
                            out[i, place], nearest[i, place] = (
                                out[i, place - 1],
                                nearest[i, place - 1],
                            )
                            place -= 1
                        out[i, place], nearest[i, place] = line[j], j

    return run  # type: ignore[no-any-return]


def by_numba(run: Callable[..., Any], kind: int, top: bool, p: Any, q: Any, out: Any) -> Any:
    """KL takes a pseudocount a, with l(x) = log1p(x / a) and smoothed totals A and B, as
    log(B / A) + (sum (x + a) l(x) - a sum l(y) - the shared sum of x l(y)) / A."""
    p, q = p.copy(), q.copy()
    rows, columns = np.zeros((2, p.shape[0])), np.zeros((2, q.shape[0]))
    if kind == KL:
        p_total, q_total = (each.sum(1) + PSEUDOCOUNT * each.shape[1] for each in (p, q))
        own = np.add.reduceat(
            (p.data + PSEUDOCOUNT) * np.log1p(p.data / PSEUDOCOUNT), p.indptr[:-1]
        )
        q.data = np.log1p(q.data / PSEUDOCOUNT)
        rows[:] = own / p_total - np.log(p_total), 1 / p_total
        columns[:] = np.log(q_total), PSEUDOCOUNT * q.sum(1)
    for each in () if kind == KL else (p, q):
        each.data /= np.repeat(each.sum(1), np.diff(each.indptr))
        each.data **= 0.5 if kind == HELLINGER else 1
    sides = [
        (
            each.indptr,
            each.indices,
            each.data,
            each.data * np.log(each.data) if kind == JS else each.data,
        )
        for each in (p, q.tocsc())
    ]
    run(*sides, rows, columns, out, np.empty((p.shape[0], K), np.int64))
    return out


def contest(title: str, measure: str, top: bool, p: Any, q: Any) -> None:
    kind = KINDS[measure]
    options: dict[str, Any] = {"measure": measure, "pseudocount": PSEUDOCOUNT * (kind == KL)}

    def ours(p: Any, out: Any = None, device: str = "cpu") -> Any:
        if top:
            return kb.nearest(p, q, K, device=device, **options).values
        return kb.pairwise(p, q, out=out, device=device, **options)

    peer = partial(by_numba, compiled(kind, top), kind, top)
    outs = np.ones((2, p.shape[0], K if top else q.shape[0]), p.dtype)
    peer(p[:1], q, outs[1, :1])
    exact = ours(p[:FEW], device="reference")
    timed = best_times(
        {"kullback": partial(ours, p, outs[0]), "numba": partial(peer, p, q, outs[1])}, rounds=3
    )
    report(title, timed, lambda found: float(np.abs(found[:FEW] / exact - 1).max()))


def memory() -> None:
    def megabytes(field: str) -> float:
        return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1e3

    for rows, bins, zipf in (
        (200_000, 50_000, True),
        (200_000, 10**8, False),
        (20_000, 50_000, True),
    ):
        p, q = (documents(size, bins, 100, zipf) for size in (2000, rows))
        ctypes.CDLL(None).malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")
        before, start = megabytes("VmRSS"), os.times().user
        kb.nearest(p, q, K, device="cpu")
        seconds, rise = os.times().user - start, megabytes("VmHWM") - before
        print(f"{rows:,} rows of {bins:,} bins: {seconds:.2f} s of user time, {rise:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="")
    parser.add_argument("--memory", action="store_true")
    arguments = parser.parse_args()
    if arguments.memory:
        return memory()
    usual = [(measure, top, "float64") for measure in KINDS for top in (False, True)]
    both = [("js", False, "float64"), ("js", True, "float64")]
    for rows, length, zipf, jobs in (
        (20_000, 100, True, [*usual, ("js", False, "float32"), ("hellinger", False, "float32")]),
        (20_000, 100, False, [*both, ("hellinger", False, "float64"), ("kl", False, "float64")]),
        (20_000, 10, True, both),
        (2000, 1000, True, both),
        (2000, 1000, False, both),
    ):
        p, q = (documents(size, 50_000, length, zipf) for size in (2000, rows))
        for measure, top, dtype in jobs:
            title = (
                f"{'top 10' if top else 'all pairs'}, {measure}, {dtype}, 2,000 x {rows:,}, "
                f"{length} {'Zipf' if zipf else 'uniform'} words"
            )
            if re.search(arguments.only, title):
                contest(title, measure, top, p.astype(dtype), q.astype(dtype))
    return None


if __name__ == "__main__":
    main()

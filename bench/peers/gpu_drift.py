"""`significance` on a GPU, with the counts resident, beside the CPU back end and PyTorch.

    python bench/peers/gpu_drift.py [--rehearse]

PyTorch computes only the plain G-test's p-value, which is not calibrated on small counts. The error
is the largest difference from the p-values of the CPU back end. `--rehearse` checks this script on
tiny arrays in host memory, and its times mean nothing.
"""

import argparse
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

import kullback as kb
from contest import best_times, report

CASES = (
    ("20 bins, 1,000 against 1,000", np.ones(20), 1000, 1000),
    ("20 bins, 200 against 200", np.ones(20), 200, 200),
    ("50 Zipf bins, 50 against 100,000", 1 / np.arange(1, 51), 50, 100_000),
    ("3 bins, 40 against 60, so simulated", np.ones(3), 40, 60),
)


def g_test(p: Any, q: Any) -> Any:
    n, m, pooled = p.sum(-1, keepdim=True), q.sum(-1, keepdim=True), (p + q).clamp(min=1)
    terms = torch.xlogy(p, p * (n + m) / (pooled * n)) + torch.xlogy(q, q * (n + m) / (pooled * m))
    return torch.special.gammaincc(((p + q > 0).sum(-1) - 1).double() / 2, terms.sum(-1))


def contest(title: str, weights: Any, n: int, m: int, rehearse: bool) -> None:
    shape, random = (4 if rehearse else 1_000_000, len(weights)), np.random.default_rng()
    p, q = (random.poisson(size * weights / weights.sum(), shape).astype(float) for size in (n, m))
    resident = [torch.as_tensor(each, device="cpu" if rehearse else "cuda") for each in (p, q)]

    def finished(result: Any) -> Any:
        if not rehearse:
            torch.cuda.synchronize()
        return result

    contenders: dict[str, Callable[[], Any]] = {
        "kullback": lambda: finished(kb.significance(*resident, device="cuda").p_value),
        "from the host": lambda: kb.significance(p, q, device="cuda").p_value,
        "kullback on cpu": lambda: kb.significance(p, q, device="cpu").p_value,
        "torch, plain G": lambda: finished(g_test(*resident)),
    }
    timed = best_times(contenders, rounds=3, seconds=1)
    exact = timed["kullback on cpu"][1]
    report(
        f"significance, {shape[0]:,} pairs, {title}",
        timed,
        lambda found: float(abs(torch.as_tensor(found).cpu().numpy() - exact).max()),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rehearse", action="store_true")
    rehearse = parser.parse_args().rehearse
    for case in CASES:
        try:
            contest(*case, rehearse)
        except RuntimeError as error:  # noqa: PERF203
            print(f"{case[0]} failed: {error}")


if __name__ == "__main__":
    main()

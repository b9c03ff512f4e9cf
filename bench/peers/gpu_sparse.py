"""Sparse rows on a GPU, resident there, beside the CPU back end and cuSPARSE through PyTorch.

    python bench/peers/gpu_sparse.py [--rehearse]

Only `hellinger` is a sparse product, so it alone has that peer. The error is the largest relative
one in a few rows, against the reference. `--rehearse` checks this script on tiny arrays in host
memory, and its times mean nothing.
"""

import argparse
import traceback
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

import kullback as kb
from contest import best_times, report
from documents import documents

FEW = 2
CASES = (
    ("js", True, 0.0, True),
    ("js", False, 0.0, True),
    ("hellinger", False, 0.0, True),
    ("kl", True, 0.001, True),
    ("js", True, 0.0, False),
    ("js", True, 0.001, True),
)


def roots(rows: Any) -> Any:
    totals = torch.segment_reduce(rows.values(), "sum", offsets=rows.crow_indices())
    shares = rows.values() / totals.repeat_interleave(rows.crow_indices().diff())
    return torch.sparse_csr_tensor(
        rows.crow_indices(), rows.col_indices(), shares.sqrt(), rows.shape
    )


def hellinger_by_product(p: Any, q: Any) -> Any:
    return (1 - (roots(q) @ roots(p).to_dense().T).T).clamp_(min=0).sqrt_()


def contest(measure: str, top: bool, pseudocount: float, zipf: bool, rehearse: bool) -> None:
    sizes, bins = ((4, 12), 500) if rehearse else ((2000, 20_000), 50_000)
    p, q = (documents(size, bins, 100, zipf).astype(np.float32) for size in sizes)
    place = "cpu" if rehearse else "cuda"
    resident = [
        torch.sparse_csr_tensor(each.indptr, each.indices, each.data, each.shape).to(place)
        for each in (p, q)
    ]

    def ours(p: Any, q: Any, device: str) -> Any:
        options: dict[str, Any] = {"measure": measure, "pseudocount": pseudocount, "device": device}
        return kb.nearest(p, q, **options).values if top else kb.pairwise(p, q, **options)

    def product() -> Any:
        result = hellinger_by_product(*resident)
        if not rehearse:
            torch.cuda.synchronize()
        return result

    contenders: dict[str, Callable[[], Any]] = {
        "kullback": lambda: ours(resident[0], resident[1], "cuda"),
        "from the host": lambda: ours(p, q, "cuda"),
        "kullback on cpu": lambda: ours(p, q, "cpu"),
    }
    if measure == "hellinger":
        contenders["torch, cuSPARSE"] = product
    exact = ours(p[:FEW], q, "reference")
    report(
        f"sparse {'top 10' if top else 'all pairs'}, {measure}, pseudocount {pseudocount}, "
        f"{sizes[0]:,} x {sizes[1]:,}, 100 {'Zipf' if zipf else 'uniform'} words",
        best_times(contenders, rounds=3, seconds=0.5),
        lambda found: float(abs(torch.as_tensor(found[:FEW]).cpu().numpy() / exact - 1).max()),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rehearse", action="store_true")
    rehearse = parser.parse_args().rehearse
    warnings.filterwarnings("ignore", "Sparse")
    for measure, top, pseudocount, zipf in CASES:
        try:
            contest(measure, top, pseudocount, zipf, rehearse)
        except Exception:  # noqa: PERF203
            traceback.print_exc()


if __name__ == "__main__":
    main()

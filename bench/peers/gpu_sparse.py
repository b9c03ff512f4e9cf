"""Sparse rows on a GPU, beside the CPU back end and cuSPARSE through PyTorch.

Only `hellinger` is a sparse product, so it alone has that peer.
"""

from functools import partial
from typing import Any

import numpy as np
import torch

import kullback as kb
from card import ON_CPU, Call, Card, relative_to
from documents import documents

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


def sparse(card: Card, measure: str, top: bool, pseudocount: float, zipf: bool) -> None:
    sizes, bins = ((4, 12), 500) if card.rehearse else ((2000, 20_000), 50_000)
    p, q = (documents(size, bins, 100, zipf).astype(np.float32) for size in sizes)
    resident = [
        torch.sparse_csr_tensor(each.indptr, each.indices, each.data, each.shape).to(card.device)
        for each in (p, q)
    ]

    def ours(device: str, p: Any, q: Any) -> Any:
        options: dict[str, Any] = {"measure": measure, "pseudocount": pseudocount, "device": device}
        return kb.nearest(p, q, **options).values if top else kb.pairwise(p, q, **options)

    contenders: dict[str, Call] = {
        "kullback": partial(ours, "cuda", *resident),
        "from the host": partial(ours, "cuda", p, q),
        ON_CPU: partial(ours, "cpu", p, q),
    }
    if measure == "hellinger":
        contenders["torch, cuSPARSE"] = partial(hellinger_by_product, *resident)
    card.run(
        f"sparse {'top 10' if top else 'all pairs'}, {measure}, pseudocount {pseudocount}, "
        f"{sizes[0]:,} x {sizes[1]:,}, 100 {'Zipf' if zipf else 'uniform'} words",
        contenders,
        relative_to(ours("reference", p[:2], q)),
    )

"""`significance` on a GPU, beside the CPU back end and PyTorch.

PyTorch computes only the plain G-test's p-value, which is not calibrated on small counts. The error
is the largest difference from the p-values of the CPU back end.
"""

from functools import partial
from typing import Any

import numpy as np
import torch

import kullback as kb
from card import FEW, ON_CPU, RANDOM, Call, Card, host, normalised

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


def significance(card: Card, title: str, weights: Any, n: int, m: int) -> None:
    shape = 4 if card.rehearse else 1_000_000, len(weights)
    p, q = (RANDOM.poisson(size * normalised(weights), shape).astype(float) for size in (n, m))
    resident = card.resident(p, q)

    def p_values(device: str, p: Any, q: Any) -> Any:
        return kb.significance(p, q, device=device).p_value

    contenders: dict[str, Call] = {
        "kullback": partial(p_values, "cuda", *resident),
        "from the host": partial(p_values, "cuda", p, q),
        ON_CPU: partial(p_values, "cpu", p, q),
        "torch, plain G": partial(g_test, *resident),
    }
    exact = p_values("cpu", p[:FEW], q[:FEW])
    card.run(
        f"significance, {shape[0]:,} pairs, {title}",
        contenders,
        lambda found: float(abs(host(found[:FEW]) - exact).max()),
    )

"""Dense rows on a GPU, against eager PyTorch, torch.compile and JAX."""

from functools import partial
from typing import Any

import torch

import kullback as kb
from card import FEW, Call, Card, host, normalised, relative_to


def kl(xp: Any, p: Any, q: Any) -> Any:
    p, q = normalised(p), normalised(q)
    return (p * xp.log(p / q)).sum(-1)


def js(xp: Any, p: Any, q: Any) -> Any:
    p, q = normalised(p), normalised(q)
    mean = (p + q) / 2
    return (p * xp.log(p / mean) + q * xp.log(q / mean)).sum(-1) / 2


def all_kl(xp: Any, p: Any, q: Any) -> Any:
    p = normalised(p)
    return (p * xp.log(p)).sum(-1)[:, None] - p @ xp.log(normalised(q)).T


def all_js(xp: Any, p: Any, q: Any) -> Any:
    p, q = normalised(p), normalised(q)
    mean = (p[:, None] + q) / 2
    own = (p * xp.log(p)).sum(-1)[:, None] + (q * xp.log(q)).sum(-1)
    return own / 2 - (mean * xp.log(mean)).sum(-1)


def made_rows(card: Card, count: int, bins: int, dtype: torch.dtype = torch.float32) -> Any:
    return torch.rand((card.size(count), card.size(bins)), dtype=dtype, device=card.device) + 0.01


def rowwise(card: Card, measure: str, bins: int, share: float) -> None:
    """`share` is the target, as a part of the rate of a copy that moves as many bytes."""
    p, q = (made_rows(card, 2**28 // bins, bins) for _ in range(2))
    exact = kb.divergence(host(p[:FEW]), host(q[:FEW]), measure, device="reference")
    ours: Call = partial(kb.divergence, p, q, measure, device="cuda")
    title = f"row-wise {measure}, {len(p)} x {p.shape[1]}, float32"
    copy = torch.empty_like(p)
    contenders = {"kullback": ours, **card.peers(kl if measure == "kl" else js, p, q)}
    error = relative_to(exact)
    card.run(
        title,
        {**contenders, "a copy": partial(copy.copy_, p)},
        lambda found: 0 if found is copy else error(found),
        {("a copy",): share},
    )


def pairwise(card: Card, measure: str, dtype: torch.dtype, lead: float) -> None:
    p, q = (made_rows(card, 16_384, 256, dtype) for _ in range(2))
    exact = kb.pairwise(host(p[:FEW]), host(q[:FEW]), measure, device="reference")
    ours = partial(kb.pairwise, p, q, measure, device="cuda")
    is_product = measure == "kl"
    card.run(
        f"all-pairs {measure}, {len(p)} x {len(q)} x {p.shape[1]}, {dtype}",
        {"kullback": ours, **card.peers(all_kl if is_product else all_js, p, q, eager=is_product)},
        relative_to(exact),
        {("torch" if is_product else "torch.compile",): lead},
    )


def nearest(card: Card, measure: str, lead: float) -> None:
    queries, database = made_rows(card, 10_000, 128), made_rows(card, 1_000_000, 128)
    exact = kb.nearest(host(queries[:1]), host(database), 10, measure, device="reference")[0]
    peer = "torch" if measure == "kl" else "torch.compile"
    matrix = partial(all_kl, torch) if measure == "kl" else card.compiled(partial(all_js, torch))

    def in_blocks() -> Any:
        blocks = queries.split(500)
        return torch.cat([matrix(each, database).topk(10, largest=False)[0] for each in blocks])

    def ours() -> Any:
        return kb.nearest(queries, database, 10, measure, device="cuda")[0]

    title = f"top 10 {measure}, {len(queries)} x {len(database)} x {queries.shape[1]}"
    card.run(title, {"kullback": ours, peer: in_blocks}, relative_to(exact), {(peer,): lead})

"""The distillation loss on a GPU, against torch.compile and, where it is installed, Liger."""

import timeit
from functools import partial
from importlib.util import find_spec
from typing import Any

import torch

import kullback as kb
from card import Card, Targets
from logits import Loss, error_of, made_logits, ours, textbook, with_gradient


def textbook_js(teacher: Any, student: Any) -> Any:
    log_p, log_q = teacher.float().log_softmax(-1), student.float().log_softmax(-1)
    p, q = log_p.exp(), log_q.exp()
    log_mean = ((p + q) / 2).log()
    return (p * (log_p - log_mean) + q * (log_q - log_mean)).sum(-1) / 2


def liger(measure: str) -> Loss:
    """It takes log-probabilities, the student's first, and gives their batch's mean."""
    from liger_kernel.transformers import LigerJSD, LigerKLDIVLoss

    loss = LigerKLDIVLoss(log_target=True) if measure == "kl" else LigerJSD()
    return lambda teacher, student: (
        len(teacher)
        * loss(*(each.log_softmax(-1, dtype=torch.float32) for each in (student, teacher)))
    )


def loss(
    card: Card,
    measure: str,
    bins: int,
    dtype: Any,
    gradient: bool = True,
    targets: Targets | None = None,
) -> None:
    """The errors are those of logits.py."""
    logits = made_logits(*((3, 2100) if card.rehearse else (8192, bins)), dtype, card.device)
    losses: dict[str, Loss] = {
        "kullback": partial(ours, measure=measure, check=False, device="cuda"),
        "kullback, checked": partial(ours, measure=measure, device="cuda"),
        "exact": partial(ours, measure=measure, device="reference"),
        "torch.compile": card.compiled(textbook if measure == "kl" else textbook_js),
    }
    if gradient and not card.rehearse and find_spec("liger_kernel"):
        losses["liger"] = liger(measure)
    calls = {name: with_gradient(each) if gradient else each for name, each in losses.items()}
    error = error_of(calls.pop("exact"), *logits)
    title = f"{measure} of {len(logits[0])} x {logits[0].shape[1]} logits, {dtype}"
    title += ", with its gradient" if gradient else ""
    card.run(title, {name: partial(call, *logits) for name, call in calls.items()}, error, targets)


def overhead(card: Card) -> None:
    p, q = made_logits(2, 8, torch.bfloat16, card.device)
    count = 2 if card.rehearse else 200
    call = partial(kb.divergence, p, q, logits=True, check=False, device="cuda")
    seconds = min(timeit.repeat(call, number=count, repeat=5)) / count
    print(f"an unchecked call on small tensors, with its launch: {seconds * 1e6:.1f} us")

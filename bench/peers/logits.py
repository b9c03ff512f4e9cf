"""KL between logits, with and without its gradient, against PyTorch on the CPU.

    taskset -c 0 python bench/peers/logits.py [--types]

The error is the largest relative one on rows that are 1e-2 apart, of the results or, with a
gradient, of the gradient over its largest entry. `--types` times rows of each stored type instead.
"""

import argparse
from collections.abc import Callable
from functools import partial
from typing import Any

import torch

import kullback as kb
from contest import best_times, report

Loss = Callable[[Any, Any], Any]
CHECKED = 2


def textbook(teacher: Any, student: Any) -> Any:
    log_p, log_q = teacher.float().log_softmax(-1), student.float().log_softmax(-1)
    return (log_p.exp() * (log_p - log_q)).sum(-1)


def by_normalisers(teacher: Any, student: Any) -> Any:
    """The same, in the form that compiles to the fewest passes."""
    p, q = teacher.float(), student.float()
    return (p.softmax(-1) * (p - q)).sum(-1) - p.logsumexp(-1) + q.logsumexp(-1)


def ours(teacher: Any, student: Any, **options: Any) -> Any:
    return kb.divergence(teacher, student, logits=True, **options)


def with_gradient(loss: Loss) -> Loss:
    def call(teacher: Any, student: Any) -> Any:
        student = student.detach().requires_grad_()
        return torch.autograd.grad(loss(teacher, student).sum(), student)[0]

    return call


def made_logits(rows: int, bins: int, dtype: Any, device: str = "cpu") -> tuple[Any, Any]:
    teacher = torch.randn(rows, bins, dtype=dtype, device=device).mul_(3)
    student = torch.randn_like(teacher).add_(teacher)
    student[:CHECKED] = teacher[:CHECKED] + 0.01 * torch.randn_like(teacher[:CHECKED])
    return teacher, student


def error_of(call: Loss, teacher: Any, student: Any) -> Callable[[Any], float]:
    """`call` gives the exact answer for float64 rows on the CPU."""
    exact = call(*(each[:CHECKED].cpu().double() for each in (teacher, student)))
    scale = exact.abs().amax(-1, keepdim=True) if exact.ndim == 2 else exact
    return lambda found: float(((found[:CHECKED].cpu() - exact) / scale).abs().max())


def print_times(rows: int, bins: int, dtype: Any, gradient: bool) -> None:
    torch.compiler.reset()
    compiled = partial(torch.compile, dynamic=False, fullgraph=True)
    losses: dict[str, Loss] = {
        "kullback": ours,
        "torch": textbook,
        "torch.compile": compiled(textbook),
        "rewritten": compiled(by_normalisers),
        "exact": partial(ours, device="reference"),
    }
    calls = {name: with_gradient(each) if gradient else each for name, each in losses.items()}
    logits = made_logits(rows, bins, dtype)
    error = error_of(calls.pop("exact"), *logits)
    for call in calls.values():
        call(*logits)
    timed = best_times({name: partial(call, *logits) for name, call in calls.items()}, 7, 2)
    kind = str(dtype).removeprefix("torch.")
    report(f"kl {kind} {rows}x{bins}{' with its gradient' if gradient else ''}", timed, error)


def print_types(rows: int, bins: int) -> None:
    counts = torch.randint(1, 100, (2, rows, bins))
    names = "float32", "bfloat16", "float16", "float64", "uint8", "int32", "int64"
    calls = {name: partial(kb.divergence, *counts.to(getattr(torch, name))) for name in names}
    timed = best_times({"kullback": calls.pop("float32"), **calls}, 7, 0.3)
    exact = kb.divergence(*counts[:, :CHECKED], device="reference")
    job = f"kl {rows}x{bins}, float32 first"
    report(job, timed, lambda found: float((found[:CHECKED] / exact - 1).abs().max()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--types", action="store_true")
    if parser.parse_args().types:
        for shape in (1 << 20, 16), (65_536, 256), (256, 65_536):
            print_types(*shape)
        return
    for gradient in False, True:
        for dtype in torch.bfloat16, torch.float32:
            for shape in (512, 50_257), (256, 128_256):
                print_times(*shape, dtype, gradient)


if __name__ == "__main__":
    main()

"""The distillation loss on a GPU, against torch.compile and, where it is installed, Liger.

    python bench/peers/gpu_logits.py [--rehearse]

Each call is followed by a wait for the card. The errors are those of logits.py. `--rehearse` checks
this script without a card: tiny sizes, peers on the CPU, nothing compiled. Its times mean nothing.
"""

import argparse
import time
import timeit
import traceback
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from typing import Any

import torch

import kullback as kb
from contest import best_times, report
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


class Contest:
    def __init__(self, rehearse: bool) -> None:
        self.rehearse = rehearse
        self.device = "cpu" if rehearse else "cuda"

    def finished(self, call: Loss, *logits: Any) -> Any:
        result = call(*logits)
        if not self.rehearse:
            torch.cuda.synchronize()
        return result

    def loss(
        self, measure: str, rows: int, bins: int, dtype: Any, gradient: bool, peers: bool
    ) -> None:
        logits = made_logits(*((3, 2100) if self.rehearse else (rows, bins)), dtype, self.device)
        losses: dict[str, Loss] = {
            "kullback": partial(ours, measure=measure, check=False, device="cuda"),
            "kullback, checked": partial(ours, measure=measure, device="cuda"),
            "exact": partial(ours, measure=measure, device="reference"),
        }
        if peers:
            torch.compiler.reset()
            formula = textbook if measure == "kl" else textbook_js
            compiled = torch.compile(formula, dynamic=False, fullgraph=True, disable=self.rehearse)
            losses["torch.compile"] = compiled
        if peers and gradient and not self.rehearse and find_spec("liger_kernel"):
            losses["liger"] = liger(measure)
        calls = {name: with_gradient(each) if gradient else each for name, each in losses.items()}
        error = error_of(calls.pop("exact"), *logits)
        waited = {name: partial(self.finished, call, *logits) for name, call in calls.items()}
        for call in waited.values():
            call()
        timed = best_times(waited, 5, 0.3, time.perf_counter)
        job = f"{measure} {dtype} {rows}x{bins}{' with its gradient' if gradient else ''}"
        moved = logits[0].nbytes * (5 if gradient else 2) / timed["kullback"][0]
        report(f"{job}: {moved / 1e9:,.0f} GB/s of the least traffic", timed, error)

    def overhead(self) -> None:
        p, q = made_logits(2, 8, torch.bfloat16, self.device)
        count = 2 if self.rehearse else 200
        call = partial(kb.divergence, p, q, logits=True, check=False, device="cuda")
        seconds = min(timeit.repeat(call, number=count, repeat=5)) / count
        print(f"an unchecked call on small tensors, with its launch: {seconds * 1e6:.1f} us")


def fails(job: Callable[[], None]) -> bool:
    """One job's failure does not cost the figures of the others."""
    try:
        job()
    except Exception:
        traceback.print_exc()
        return True
    return False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rehearse", action="store_true")
    contest = Contest(parser.parse_args().rehearse)
    jobs: list[Callable[[], None]] = [
        partial(contest.loss, "kl", 8192, 128_256, torch.bfloat16, gradient=True, peers=True),
        contest.overhead,
        partial(contest.loss, "kl", 8192, 128_256, torch.bfloat16, gradient=False, peers=False),
        partial(contest.loss, "kl", 8192, 50_257, torch.float32, gradient=False, peers=False),
        partial(contest.loss, "kl", 8192, 50_257, torch.bfloat16, gradient=True, peers=True),
        partial(contest.loss, "js", 8192, 128_256, torch.bfloat16, gradient=True, peers=True),
    ]
    raise SystemExit(sum(map(fails, jobs)))


if __name__ == "__main__":
    main()

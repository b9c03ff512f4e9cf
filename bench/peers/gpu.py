"""Times jobs on a GPU beside their peers, with the data resident on the card.

    python bench/peers/gpu.py targets|others [NUMBER ...] [--at-once N] [--rehearse]

`targets` are the jobs that have a goal on an H100, those that matter most first. Numbers choose
among the jobs, from 0. Compiling the peers takes far longer than timing them, so N jobs prepare at
once, each in a process; the default suits a card of 80 GB. Each call is followed by a wait for the
card. Unless a job says otherwise, the error is the largest relative one on a few results, against
the reference. `--rehearse` checks the scripts without a card: tiny sizes, peers on the CPU, nothing
compiled. Its times mean nothing.
"""

import argparse
import multiprocessing
import warnings
from typing import Any

from card import Card  # isort: skip  # It sets JAX up.

import torch

import gpu_drift
import gpu_sparse
from formula_models import MODELS
from gpu_logits import loss, overhead
from gpu_models import fits, formula_sweep, sweep
from gpu_rows import nearest, pairwise, rowwise

Job = tuple[Any, ...]
"""A function of the card, and its other arguments."""

JOBS: dict[str, list[Job]] = {
    "targets": [
        (sweep, "negative_binomial", 5),
        (fits,),
        (loss, "kl", 128_256, torch.bfloat16, True, {("liger",): 2, ("torch.compile",): 1.3}),
        (rowwise, "kl", 256, 0.85),
        (pairwise, "kl", torch.float32, 2),
        (nearest, "kl", 3),
        (formula_sweep, MODELS[0], 2),
        (sweep, "normal_mixture", 2),
        (rowwise, "js", 256, 0.7),
        (pairwise, "js", torch.float32, 2),
        (pairwise, "kl", torch.float64, 0.9),
        (nearest, "js", 20),
    ],
    "others": [
        (overhead,),
        (gpu_drift.significance, *gpu_drift.CASES[0]),
        (gpu_sparse.sparse, *gpu_sparse.CASES[0]),
        *((rowwise, "kl", bins, 0.85) for bins in (17, 50_257, 16, 131_072)),
        (rowwise, "js", 1001, 0.7),
        *((formula_sweep, make, 2) for make in MODELS[1:]),
        (loss, "kl", 128_256, torch.bfloat16, False),
        (loss, "kl", 50_257, torch.float32, False),
        (loss, "kl", 50_257, torch.bfloat16),
        (loss, "js", 128_256, torch.bfloat16),
        *((gpu_drift.significance, *case) for case in gpu_drift.CASES[1:]),
        *((gpu_sparse.sparse, *case) for case in gpu_sparse.CASES[1:]),
    ],
}


def run_job(kind: str, number: int, rehearse: bool) -> None:
    warnings.filterwarnings("ignore", "Sparse|.*Profiler clears")
    job, *arguments = JOBS[kind][number]
    job(Card(rehearse), *arguments)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=JOBS)
    parser.add_argument("numbers", nargs="*", type=int)
    parser.add_argument("--at-once", type=int, default=6)
    parser.add_argument("--rehearse", action="store_true")
    given = parser.parse_args()
    # In a forked child the CPU back end would keep to one thread.
    process = multiprocessing.get_context("spawn").Process
    jobs = [
        process(target=run_job, args=(given.kind, number, given.rehearse))
        for number in given.numbers or range(len(JOBS[given.kind]))
    ]
    for first in range(0, len(jobs), given.at_once):
        for job in jobs[first : first + given.at_once]:
            job.start()
        for job in jobs[first : first + given.at_once]:
            job.join()
    raise SystemExit(sum(job.exitcode != 0 for job in jobs))


if __name__ == "__main__":
    main()

"""Where a task runs on a Dask worker."""

from __future__ import annotations

import functools
import re
import sys

from kullback._catalogue import devices
from kullback._options import Target


@functools.cache
def _visible_gpus() -> list[str]:
    return [each.name for each in devices() if each.available and each.name.startswith("cuda:")]


def _worker_number() -> int | None:
    """Which of the GPUs that it sees is this worker's own, if it is a worker and that is known."""
    if (distributed := sys.modules.get("distributed")) is None:
        return None
    try:
        worker = distributed.get_worker()
    except ValueError:
        return None
    # Dask-CUDA shows each worker every GPU, in an order that begins with its own.
    if any(type(each).__module__.startswith("dask_cuda.") for each in worker.plugins.values()):
        return 0
    # `LocalCluster` and `dask worker --name --nworkers` number their processes.
    number = re.search(r"(?:^|-)(\d+)$", str(worker.name))
    return None if number is None else int(number[1])


def task_target(asked: Target, on_gpu: bool = False) -> Target:
    """One thread, since Dask runs a task on each of a worker's threads, and the worker's own GPU.

    Data that is `on_gpu` already stays on its device.
    """
    device = str(asked.device)
    if device in ("auto", "cuda"):
        if on_gpu:
            device = "auto"
        elif (number := _worker_number()) is not None and len(gpus := _visible_gpus()) > 1:
            device = gpus[number % len(gpus)]
    return Target(device, 1 if asked.threads is None else asked.threads)

"""Sweeps and batches of fits, shared among the workers of a `distributed` client."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import cycle, pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from kullback._data import DataSets
from kullback._grid import Axes, grid_shape, make_grid
from kullback._model_jobs import FitJob, SweepJob
from kullback._options import Target
from kullback._workers import task_target

if TYPE_CHECKING:
    from kullback._core import Fields

# Enough that a slow or lost worker delays little, and few enough that scheduling costs little.
_PARTS_PER_THREAD = 2
_MOST_VALUES_IN_A_PART = 1 << 22


def _cuts(client: Any, size: int) -> list[tuple[int, int]]:
    threads = max(sum(client.nthreads().values()), 1)
    parts = max(threads * _PARTS_PER_THREAD, math.ceil(size / _MOST_VALUES_IN_A_PART))
    parts = max(min(parts, size), 1)
    return list(pairwise(size * part // parts for part in range(parts + 1)))


def _given(value: Any) -> Any:
    return value


def _run(client: Any, shared: Any, tasks: Sequence[Callable[[Any], Fields]]) -> list[Fields]:
    """Call each task with `shared`, which is sent once."""
    # Unlike scattered data, a task's result can be made again when its worker dies.
    held = client.submit(partial(_given, shared), pure=False)
    # Left to itself, the scheduler queues them all on the worker that has `held`.
    slots = [[worker] for worker, threads in client.nthreads().items() for _ in range(threads)]
    futures = [
        client.submit(task, held, pure=False, workers=slot or None, allow_other_workers=bool(slot))
        for task, slot in zip(tasks, cycle(slots or [[]]))
    ]
    try:
        return [future.result() for future in futures]
    finally:
        client.cancel([held, *futures])


def _joined(parts: Sequence[Any], sizes: Sequence[int]) -> Any:
    """One field of a batch, from that field of its parts."""
    if isinstance(parts[0], dict):
        names = dict.fromkeys(name for part in parts for name in part)
        sized = list(zip(parts, sizes, strict=True))
        return {
            name: _joined([p[name] if name in p else np.full(n, np.nan) for p, n in sized], sizes)
            for name in names
        }
    if isinstance(parts[0], str):
        return ", ".join(sorted(set(parts)))
    return np.concatenate(parts) if isinstance(parts[0], np.ndarray) else parts[0]


def _run_job(job: SweepJob | FitJob, data: DataSets, target: Target, argument: Any) -> Fields:
    return job.run(data, argument, task_target(target))


def _split_data(
    client: Any, job: SweepJob | FitJob, data: DataSets, argument: Any, target: Target
) -> Fields:
    if data.size is None:
        return _run(client, argument, [partial(_run_job, job, data, target)])[0]
    cuts = _cuts(client, data.size)
    tasks = [partial(_run_job, job, data.slice(*cut), target) for cut in cuts]
    found: Fields = _joined(_run(client, argument, tasks), [end - first for first, end in cuts])
    return found


def fit(client: Any, job: FitJob, data: DataSets, family: str, target: Target) -> Fields:
    return _split_data(client, job, data, family, target)


def _sweep_part(
    job: SweepJob, cut_axes: list[int], cut: tuple[int, int], target: Target, shared: Any
) -> Fields:
    data, axes = shared
    grid = make_grid(axes, job.paired)
    names = list(axes)
    own = axes | {names[axis]: grid.values(axis, *cut) for axis in cut_axes}
    found = _run_job(job, data, target, own)
    listed = {
        name: grid.values(axis, 0, grid.sizes()[axis])
        if isinstance(values, str)
        else values.ravel()
        for axis, (name, values) in enumerate(own.items())
    }
    # Whole candidates of a list, since a formula may be no density at other combinations.
    rows = {name: [values.argmin(), values.argmax()] for name, values in listed.items()}
    every = [row for pair in rows.values() for row in pair]
    found["ends"] = {
        name: values.take(every if job.paired else rows[name], mode="clip")
        for name, values in listed.items()
    }
    return found


def _on_edge(job: SweepJob, data: DataSets, best: dict[str, float], parts: list[Fields]) -> bool:
    """Ask the engine, on a small grid that has the same extent and the same best."""
    ends = {name: [end for part in parts for end in part["ends"][name]] for name in best}
    axes: Axes = {
        name: np.array([best[name], *own])
        if job.paired
        else np.unique([min(own), best[name], max(own)])
        for name, own in ends.items()
    }
    return bool(job._replace(keep=False, top=0).run(data, axes, Target("cpu", None))["on_edge"])


def sweep(client: Any, job: SweepJob, data: DataSets, axes: Axes, target: Target) -> Fields:
    grid = make_grid(axes, job.paired)
    if data.is_batch or grid.count <= 1:
        return _split_data(client, job, data, axes, target)

    sizes = grid.sizes()
    longest = sizes.index(max(sizes))
    cut_axes = [at for at, size in enumerate(sizes) if size > 1] if job.paired else [longest]
    # The candidates as a box, cut along its middle axis.
    outer = 1 if job.paired else math.prod(sizes[:longest])
    inner = 1 if job.paired else math.prod(sizes[longest + 1 :])
    cuts = _cuts(client, sizes[longest])
    tasks = [partial(_sweep_part, job, cut_axes, cut, target) for cut in cuts]
    try:
        parts = _run(client, (data, axes), tasks)
    except ValueError:
        # A part numbers its own candidates. With no data, the engine only checks the whole grid.
        job._replace(keep=False).run(DataSets([], 0), axes, Target("cpu", None))
        raise

    def in_whole(index: Any, first: int, end: int) -> Any:
        row, rest = divmod(index, (end - first) * inner)
        return (row * sizes[longest] + first) * inner + rest

    for part, cut in zip(parts, cuts, strict=True):
        part["best_index"] = in_whole(part["best_index"], *cut)
        if job.top:
            part["top"]["indices"] = in_whole(part["top"]["indices"], *cut)
    found = dict(min(parts, key=lambda part: (part["divergence"], part["best_index"])))
    found["on_edge"] = _on_edge(job, data, found["best"], parts)
    found["candidates"] = grid.count
    found["device"] = _joined([part["device"] for part in parts], ())
    del found["ends"]
    if job.top:
        offered = _joined([part["top"] for part in parts], [0] * len(parts))
        order = np.lexsort((offered["indices"], offered["divergences"]))[: job.top]
        found["top"] = {name: values[order] for name, values in offered.items()}
    if job.keep:
        tables = [part["divergences"].reshape(outer, -1) for part in parts]
        found["divergences"] = np.hstack(tables).reshape(grid_shape(axes, grid, job.paired))
    return found

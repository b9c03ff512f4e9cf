"""Row-by-row calls in which a side is sparse."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kullback import _core
from kullback._histograms import Histograms, Workspace
from kullback._libraries import NUMPY
from kullback._options import Scoring, Target
from kullback._places import restated
from kullback._sparse_rows import host_array


def _on_host(argument: Histograms) -> Histograms:
    if argument.is_sparse:
        return replace(argument, values=argument.values.on_host(), library=NUMPY)
    values = np.moveaxis(host_array(argument.values), argument.axis, -1)
    return replace(argument, values=values, library=NUMPY, axis=-1)


def _are_histograms(argument: Histograms, pseudocount: float) -> Any:
    values = argument.values
    if argument.is_sparse:
        rows, count = values.row_of_entries(argument.name), len(values.starts) - 1
        data = values.data[: len(rows)]
        is_bad = np.bincount(rows[~((data >= 0) & (data < np.inf))], minlength=count) > 0
        is_filled = np.bincount(rows[data > 0], minlength=count) > 0
    else:
        is_bad = ~((values >= 0) & (values < np.inf)).all(-1)
        is_filled = (values > 0).any(-1)
    return ~is_bad & (is_filled | (pseudocount > 0))


def _chosen(argument: Histograms, wanted: NDArray[np.bool_]) -> Histograms:
    if argument.row_shape != wanted.shape:
        return argument
    if argument.is_sparse:
        return replace(argument, values=argument.values.chosen(wanted, argument.name))
    return replace(argument, values=argument.values[wanted])


def _compare(
    arguments: list[Histograms], space: Workspace, result: Any, score: Scoring, target: Target
) -> None:
    p, q, *_ = *map(space.input, arguments), None
    _core.sparse_rowwise(p, q, space.output(result), score, target.placement(space.library.stream))


def rowwise(
    arguments: list[Histograms],
    mask: Histograms | None,
    shape: tuple[int, ...],
    space: Workspace,
    score: Scoring,
    check: bool,
    target: Target,
) -> Any:
    """The results, as an array of the workspace's library."""
    rows = None
    try:
        if mask is None and check:
            result = space.library.empty(shape, space.dtype)
            _compare(arguments, space, result, score, target)
            return result

        # Rows that are masked, or bad and to give NaN, are taken out first.
        parts = [_on_host(each) for each in arguments]
        wanted = np.ones(shape or 1, bool)
        if mask is not None:
            wanted &= host_array(mask.values) != 0
        result = np.where(wanted, np.nan, 0).astype(space.dtype)
        for each in () if check else parts:
            wanted &= _are_histograms(each, score.pseudocount)
        if len(rows := np.flatnonzero(wanted)):
            parts, found = [_chosen(each, wanted) for each in parts], result[rows]
            _compare(parts, Workspace(parts, space.dtype), found, score, target)
            result[rows] = found
        return space.library.upload(result.reshape(shape))
    except ValueError as error:
        if rows is not None and vars(error).get("row", -1) >= 0:
            vars(error)["row"] = rows[vars(error)["row"]]
        raise restated(error, {each.name: each for each in arguments}, shape) from None

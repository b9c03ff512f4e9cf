"""Words an engine's error with its place as the caller knows it."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import zip_longest
from typing import Any

import numpy as np

from kullback._histograms import Histograms
from kullback._matching import bin_keys


def _row_name(argument: Histograms, index: tuple[int, ...]) -> str:
    if argument.rows is not None:
        return repr(argument.rows[index[0] : index[0] + 1].tolist()[0])
    shifted = tuple(at + start for at, start in zip_longest(index, argument.origin, fillvalue=0))
    return str(shifted if len(shifted) > 1 else sum(shifted))


def _own_index(argument: Histograms, flat: int, shape: tuple[int, ...]) -> tuple[int, ...]:
    """The row of an argument that a flat index of the broadcast result was computed from."""
    own = argument.row_shape
    index = np.unravel_index(flat, shape)[len(shape) - len(own) :] if own and all(shape) else ()
    return tuple(min(int(at), size - 1) for at, size in zip_longest(index, own, fillvalue=0))


def restated(
    error: Any, arguments: Mapping[str, Histograms], shape: tuple[int, ...] | None = None
) -> Any:
    """Name a fault's row and bin by label, N-dimensional index or index in a whole Dask array.

    `arguments` go by the engine's names. A row-wise call also gives the shape of its result.
    """
    if (argument := arguments.get(getattr(error, "argument", ""))) is None:
        return error
    index = (error.row,) if shape is None else _own_index(argument, error.row, shape)
    place = f"row {_row_name(argument, index)}"
    if error.bin >= 0:
        label = error.bin if argument.bins is None else bin_keys(argument.bins)[error.bin]
        place += f", bin {label!r}"
    return ValueError(f"{argument.name} has {error.problem} at {place}: {error.rule}")

"""Restates the place in an engine's error as the caller knows it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from itertools import zip_longest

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
    error: ValueError, arguments: Mapping[str, Histograms], shape: tuple[int, ...] | None = None
) -> ValueError:
    """Name the row and bin by label, N-dimensional index or index in the whole of a Dask array.

    `arguments` go by the engine's names. A row-wise call also gives the shape of its result.
    """
    message = str(error.args[0])
    named = re.search(rf"\b({'|'.join(arguments)})\b", message)
    row = re.search(r"(?<=\brow )\d+", message)
    if named is None or row is None:
        return ValueError(message)
    argument = arguments[named[0]]
    if shape is None:
        index: tuple[int, ...] = (int(row[0]),)
    else:
        _, first, step = error.args
        index = _own_index(argument, first + int(row[0]) * step, shape)

    def rename(found: re.Match[str]) -> str:
        if found["row"]:
            return f"row {_row_name(argument, index)}"
        if found["bin"] and argument.bins is not None:
            return f"bin {bin_keys(argument.bins)[int(found['bin'])]!r}"
        return found[0] if found["bin"] else argument.name

    places = rf"\brow (?P<row>\d+)|\bbin (?P<bin>\d+)|\b{named[0]}\b"
    return ValueError(re.sub(places, rename, message))

"""An argument that holds histograms, with the labels of its rows and bins."""

from __future__ import annotations

import math
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kullback import _core, _libraries, _sparse_rows, _tallies, _traced
from kullback._data import Bins, Counts, Density
from kullback._frames import Frame, frame_of, is_row_numbers, only_reading
from kullback._host_arrays import is_instance, is_pandas, real_array
from kullback._labels import positions_of, warn
from kullback._libraries import NUMPY, Library
from kullback._options import integer


@dataclass
class Histograms:
    name: str
    values: Any
    library: Library = NUMPY
    axis: int = -1
    """The axis of bins, counted from the end."""
    rows: Any = None
    """A pandas index, or None."""
    bins: Any = None
    """A pandas index, `Counts`, `Bins`, a list of labels, or None."""
    origin: Sequence[int] = ()
    """For a chunk of a larger array: where it starts along each axis but the bins."""
    lazy: bool = False
    names: list[Any] | None = None
    """The rows' labels in a table that has no index. Results do not carry them."""
    title: Any = None
    """The name of a Series."""
    reading: str | None = None
    """How a table was read."""

    @property
    def is_sparse(self) -> bool:
        return type(self.values) is _sparse_rows.SparseRows

    @property
    def bin_count(self) -> int:
        return int(self.values.shape[self.axis])

    @property
    def row_shape(self) -> tuple[int, ...]:
        shape = list(self.values.shape)
        del shape[self.axis]
        return tuple(shape)


def _read_table(frame: Frame, name: str, as_given: bool) -> Histograms:
    """With `as_given`, and in a table that is only an array, every column is a bin."""
    if as_given or is_instance(frame.labels, "pandas", "RangeIndex") or frame.is_empty():
        values, bins = frame.select(list(range(len(frame.labels))), name)
        return Histograms(name, values, rows=frame.index, bins=bins)
    reading = only_reading(frame, name, for_models=False)
    if reading.amount is not None:
        values = real_array(frame.column(reading.amount).to_numpy(), name)
        labels = frame.outcomes(reading)
        made = Histograms(name, values, bins=labels, title=frame.labels[reading.amount])
        names = [frame.name_of(at) for at in (reading.value, reading.amount) if at is not None]
        _tallies.check_tally(values, labels or [], name, " ".join(names))
    else:
        values, bins = frame.select(reading.bins, name)
        made = Histograms(name, values, rows=frame.index, bins=bins)
        if reading.names is not None and reading.names >= 0:
            named = frame.column(reading.names)
            if frame.index is None:
                made.names = named.to_list()
            else:
                made.rows = sys.modules["pandas"].Index(named)
        _tallies.check_tally(values, bins, name)
    made.reading = reading.words
    if reading.leaves_out:
        warn(f"{name} is read as {reading.words}")
    return made


def _read_one(value: Any, name: str, as_given: bool) -> Histograms:
    if _sparse_rows.is_sparse(value):
        return Histograms(name, value)
    if isinstance(value, Counts | Bins):
        return Histograms(name, value.counts, rows=value.labels, bins=value)
    if isinstance(value, Density):
        raise ValueError(f"{name} is a Density, which only sweeps and fits take: pass Bins")
    if (frame := frame_of(value)) is not None:
        return _read_table(frame, name, as_given)
    if is_pandas(value):
        weights = real_array(value, name)
        if not as_given and not is_row_numbers(value.index):
            _tallies.check_tally(weights, value.index, name, value.name)
        return Histograms(name, weights, bins=value.index, title=value.name)
    if isinstance(value, Mapping):
        weights = real_array(value.values(), name)
        if weights.ndim != 1:
            raise ValueError(f"{name} must map each bin's label to one number")
        if not as_given and not isinstance(value, Counter):
            _tallies.check_tally(weights, list(value), name)
        return Histograms(name, weights, bins=list(value))
    if is_instance(value, "dask.array", "Array"):
        return Histograms(name, value, lazy=True)
    return Histograms(name, *_libraries.recognise(value, name))


def read(axis: int = -1, **arguments: Any) -> list[Histograms]:
    """Read a call's arguments. `axis` counts in their broadcast shape; a vector is all bins."""
    read_all = [_read_one(value, name, axis != -1) for name, value in arguments.items()]
    ndim = max(1, *(each.values.ndim for each in read_all))
    if not -ndim <= integer(axis, "axis") < ndim:
        raise ValueError(f"axis {axis} is out of range for arrays with {ndim} axes")
    from_end = int(axis) % ndim - ndim
    for each in read_all:
        if each.values.ndim == 0:
            raise ValueError(f"{each.name} must be a histogram or an array of them, not a scalar")
        if _sparse_rows.is_sparse(each.values) and (each.values.ndim == 1 or from_end >= -2):
            each.values, each.library = _sparse_rows.recognise(
                each.values, each.name, from_end == -2
            )
        if each.values.ndim == 1 or from_end == -1 or each.is_sparse:
            continue
        if each.values.ndim < -from_end:
            raise ValueError(f"{each.name} has shape {tuple(each.values.shape)}: no axis {axis}")
        if isinstance(each.bins, Counts | Bins):
            raise ValueError(f"{each.name} has its bins on the last axis, not on axis {axis}")
        each.axis = from_end
        each.rows, each.bins = each.bins, each.rows
        if isinstance(each.rows, list):
            each.rows, each.names = None, each.rows
    for each in read_all:
        if each.bin_count == 1 and math.prod(each.row_shape) > 1 and axis == -1:
            raise ValueError(_traced.one_bin_message(each.name, tuple(each.values.shape)))
    return read_all


def dense_where_needed(arguments: list[Histograms], logits: Sequence[bool]) -> list[Histograms]:
    """Sparse rows meet only a matrix or a vector of weights. Beside anything else they go dense."""
    if not any(each.is_sparse for each in arguments):
        return arguments
    sides = list(zip(arguments, logits, strict=False))
    for each, has_logits in sides:
        if each.is_sparse and has_logits:
            raise ValueError(
                f"{each.name} is sparse, so it cannot hold logits: what it leaves out is 0"
            )
    if not any(has_logits or each.values.ndim > 2 for each, has_logits in sides):
        return arguments
    return [as_dense(each) for each in arguments]


def as_dense(argument: Histograms) -> Histograms:
    if not argument.is_sparse:
        return argument
    values = argument.values.dense(argument.name, _libraries.precision([argument.values]))
    return replace(argument, values=values, library=NUMPY)


def result_shape(arguments: Sequence[Histograms]) -> tuple[int, ...]:
    p, q = arguments[0].row_shape, arguments[-1].row_shape
    try:
        return p if p == q else np.broadcast_shapes(p, q)
    except ValueError:
        raise ValueError(_traced.broadcast_message(p, q)) from None


def read_mask(mask: Any, arguments: Sequence[Histograms]) -> Histograms:
    """A Series follows the labels of the rows."""
    shape = result_shape(arguments)
    if is_instance(mask, "dask.array", "Array"):
        made = Histograms("mask", mask, lazy=True)
    else:
        made = Histograms("mask", *_libraries.recognise(mask, "mask"))
    _traced.check_mask(made.values, shape)
    rows = [each.rows for each in arguments if each.rows is not None and each.row_shape == shape]
    if rows and is_instance(mask, "pandas", "Series") and not mask.index.equals(rows[0]):
        made.values = made.values[positions_of(rows[0], mask.index, ("the result", "mask"))]
    return made


def check_pseudocount(pseudocount: float, *arguments: Histograms) -> None:
    for each in arguments if pseudocount else ():
        if not each.is_sparse:
            doubt = _tallies.check_pseudocount(each.values, pseudocount, each.name, each.axis)
        elif each.library.gpu is None:
            doubt = each.values.exported(each.library, NUMPY).check_pseudocount(
                pseudocount, each.name
            )
        else:
            continue
        if doubt:
            warn(doubt)


def require_matrices(call: str, *arguments: Histograms) -> None:
    for each in arguments:
        if each.values.ndim != 2:
            raise ValueError(
                f"{call}: {each.name} must have one histogram per row, "
                f"but its shape is {tuple(each.values.shape)}"
            )


def require_equal_bins(call: str, left: Histograms, right: Histograms) -> None:
    if left.bin_count != right.bin_count:
        raise ValueError(
            f"{call}: the shapes do not match: {left.name} has {left.bin_count} bins, "
            f"but {right.name} has {right.bin_count}"
        )


class Workspace:
    """The library, device and precision that a call's arguments share."""

    def __init__(self, arguments: Sequence[Histograms], dtype: str | None = None) -> None:
        self.is_sparse = any(each.is_sparse for each in arguments)
        foreign = [each for each in arguments if each.library is not NUMPY]
        self.library = foreign[0].library if foreign else NUMPY
        self.dtype = dtype or _libraries.precision([each.values for each in arguments])
        for each in foreign:
            if each.library.gpu != self.library.gpu:
                raise ValueError(
                    f"{foreign[0].name} is on {device_name(self.library)}, "
                    f"but {each.name} is on {device_name(each.library)}"
                )

    def input(self, argument: Histograms) -> Any:
        library = argument.library
        if argument.is_sparse:
            return argument.values.exported(library, self.library)
        if self.is_sparse:
            turned = (
                argument if argument.axis == -1 else replace(argument, values=argument.values.T)
            )
            return _core.AnyRows(self.in_place(turned))
        values = library.cast(argument.values, self.dtype)
        if library.gpu != self.library.gpu:
            library, values = self.library, self.library.upload(values)
        return library.export(values, self.library.stream)

    def in_place(self, argument: Histograms) -> Any:
        """For a call that reads every type."""
        library = argument.library
        values = library.readable(argument.values, self.dtype)
        if library.gpu != self.library.gpu:
            library, values = self.library, self.library.upload(values)
        return library.in_place(values, self.library.stream)

    def output(self, array: Any) -> Any:
        return self.library.export(array, self.library.stream)


def device_name(library: Library) -> str:
    return "the CPU" if library.gpu is None else f"cuda:{library.gpu}"

"""The operations on matched histograms as the engine runs them, whole or on one chunk."""

from __future__ import annotations

import math
import sys
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from kullback import _core, _histograms, _host_arrays, _libraries, _options, _sparse_rowwise
from kullback._histograms import Histograms, Workspace
from kullback._options import Scoring, Target
from kullback._places import restated


class Neighbours(NamedTuple):
    """For each query, the k least divergences in rising order, and the rows that have them.

    For a database with row labels, `indices` holds those labels.
    """

    values: Any
    indices: Any


def _with_readings(result: Any, arguments: list[Histograms]) -> Any:
    if readings := {each.name: each.reading for each in arguments if each.reading}:
        result.attrs["read"] = readings
    return result


def directly(
    given: tuple[Any, ...], mask: Any, score: Scoring, check: bool, target: Target
) -> tuple[Any] | None:
    """The short way for tensors, or CuPy's arrays, of one shape on one device.

    Anything else, a bad row included, gives None and is left to the general way.
    """
    p, q = given[0], given[-1]
    kind: type = type(p)
    library = _libraries.direct_library(kind)
    if library is None or type(given[-1]) is not kind or score.pseudocount:
        return None
    shape = p.shape
    rows = tuple(shape)[:-1]
    if q.shape != shape or not shape or shape[-1] < 2:
        return None
    if mask is not None and (type(mask) is not kind or mask.shape != rows):
        return None
    dtype = _libraries.result_type(p.dtype, q.dtype)
    try:
        result, out, left, right, flags, stream = library.prepare(rows, dtype, p, q, mask)
        right = right if len(given) == 2 else None
        _core.rowwise(out, left, right, flags, score, check, target.placement(stream))
    except (ValueError, BufferError):
        return None
    return (result,)


def rowwise(
    arguments: list[Histograms],
    mask: Histograms | None,
    score: Scoring,
    check: bool,
    target: Target,
) -> Any:
    """The entropy of one argument, or the divergence of two."""
    shape = _histograms.result_shape(arguments)
    arguments = _histograms.dense_where_needed(arguments, score.logits)
    dtype = _libraries.precision([each.values for each in arguments])
    space = Workspace(arguments if mask is None else [*arguments, mask], dtype)
    if space.is_sparse:
        result = _sparse_rowwise.rowwise(arguments, mask, shape, space, score, check, target)
    else:
        where = target.placement(space.library.stream)
        p, q, *_ = *map(space.in_place, arguments), None
        rows = None if mask is None else space.in_place(mask)
        result = space.library.empty(shape, dtype)
        try:
            axes = arguments[0].axis, arguments[-1].axis
            _core.rowwise(space.output(result), p, q, rows, score, check, where, *axes)
        except ValueError as error:
            raise restated(error, {each.name: each for each in arguments}, shape) from None

    for each in arguments:
        if each.rows is not None and shape == each.row_shape and isinstance(result, np.ndarray):
            name = "entropy" if len(arguments) == 1 else score.measure
            series = sys.modules["pandas"].Series(result, each.rows, name=name, copy=False)
            return _with_readings(series, arguments)
    return space.library.finish(result)


def _table(values: Any, rows: Any, columns: Any = None) -> Any:
    return sys.modules["pandas"].DataFrame(values, index=rows, columns=columns, copy=False)


def _writable(out: Any, shape: tuple[int, ...], space: Workspace) -> Any:
    """Check the caller's `out`, and export it to the engine."""
    array, library = _libraries.recognise(out, "out")
    on_host = isinstance(array, np.ndarray)
    if on_host and not (
        isinstance(out, np.ndarray) and array.flags.behaved and array.dtype == out.dtype
    ):
        raise ValueError("pairwise: out must be an aligned array that can be written in place")
    if isinstance(library, _libraries.DeviceJax):
        raise ValueError("pairwise: out must be an array that can be written, which JAX's cannot")
    found = (tuple(array.shape), _libraries.dtype_name(array), library.gpu)
    if found != (shape, space.dtype, space.library.gpu) or (on_host and not array.dtype.isnative):
        raise ValueError(
            f"pairwise: out must be {space.dtype} of shape {shape} on "
            f"{_histograms.device_name(space.library)}, but is {array.dtype} of shape {found[0]} "
            f"on {_histograms.device_name(library)}"
        )
    return library.export(array, space.library.stream, written=True)


def pairwise(arguments: list[Histograms], score: Scoring, target: Target, out: Any = None) -> Any:
    arguments = _histograms.dense_where_needed(arguments, score.logits)
    p, q = arguments[0], arguments[-1]
    space = Workspace(arguments)
    shape = (*p.row_shape, *q.row_shape)
    if out is None:
        result = space.library.empty(shape, space.dtype)
        exported = space.output(result)
    else:
        exported = _writable(out, shape, space)
    left, right = space.input(p), None if q is p else space.input(q)
    compare = _core.sparse_pairwise if space.is_sparse else _core.pairwise
    try:
        compare(left, right, exported, score, target.placement(space.library.stream))
    except ValueError as error:
        raise restated(error, {"p": p, "q": q}) from None
    if out is not None:
        return out
    if isinstance(result, np.ndarray) and (p.rows is not None or q.rows is not None):
        return _with_readings(_table(result, p.rows, q.rows), arguments)
    return space.library.finish(result)


def condensed(rows: Histograms, score: Scoring, target: Target, out: Any = None) -> Any:
    """The result is a NumPy array wherever the rows are, since it is for SciPy."""
    space = Workspace([rows])
    shape = (math.comb(rows.row_shape[0], 2),)
    if out is None:
        exported = out = _libraries.NUMPY.empty(shape, space.dtype)
    else:
        exported = _writable(out, shape, Workspace([], space.dtype))
    given = space.input(rows) if rows.is_sparse else _core.AnyRows(space.input(rows))
    try:
        _core.condensed(given, exported, score, target.placement(space.library.stream))
    except ValueError as error:
        raise restated(error, {"p": rows}) from None
    return out


def neighbour_count(k: int, rows: int, leave_out_self: bool = False) -> int:
    available = max(rows - leave_out_self, 0)
    if not 1 <= _options.integer(k, "k") <= available:
        among = "other rows" if leave_out_self else "rows of the database"
        raise ValueError(f"nearest: k must be from 1 to the {available} {among}, not {k}")
    return int(k)


class Search:
    """The arrays of one search, on their way to the engine and back."""

    def __init__(self, queries: Histograms, k: int, space: Workspace) -> None:
        self._queries, self._library = queries, space.library
        as_it_is = queries.row_shape or queries.is_sparse
        matrix = queries if as_it_is else replace(queries, values=queries.values[None])
        shape = (*(queries.row_shape or [1]), k)
        if space.library.gpu is None:
            advice = "Use a smaller k, fewer queries at a time, or Dask arrays"
            _host_arrays.require_memory(shape, space.dtype, "int64", advice=advice)
        self._values = space.library.empty(shape, space.dtype)
        self._indices = space.library.empty(shape, "int64")
        self.input = space.input(matrix)
        self.outputs = space.output(self._values), space.output(self._indices)

    def fill(self, first: int, part: Search) -> None:
        """Take the results of a search on the host, for the queries from `first` on."""
        for own, found in ((self._values, part._values), (self._indices, part._indices)):
            own[first : first + len(found)] = self._library.upload(found)

    def result(self, database_rows: Any) -> Neighbours:
        found = [self._values, self._indices]
        labelled = self._queries.rows is not None or database_rows is not None
        if labelled and isinstance(self._values, np.ndarray):
            if database_rows is not None:
                found[1] = database_rows.to_numpy()[self._indices]
            found = [_table(each, self._queries.rows) for each in found]
            return Neighbours(
                *(each if self._queries.row_shape else each.iloc[0] for each in found)
            )
        found = [self._library.finish(each) for each in found]
        return Neighbours(*(each if self._queries.row_shape else each[0] for each in found))


def nearest(arguments: list[Histograms], k: int, score: Scoring, target: Target) -> Neighbours:
    arguments = _histograms.dense_where_needed(arguments, score.logits)
    queries, database = arguments[0], arguments[-1]
    space = Workspace(arguments)
    search = Search(queries, neighbour_count(k, database.row_shape[0], database is queries), space)
    rows = None if database is queries else space.input(database)
    where = target.placement(space.library.stream)
    values, indices = search.outputs
    find = _core.sparse_nearest if space.is_sparse else _core.nearest
    try:
        find(search.input, rows, values, indices, score, where)
    except ValueError as error:
        raise restated(error, {"queries": queries, "database": database}) from None
    return search.result(database.rows)

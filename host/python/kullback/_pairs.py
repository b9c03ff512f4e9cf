"""Every pair of histograms, and the nearest ones."""

from __future__ import annotations

import sys
import threading
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from kullback import _core, _histograms, _host_arrays, _labels, _libraries, _options
from kullback._histograms import Histograms, Workspace
from kullback._options import Scoring, Target
from kullback._places import restated


class Neighbours(NamedTuple):
    """For each query, the k least divergences in rising order, and the rows that have them.

    For a database with row labels, `indices` holds those labels.
    """

    values: Any
    indices: Any


def _read_pair(call: str, **arguments: Any) -> list[Histograms]:
    """One argument, or two on common bins. A single query may be a vector."""
    for name, value in list(arguments.items())[1:]:
        if isinstance(value, str | int):
            meant = "measure" if isinstance(value, str) else "k"
            raise ValueError(
                f"{call}: {name} must hold histograms; did you mean {meant}={value!r}?"
            )
    left, *others = _histograms.read(**arguments)
    one_query = call == "nearest" and others and left.values.ndim == 1
    _histograms.require_matrices(call, *([] if one_query else [left]), *others)
    if not others:
        return [left]
    matched = _labels.match_bins(left, others[0])
    _histograms.require_equal_bins(call, *matched)
    return list(matched)


def _table(values: Any, rows: Any, columns: Any = None) -> Any:
    return sys.modules["pandas"].DataFrame(values, index=rows, columns=columns, copy=False)


def pairwise(
    p: Any,
    q: Any = None,
    measure: str = "kl",
    *,
    base: float | None = None,
    pseudocount: float = 0.0,
    out: Any = None,
    device: str = "auto",
    threads: int | None = None,
) -> Any:
    """Return the matrix whose entry [i, j] is D(p[i] || q[j]). Without `q`, it is `p` again.

    `out` is filled and returned. It must have the result's shape, type and device, and may be
    memory-mapped. The other arguments are those of `divergence`.

    >>> import kullback as kb
    >>> kb.pairwise([[1, 1], [1, 3]]).round(4)
    array([[0.    , 0.1438],
           [0.1308, 0.    ]])
    """
    score = _options.scoring(measure, base, pseudocount)
    arguments = _read_pair("pairwise", **({"p": p} if q is None else {"p": p, "q": q}))
    if any(each.lazy for each in arguments):
        from kullback import _dask_arrays

        if out is not None:
            raise ValueError("pairwise: Dask arrays take no `out`: call .store(out) on the result")
        return _dask_arrays.pairwise(arguments, score, Target(device, threads))
    return compute_pairwise(arguments, score, Target(device, threads), out)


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


def compute_pairwise(
    arguments: list[Histograms], score: Scoring, target: Target, out: Any = None
) -> Any:
    p, q = arguments[0], arguments[-1]
    space = Workspace(arguments)
    shape = (*p.row_shape, *q.row_shape)
    if out is None:
        result = space.library.empty(shape, space.dtype)
        exported = space.output(result)
    else:
        exported = _writable(out, shape, space)
    left, right = space.input(p), None if q is p else space.input(q)
    try:
        _core.pairwise(left, right, exported, *score, target.placement(space.library.stream))
    except ValueError as error:
        raise restated(error, {"p": p, "q": q}) from None
    if out is not None:
        return out
    if isinstance(result, np.ndarray) and (p.rows is not None or q.rows is not None):
        return _table(result, p.rows, q.rows)
    return space.library.finish(result)


def neighbour_count(k: int, rows: int, leave_out_self: bool = False) -> int:
    available = max(rows - leave_out_self, 0)
    if not 1 <= _options.integer(k, "k") <= available:
        among = "other rows" if leave_out_self else "rows of the database"
        raise ValueError(f"nearest: k must be from 1 to the {available} {among}, not {k}")
    return int(k)


class _Search:
    """The arrays of one search, on their way to the engine and back."""

    def __init__(self, queries: Histograms, k: int, space: Workspace) -> None:
        self._queries, self._library = queries, space.library
        matrix = queries if queries.row_shape else replace(queries, values=queries.values[None])
        shape = (*matrix.row_shape, k)
        if space.library.gpu is None:
            advice = "Use a smaller k, fewer queries at a time, or Dask arrays"
            _host_arrays.require_memory(shape, space.dtype, "int64", advice=advice)
        self._values = space.library.empty(shape, space.dtype)
        self._indices = space.library.empty(shape, "int64")
        self.input = space.input(matrix)
        self.outputs = space.output(self._values), space.output(self._indices)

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


def nearest(
    queries: Any,
    database: Any = None,
    k: int = 10,
    measure: str = "js",
    *,
    base: float | None = None,
    pseudocount: float = 0.0,
    device: str = "auto",
    threads: int | None = None,
) -> Neighbours:
    """Find, exactly, the k rows of least D(query || row) for each query.

    Without a database, it searches the queries and leaves out each row itself. Ties go to the
    lower index. The other arguments are those of `divergence`.

    >>> import kullback as kb
    >>> values, indices = kb.nearest([[9, 1], [1, 9], [8, 2]], k=1)
    >>> indices.ravel()
    array([2, 2, 0])
    """
    score = _options.scoring(measure, base, pseudocount)
    given = {"queries": queries} | ({} if database is None else {"database": database})
    arguments = _read_pair("nearest", **given)
    if any(each.lazy for each in arguments):
        from kullback import _dask_arrays

        return _dask_arrays.nearest(arguments, k, score, Target(device, threads))
    return compute_nearest(arguments, k, score, Target(device, threads))


def compute_nearest(
    arguments: list[Histograms], k: int, score: Scoring, target: Target
) -> Neighbours:
    queries, database = arguments[0], arguments[-1]
    space = Workspace(arguments)
    search = _Search(queries, neighbour_count(k, database.row_shape[0], database is queries), space)
    rows = None if database is queries else space.input(database)
    where = target.placement(space.library.stream)
    values, indices = search.outputs
    try:
        _core.nearest(search.input, rows, values, indices, *score, where)
    except ValueError as error:
        raise restated(error, {"queries": queries, "database": database}) from None
    return search.result(database.rows)


class NearestIndex:
    """A database that is prepared once, kept on its device and searched many times.

    It copies what it needs. Queries are converted to the database's precision, and searches from
    several threads take turns. The arguments are those of `nearest`.

    >>> import kullback as kb
    >>> index = kb.NearestIndex([[9, 1], [1, 9], [5, 5]])
    >>> index.search([4, 6], k=2).indices
    array([2, 1])
    """

    def __init__(
        self,
        database: Any,
        measure: str = "js",
        *,
        base: float | None = None,
        pseudocount: float = 0.0,
        device: str = "auto",
        threads: int | None = None,
    ) -> None:
        (rows,) = _read_pair("NearestIndex", database=database)
        self._refuse_lazy(rows)
        space = Workspace([rows])
        self._score = _options.scoring(measure, base, pseudocount)
        self._target = Target(device, threads)
        self._lock = threading.Lock()
        self.shape: tuple[int, int] = (rows.row_shape[0], rows.bin_count)
        self.dtype = np.dtype(space.dtype)
        # The labels, without the rows.
        self._outline = replace(rows, values=np.empty((0, rows.bin_count), self.dtype))
        exported, where = space.input(rows), self._target.placement(space.library.stream)
        try:
            self._prepared = _core.PreparedDatabase(exported, *self._score, where)
        except ValueError as error:
            raise restated(error, {"database": rows}) from None

    @staticmethod
    def _refuse_lazy(argument: Histograms) -> None:
        if argument.lazy:
            raise ValueError(f"NearestIndex: {argument.name} is a Dask array: use nearest")

    def search(self, queries: Any, k: int = 10) -> Neighbours:
        """Find the k nearest rows for each query."""
        (asked,) = _histograms.read(queries=queries)
        self._refuse_lazy(asked)
        if asked.values.ndim != 1:
            _histograms.require_matrices("nearest", asked)
        outline, asked = _labels.match_bins(self._outline, asked)
        if outline.bin_count != self.shape[1]:
            raise ValueError(
                f"nearest: the queries have the bin {outline.bins[self.shape[1]]!r}, which the "
                "index lacks: build it with that bin, or use nearest"
            )
        space = Workspace([asked], self.dtype.name)
        search = _Search(asked, neighbour_count(k, self.shape[0]), space)
        where = self._target.placement(space.library.stream)
        try:
            with self._lock:
                self._prepared.search(search.input, *search.outputs, where)
        except ValueError as error:
            raise restated(error, {"queries": asked}) from None
        return search.result(outline.rows)

    def __len__(self) -> int:
        return self.shape[0]

    def __repr__(self) -> str:
        rows, bins = self.shape
        return f"<NearestIndex: {rows} rows of {bins} bins, {self.dtype}, {self._score.measure}>"

    def __reduce__(self) -> str:
        raise TypeError("a NearestIndex lives on its device: pickle the database instead")

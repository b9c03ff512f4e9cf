"""Every pair of histograms, and the nearest ones."""

from __future__ import annotations

import copyreg
import math
import os
import threading
from typing import Any, Literal
from weakref import WeakSet

import numpy as np

from kullback import (
    _core,
    _histogram_jobs,
    _histograms,
    _matching,
    _options,
    _pickles,
)
from kullback._histogram_jobs import Neighbours, Search, neighbour_count
from kullback._histograms import Histograms, Workspace
from kullback._host_arrays import is_pandas
from kullback._labels import warn
from kullback._libraries import is_at_hand
from kullback._options import Scoring, Target
from kullback._places import restated
from kullback._sparse_rows import SparseRows, host_array

_ALWAYS_KEPT_BYTES = 2**24
_DENSE_QUERY_VALUES = 2**22


def _read_pair(call: str, score: Scoring, **arguments: Any) -> list[Histograms]:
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
    matched = list(_matching.match_bins(left, others[0], score.logits)) if others else [left]
    _histograms.require_equal_bins(call, matched[0], matched[-1])
    if call == "NearestIndex":
        score = score._replace(p_logits=score.q_logits)
    elif not others and score.p_logits != score.q_logits:
        raise ValueError(f"{call}: with one set of rows, logits must be True or False")
    _histograms.check_pseudocount(score.pseudocount, *score.weights_among(matched))
    return matched


def _ranked(found: Neighbours, measure: str) -> Neighbours:
    """Infinite divergences tie, so rows that have them come in no order of nearness."""
    if not is_at_hand(found.values) and not is_pandas(found.values):
        return found
    lost = np.isinf(np.asarray(found.values)[..., 0])
    if lost.any():
        message = (
            f"nearest: {measure} is infinite from {lost.sum()} of {lost.size} queries to every "
            'row, so none is nearest: pass a pseudocount, or use "js", which is always finite'
        )
        if lost.all():
            raise ValueError(message)
        warn(message)
    return found


def pairwise(
    p: Any,
    q: Any = None,
    measure: str = "kl",
    *,
    base: float | None = None,
    pseudocount: float = 0.0,
    logits: bool | Literal["p", "q"] = False,
    temperature: float = 1.0,
    condensed: bool = False,
    out: Any = None,
    device: str = "auto",
    threads: int | None = None,
) -> Any:
    """Return the matrix whose entry [i, j] is D(p[i] || q[j]). Without `q`, it is `p` again.

    `out` is filled and returned. It must have the result's shape, type and device, and may be
    memory-mapped. With `condensed`, the result is the NumPy vector of the pairs above the diagonal
    that `scipy.cluster.hierarchy` takes, for a symmetric measure and no `q`. The other arguments
    are those of `divergence`.

    >>> import kullback as kb
    >>> kb.pairwise([[1, 1], [1, 3]]).round(4)
    array([[0.    , 0.1438],
           [0.1308, 0.    ]])
    """
    score = _options.scoring(measure, base, pseudocount, logits, temperature)
    arguments = _read_pair("pairwise", score, **({"p": p} if q is None else {"p": p, "q": q}))
    if _options.flag(condensed, "condensed"):
        if q is not None or arguments[0].lazy:
            raise ValueError("pairwise: a condensed result is of one set of rows, held in memory")
        return _histogram_jobs.condensed(arguments[0], score, Target(device, threads), out)
    if any(each.lazy for each in arguments):
        from kullback import _dask_arrays

        if out is not None:
            raise ValueError("pairwise: Dask arrays take no `out`: call .store(out) on the result")
        return _dask_arrays.pairwise(arguments, score, Target(device, threads))
    return _histogram_jobs.pairwise(arguments, score, Target(device, threads), out)


def nearest(
    queries: Any,
    database: Any = None,
    k: int = 10,
    measure: str = "js",
    *,
    base: float | None = None,
    pseudocount: float = 0.0,
    logits: bool | Literal["p", "q"] = False,
    temperature: float = 1.0,
    device: str = "auto",
    threads: int | None = None,
) -> Neighbours:
    """Find, exactly, the k rows of least D(query || row) for each query.

    Without a database, it searches the queries and leaves out each row itself. Ties go to the
    lower index. For `logits`, the queries are "p" and the database "q". The other
    arguments are those of `divergence`.

    >>> import kullback as kb
    >>> values, indices = kb.nearest([[9, 1], [1, 9], [8, 2]], k=1)
    >>> indices.ravel()
    array([2, 2, 0])
    """
    score = _options.scoring(measure, base, pseudocount, logits, temperature)
    given = {"queries": queries} | ({} if database is None else {"database": database})
    arguments = _read_pair("nearest", score, **given)
    if any(each.lazy for each in arguments):
        from kullback import _dask_arrays

        return _dask_arrays.nearest(arguments, k, score, Target(device, threads))
    return _ranked(_histogram_jobs.nearest(arguments, k, score, Target(device, threads)), measure)


def _kept_copy(rows: Histograms) -> Any:
    """The rows as plain arrays for a pickle, unless they would take a large part of the memory."""
    values = rows.values
    arrays = (values.data, values.indices, values.starts) if rows.is_sparse else (values,)
    size = (
        sum(math.prod(each.shape) for each in arrays) * np.dtype(Workspace([rows]).dtype).itemsize
    )
    if size > _ALWAYS_KEPT_BYTES and size > _core.available_memory() // 4:
        return None
    try:
        copies = [host_array(each) for each in arrays]
    except (TypeError, ValueError, RuntimeError):
        return None  # Some libraries do not hand a GPU's array to NumPy.
    if rows.library.gpu is None:
        copies = [each.copy() for each in copies]
    return (*copies, values.shape) if rows.is_sparse else copies[0]


class NearestIndex:
    """A database that is prepared once, kept on its device and searched many times.

    It copies what it needs. Queries are converted to the database's precision, and searches from
    several threads take turns. It can be pickled, and is prepared again by its first search after
    that. The arguments are those of `nearest`.

    >>> import kullback as kb
    >>> index = kb.NearestIndex([[9, 1], [1, 9], [5, 5]])
    >>> index.search([4, 6], k=2).indices
    array([2, 1])
    """

    _lock: threading.Lock
    _prepared: Any = None

    def __new__(cls, *_: Any, **__: Any) -> NearestIndex:
        index = super().__new__(cls)
        index._lock = threading.Lock()
        _INDEXES.add(index)
        return index

    def __init__(
        self,
        database: Any,
        measure: str = "js",
        *,
        base: float | None = None,
        pseudocount: float = 0.0,
        logits: bool | Literal["p", "q"] = False,
        temperature: float = 1.0,
        device: str = "auto",
        threads: int | None = None,
    ) -> None:
        self._score = _options.scoring(measure, base, pseudocount, logits, temperature)
        (rows,) = _read_pair("NearestIndex", self._score, database=database)
        self._refuse_lazy(rows)
        (rows,) = _histograms.dense_where_needed([rows], [self._score.q_logits])
        self._target = Target(device, threads)
        self.shape: tuple[int, int] = (rows.row_shape[0], rows.bin_count)
        self.dtype = np.dtype(Workspace([rows]).dtype)
        self._labels = rows.rows, rows.bins, rows.title
        self._prepare(rows)
        self._database = _kept_copy(rows)
        self._gpu = rows.library.gpu

    def _prepare(self, rows: Histograms) -> None:
        space = Workspace([rows])
        kind = _core.SparseDatabase if rows.is_sparse else _core.PreparedDatabase
        exported, where = space.input(rows), self._target.placement(space.library.stream)
        try:
            self._prepared = kind(exported, self._score, where)
        except ValueError as error:
            raise restated(error, {"database": rows}) from None

    def _prepare_unpickled(self) -> None:
        """On the GPU that it was on, if this machine has that."""
        self._score, self._target = Scoring(*self._score), Target(*self._target)
        device = self._target.device if self._gpu is None else f"cuda:{self._gpu}"
        if device.startswith("cuda"):
            usable = [name for name, _, available in _core.devices() if available]
            device = device if ("cuda:0" if device == "cuda" else device) in usable else "auto"
        self._target = self._target._replace(device=device)
        kept = self._database
        self._prepare(Histograms("database", SparseRows(*kept) if type(kept) is tuple else kept))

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
        with self._lock:
            if self._prepared is None:
                self._prepare_unpickled()
        rows, bins, title = self._labels
        outline = Histograms(
            "database", np.empty((0, self.shape[1]), self.dtype), rows=rows, bins=bins, title=title
        )
        outline, asked = _matching.match_bins(outline, asked, self._score.logits[::-1])
        if outline.bin_count != self.shape[1]:
            raise ValueError(
                f"nearest: the queries have the bin {outline.bins[self.shape[1]]!r}, which the "
                "index lacks: build it with that bin, or use nearest"
            )
        (asked,) = _histograms.dense_where_needed([asked], [self._score.p_logits])
        k = neighbour_count(k, self.shape[0])
        if asked.is_sparse and isinstance(self._prepared, _core.PreparedDatabase):
            return _ranked(self._search_as_dense(asked, k), self._score.measure)
        return _ranked(self._searched(asked, k).result(rows), self._score.measure)

    def _searched(self, asked: Histograms, k: int) -> Search:
        space = Workspace([asked], self.dtype.name)
        space.is_sparse = isinstance(self._prepared, _core.SparseDatabase)
        search = Search(asked, k, space)
        where = self._target.placement(space.library.stream)
        try:
            with self._lock:
                self._prepared.search(search.input, *search.outputs, where)
        except ValueError as error:
            raise restated(error, {"queries": asked}) from None
        return search

    def _search_as_dense(self, asked: Histograms, k: int) -> Neighbours:
        """Sparse queries of a dense database go dense, a block at a time."""
        _histograms.require_equal_bins(
            "nearest", asked, Histograms("database", np.empty((0, self.shape[1])))
        )
        whole = Search(asked, k, Workspace([asked], self.dtype.name))
        height = max(1, _DENSE_QUERY_VALUES // self.shape[1])
        for first, block in asked.values.on_host().blocks(height, asked.name):
            part = Histograms(asked.name, block.dense(asked.name, self.dtype.name), origin=[first])
            whole.fill(first, self._searched(part, k))
        return whole.result(self._labels[0])

    def __len__(self) -> int:
        return self.shape[0]

    def __repr__(self) -> str:
        rows, bins = self.shape
        return f"<NearestIndex: {rows} rows of {bins} bins, {self.dtype}, {self._score[0]}>"

    def __reduce__(self) -> tuple[Any, ...]:
        if self._database is None:
            raise TypeError(
                "this NearestIndex could not keep a copy of its rows: pickle the database instead"
            )
        state = {
            name: each for name, each in vars(self).items() if name not in ("_lock", "_prepared")
        }
        state |= {"_score": tuple(self._score), "_target": tuple(self._target)}
        return vars(copyreg)["__newobj__"], (type(self),), (_pickles.VERSION, state)


_INDEXES: WeakSet[NearestIndex] = WeakSet()


def _renew_locks() -> None:
    """A thread that was searching does not come along into a forked child."""
    for index in _INDEXES:
        index._lock = threading.Lock()


os.register_at_fork(after_in_child=_renew_locks)

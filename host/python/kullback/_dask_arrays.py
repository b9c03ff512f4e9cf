"""The histogram operations on Dask arrays, chunk by chunk."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from importlib import import_module
from itertools import accumulate
from typing import Any

import dask
import dask.array as da
import numpy as np
from dask.array.core import unify_chunks
from dask.array.utils import meta_from_array

from kullback import _histogram_jobs, _histograms, _libraries, _significance_jobs, _sparse_rows
from kullback._histograms import Histograms
from kullback._options import Scoring, Target
from kullback._significance_jobs import Test
from kullback._workers import task_target

_MERGED_AT_ONCE = 8


def _whole_histograms(argument: Histograms) -> Any:
    """The argument as a Dask array whose last axis holds the bins, in one chunk."""
    if any(math.isnan(size) for size in argument.values.shape):
        raise ValueError(f"{argument.name} has chunks of unknown size: call .compute_chunk_sizes()")
    values = argument.values
    if argument.is_sparse:
        rows = values.on_host()
        whole = import_module("scipy.sparse").csr_array(
            (rows.data, rows.indices, rows.starts), rows.shape
        )
        return da.from_delayed(
            dask.delayed(whole), whole.shape, meta=np.empty((0,) * whole.ndim, whole.dtype)
        )
    # Sparse chunks cannot all move an axis, even to where it is.
    array = (
        da.asarray(values)
        if argument.axis == -1
        else da.moveaxis(da.asarray(values), argument.axis, -1)
    )
    return array.rechunk({-1: -1})


def _check_options(score: Scoring, target: Target) -> None:
    """Fail now, not in the middle of a computation."""
    target.placement()
    sample = [Histograms(name, np.ones(1)) for name in "pq"]
    _histogram_jobs.rowwise(sample, None, score, True, Target("cpu", 1))


def _meta(arrays: Sequence[Any], ndim: int, dtype: str) -> Any:
    """An empty array of the chunks' kind."""
    for chunk in (each._meta for each in arrays):
        if not isinstance(chunk, np.ndarray) and not _sparse_rows.is_sparse(chunk):
            return meta_from_array(chunk, ndim=ndim, dtype=dtype)
    return np.empty((0,) * ndim, dtype)


def _chunk(name: str, values: Any, origin: Sequence[int]) -> Histograms:
    (chunk,) = _histograms.read(**{name: values})
    return replace(chunk, origin=origin)


def _located(names: Sequence[str], blocks: Sequence[Any], block_info: Any) -> list[Histograms]:
    """The first blocks of a `map_blocks` task, one for each name, with where each starts."""
    return [
        _chunk(name, block, [first for first, _ in block_info[at]["array-location"][:-1]])
        for at, (name, block) in enumerate(zip(names, blocks, strict=False))
    ]


def _unified(arrays: Sequence[Any], ndim: int) -> tuple[tuple[Any, ...], list[Any]]:
    """The chunks of a broadcast result of `ndim` axes, and the arrays cut to match."""
    indexed = [part for each in arrays for part in (each, tuple(range(each.ndim))[::-1])]
    chunks, cut = unify_chunks(*indexed)
    return tuple(chunks[axis] for axis in range(ndim, 0, -1)), list(cut)


def _target_for(chunks: Sequence[Histograms], target: Target) -> Target:
    return task_target(target, on_gpu=any(each.library.gpu is not None for each in chunks))


def _rowwise_block(
    names: Sequence[str],
    score: Scoring,
    check: bool,
    target: Target,
    *blocks: Any,
    block_info: Any = None,
) -> Any:
    """A block beyond those that are named is the mask's."""
    chunks = _located(names, blocks, block_info)
    mask = _histograms.read_mask(blocks[-1][..., 0], chunks) if len(blocks) > len(names) else None
    return _histogram_jobs.rowwise(chunks, mask, score, check, _target_for(chunks, target))


def rowwise(
    arguments: list[Histograms],
    mask: Histograms | None,
    score: Scoring,
    check: bool,
    target: Target,
) -> Any:
    _check_options(score, target)
    arrays = [_whole_histograms(each) for each in arguments]
    dtype = _libraries.precision(arrays)
    if mask is not None:
        arrays.append(da.asarray(mask.values)[..., None])
    ndim = len(_histograms.result_shape(arguments))
    chunks, arrays = _unified(arrays, ndim)
    names = [each.name for each in arguments]
    return da.map_blocks(
        functools.partial(_rowwise_block, names, score, check, target),
        *arrays,
        drop_axis=ndim,
        chunks=chunks,
        meta=_meta(arrays, ndim, dtype),
    )


def _significance_block(test: Test, target: Target, *blocks: Any, block_info: Any = None) -> Any:
    chunks = _located("pq", blocks, block_info)
    table = _significance_jobs.stacked(chunks, test, _target_for(chunks, target), q_values=False)
    return np.moveaxis(table[:-1], 0, -1)


def _q_value_block(target: Target, p_values: Any) -> Any:
    vector = _chunk("p_values", p_values.reshape(-1), ())
    return _significance_jobs.q_values(vector, _target_for([vector], target)).reshape(
        p_values.shape
    )


def significance(arguments: list[Histograms], test: Test, target: Target) -> list[Any]:
    """The fields of a `Significance`. One task gathers the p-values, for q-values over them all."""
    _check_options(test.score, target)
    arrays = [_whole_histograms(each) for each in arguments]
    ndim = len(_histograms.result_shape(arguments))
    chunks, arrays = _unified(arrays, ndim)
    table = da.map_blocks(
        functools.partial(_significance_block, test, target),
        *arrays,
        chunks=(*chunks, (4,)),
        meta=_meta(arrays, ndim + 1, "float64"),
    )
    *fields, p_values = (table[..., at] for at in range(4))
    adjust = functools.partial(_q_value_block, target)
    q_values = p_values.rechunk(-1).map_blocks(adjust, meta=_meta(arrays, ndim, "float64"))
    return [*fields, p_values, q_values.rechunk(p_values.chunks)]


def _pairwise_block(names: Sequence[str], score: Scoring, target: Target, *blocks: Any) -> Any:
    """Each side comes as a list of its one chunk, and then as the numbers of its rows."""
    chunks = [
        _chunk(name, rows[0], numbers[:1].tolist())
        for name, rows, numbers in zip(
            (names[0], names[-1]), blocks[::2], blocks[1::2], strict=True
        )
    ]
    return _histogram_jobs.pairwise(chunks, score, _target_for(chunks, target))


def pairwise(arguments: list[Histograms], score: Scoring, target: Target) -> Any:
    _check_options(score, target)
    arrays = [_whole_histograms(each) for each in arguments]
    p, q = arrays[0], arrays[-1]
    return da.blockwise(
        functools.partial(_pairwise_block, [each.name for each in arguments], score, target),
        "ij",
        *(p, "ik", da.arange(p.shape[0], chunks=p.chunks[:1]), "i"),
        *(q, "jk", da.arange(q.shape[0], chunks=q.chunks[:1]), "j"),
        align_arrays=False,
        meta=_meta(arrays, 2, _libraries.precision(arrays)),
    )


def _nearest_block(
    names: Sequence[str], k: int, score: Scoring, target: Target, *blocks: tuple[Any, int]
) -> tuple[Any, Any]:
    """Search one chunk with another, or one chunk with itself."""
    chunks = [_chunk(n, block, [first]) for n, (block, first) in zip(names, blocks, strict=False)]
    count = min(k, chunks[-1].row_shape[0] - (len(chunks) == 1))
    values, indices = _histogram_jobs.nearest(chunks, count, score, _target_for(chunks, target))
    return values, indices + blocks[-1][1]


def _merged(k: int, *found: tuple[Any, Any]) -> tuple[Any, Any]:
    # The parts come in the order of their indices, so a stable sort keeps the tie rule. CuPy
    # answers these NumPy calls on the device.
    values, indices = (np.concatenate(parts, axis=1) for parts in zip(*found, strict=True))
    order = np.argsort(values, axis=1, kind="stable")[:, :k]
    return np.take_along_axis(values, order, 1), np.take_along_axis(indices, order, 1)


def _row_blocks(array: Any) -> list[tuple[Any, int, int]]:
    """Each chunk that has rows, with its first row and their number."""
    sizes = array.chunks[0]
    blocks = zip(array.to_delayed().ravel(), accumulate(sizes, initial=0), sizes, strict=False)
    return [block for block in blocks if block[2] > 0]


def _tree_reduced(merge: Callable[..., Any], parts: list[Any]) -> Any:
    while len(parts) > 1:
        starts = range(0, len(parts), _MERGED_AT_ONCE)
        parts = [merge(*parts[first : first + _MERGED_AT_ONCE]) for first in starts]
    return parts[0]


def nearest(
    arguments: list[Histograms], k: int, score: Scoring, target: Target
) -> _histogram_jobs.Neighbours:
    _check_options(score, target)
    arrays = [da.atleast_2d(_whole_histograms(each)) for each in arguments]
    own = len(arrays) == 1
    k = _histogram_jobs.neighbour_count(k, arrays[-1].shape[0], own)
    names = [arguments[0].name, arguments[-1].name]
    search = dask.delayed(functools.partial(_nearest_block, names, k, score, target), pure=True)
    merge = dask.delayed(functools.partial(_merged, k), pure=True)
    database = _row_blocks(arrays[-1])

    found = []
    for queries, first, rows in database if own else _row_blocks(arrays[0]):
        parts = []
        for block, start, size in database:
            if not own or start != first:
                parts.append(search((queries, first), (block, start)))
            elif size > 1:
                parts.append(search((queries, first)))
        found.append((_tree_reduced(merge, parts), rows))

    def gathered(which: int, dtype: str) -> Any:
        meta = _meta(arrays, 2, dtype)
        parts = [da.from_delayed(best[which], (rows, k), meta=meta) for best, rows in found]
        whole = da.concatenate(parts) if parts else da.from_array(meta.reshape(0, k))
        return whole if arguments[0].row_shape else whole[0]

    return _histogram_jobs.Neighbours(
        gathered(0, _libraries.precision(arrays)), gathered(1, "int64")
    )

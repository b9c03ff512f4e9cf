"""Matches histograms by the labels of their bins and rows."""

from __future__ import annotations

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kullback._data import Bins, Counts
from kullback._histograms import Histograms
from kullback._host_arrays import is_instance
from kullback._labels import positions_of, refuse_repeat


def _is_index(labels: object) -> bool:
    return is_instance(labels, "pandas", "Index")


def _intervals(labels: Any) -> Any:
    """The pandas intervals that labels are drawn from, or None."""
    intervals = getattr(labels, "categories", labels)
    return intervals if is_instance(intervals, "pandas", "IntervalIndex") else None


def is_binned(labels: Any) -> bool:
    """Whether the labels are ranges of numbers."""
    intervals = _intervals(labels)
    return isinstance(labels, Bins) if intervals is None else intervals.left.dtype.kind in "iuf"


def bin_keys(labels: Any) -> list[Any]:
    """One hashable key for each bin. An interval is its two edges, and a missing label is None."""
    if isinstance(labels, Bins):
        return list(pairwise(labels.edges.tolist()))
    if isinstance(labels, Counts):
        return list(labels.values.tolist())
    if isinstance(labels, list):
        return labels
    flat = labels.to_flat_index()
    keys: list[Any] = flat.tolist()
    for at in np.flatnonzero(flat.isna()):
        keys[at] = None
    if _intervals(labels) is None:
        return keys
    intervals = _intervals(labels)
    ends = zip(intervals.left.tolist(), intervals.right.tolist(), strict=True)
    by_interval = dict(zip(intervals, ends, strict=True))
    return [by_interval.get(key) for key in keys]


def _cells(labels: Any) -> set[Any]:
    """The ranges that bins stand for. Two histograms must agree on these."""
    if isinstance(labels, Counts):
        return {(float(labels.values.max()), np.inf)} if labels.open_last else set()
    ranges = labels if isinstance(labels, Bins) else _intervals(labels)
    return set() if ranges is None else set(bin_keys(ranges))


def _require_same_edges(left: Histograms, right: Histograms) -> None:
    for one, other in (left, right), (right, left):
        if extra := _cells(one.bins) - _cells(other.bins):
            lower, upper = min(extra)
            raise ValueError(
                f"the bin edges differ: {one.name} has a bin from {lower} to {upper}, "
                f"but {other.name} does not. Bin both on the same edges"
            )
    sides = [getattr(_intervals(each.bins), "closed", None) for each in (left, right)]
    if None not in sides and sides[0] != sides[1]:
        raise ValueError(
            f"the bin edges differ: those of {left.name} are closed on the {sides[0]}, "
            f"and those of {right.name} on the {sides[1]}"
        )


def _require_comparable(names: list[str], keys: list[list[Any]]) -> None:
    """Refuse "1" against 1, which would quietly give two histograms with no bin in common."""
    left, right = ({isinstance(key, str) for key in each if key is not None} for each in keys)
    if left and right and left.isdisjoint(right):
        raise ValueError(
            f"{names[0]} has labels such as {keys[0][0]!r}, and {names[1]} such as {keys[1][0]!r}: "
            "give both the same type, or pass .to_numpy() to match by position"
        )


def _require_overlap(left: Histograms, right: Histograms) -> None:
    """Refuse two slices of one column, whose row numbers would pass for bins."""
    if all(is_instance(e.bins, "pandas", "RangeIndex") and not e.bins.name for e in (left, right)):
        raise ValueError(
            f"{left.name} and {right.name} are matched by label, and share none: pass "
            ".to_numpy() to match by position or, if they hold observations, .value_counts()"
        )


def _spread(
    argument: Histograms, places: NDArray[np.intp], bins: list[Any], fill: float
) -> Histograms:
    """Move each bin to its place among `bins`, and fill the others."""
    if np.array_equal(places, np.arange(len(bins))):
        return argument
    old = np.moveaxis(argument.values, argument.axis, -1)
    dtype = old.dtype if old.dtype.kind == "f" else float
    # In the same order in memory, since a DataFrame's values lie column by column.
    new = np.full_like(old, fill, dtype, shape=(*old.shape[:-1], len(bins)))
    new[..., places] = old
    return replace(argument, values=new, axis=-1, bins=bins)


def _are_identical(left: Any, right: Any) -> bool:
    if isinstance(left, Bins | Counts) and isinstance(right, Bins | Counts):
        return left._kind == right._kind and np.array_equal(left._x, right._x)
    return _is_index(left) and _is_index(right) and bool(left.equals(right))


def match_bins(
    left: Histograms, right: Histograms, logits: bool = False
) -> tuple[Histograms, Histograms]:
    """Put two labelled arguments on the union of their bins, with the left one's bins first."""
    if left.bins is None or right.bins is None or _are_identical(left.bins, right.bins):
        return left, right
    _require_same_edges(left, right)
    keys = [bin_keys(left.bins), bin_keys(right.bins)]
    if keys[0] == keys[1]:
        return left, right
    place = {key: at for at, key in enumerate(keys[0])}
    if len(place) < len(keys[0]):
        refuse_repeat(keys[0], left.name, "bin")
    places = np.array([place.setdefault(key, len(place)) for key in keys[1]], np.intp)
    if np.bincount(places).max(initial=0) > 1:
        refuse_repeat(keys[1], right.name, "bin")
    shared = len(keys[0]) + len(keys[1]) - len(place)
    if shared <= (None in place):
        _require_comparable([left.name, right.name], keys)
        _require_overlap(left, right)
    union, fill = list(place), -np.inf if logits else 0.0
    return _spread(left, np.arange(len(keys[0])), union, fill), _spread(right, places, union, fill)


def match_rows(left: Histograms, right: Histograms) -> Histograms:
    """Put the right argument's rows in the left one's order. One row meets all of many."""
    if left.rows is None or right.rows is None or left.rows.equals(right.rows):
        return right
    if (len(left.rows) == 1) != (len(right.rows) == 1):
        return right
    order = positions_of(left.rows, right.rows, (left.name, right.name))
    values = right.values[order] if right.axis == -1 else right.values[:, order]
    return replace(right, values=values, rows=left.rows)

"""Matches histograms by the labels of their bins and rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kullback import _core
from kullback._data import Bins, Counts
from kullback._frames import is_row_numbers
from kullback._histograms import Histograms
from kullback._host_arrays import is_instance
from kullback._labels import positions_of, reworded, texts, warn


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


def _described(labels: Any, keys: list[Any]) -> tuple[list[Any], list[float]]:
    """Bins as the engine takes them: labels that show any range, and all the edges if known."""
    if isinstance(labels, Bins):
        return [], labels.edges.tolist()
    if isinstance(labels, Counts) and labels.open_last:
        largest = max(keys)
        return [f"{texts([key])[0][0]}+" if key == largest else key for key in keys], []
    if (intervals := _intervals(labels)) is None:
        return keys, []

    def number(end: Any) -> float:
        return float(getattr(end, "value", end))  # Times are in nanoseconds.

    opening = "[" if intervals.closed_left else "("
    closing = "]" if intervals.closed_right else ")"
    shown = [key and f"{opening}{number(key[0])}, {number(key[1])}{closing}" for key in keys]
    return shown, sorted({number(end) for end in (*intervals.left, *intervals.right)})


def _require_comparable(names: list[str], keys: Sequence[list[Any]]) -> None:
    """Refuse "1" against 1: the two sides were likely not made in the same way."""
    left, right = ({isinstance(key, str) for key in each if key is not None} for each in keys)
    if left and right and left.isdisjoint(right):
        raise ValueError(
            f"{names[0]} has labels such as {keys[0][0]!r}, and {names[1]} such as {keys[1][0]!r}: "
            "give both the same type, or pass .to_numpy() to match by position"
        )


def _refuse_slices(left: Histograms, right: Histograms) -> None:
    """The row numbers of two slices of one column would pass for bins."""
    numbered = all(_is_index(each.bins) and is_row_numbers(each.bins) for each in (left, right))
    one_column = left.title == right.title and left.title not in (None, "count", "proportion")
    if numbered and one_column and set(left.bins) != set(right.bins):
        raise ValueError(
            f"{left.name} and {right.name} look like different rows of the column {left.title!r}: "
            "count such observations with histogram(), or name their indexes if those label bins"
        )


def _note_no_overlap(left: Histograms, right: Histograms) -> None:
    message = (
        f"{left.name} and {right.name} are matched by label, and share none: pass their bare "
        "numbers to match by position, use histogram() if they hold observations, or give both "
        "the same labels if they really are disjoint"
    )
    # Outcomes are numbers, which mean the same on both sides.
    if not all(isinstance(each.bins, Counts) for each in (left, right)):
        raise ValueError(message)
    warn(message)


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
    left: Histograms, right: Histograms, logits: tuple[bool, bool] = (False, False)
) -> tuple[Histograms, Histograms]:
    """Put two labelled arguments on the union of their bins, with the left one's bins first."""
    if left.bins is None or right.bins is None or _are_identical(left.bins, right.bins):
        return left, right
    _refuse_slices(left, right)
    sides = left, right
    keys = [bin_keys(each.bins) for each in sides]
    shown, edges = zip(*map(_described, (left.bins, right.bins), keys), strict=True)
    if shown[0] == shown[1] and edges[0] == edges[1]:
        return left, right
    if not any(edges):
        _require_comparable([left.name, right.name], shown)
    p, q = (
        (
            each.name,
            own_texts,
            own_edges,
            each.values.ndim == 2 and not isinstance(each.bins, Bins | Counts),
        )
        for each, own_texts, own_edges in zip(sides, texts(*shown), edges, strict=True)
    )
    try:
        places, look_alike = _core.match_bins(p, q)
    except ValueError as error:
        raise reworded(error, {left.name: keys[0], right.name: keys[1]}) from None

    added = np.flatnonzero(places >= len(keys[0])).tolist()
    if len(added) == len(places):
        _note_no_overlap(left, right)
    elif look_alike is not None:
        one, other = look_alike
        taken = "one bin" if places[other] == one else "different bins"
        both = f"{keys[0][one]!r} in {left.name} and {keys[1][other]!r} in {right.name}"
        warn(f"{both} are taken as {taken}")
    union = keys[0] + [keys[1][at] for at in added]
    fills = [-np.inf if each else 0.0 for each in logits]
    left = _spread(left, np.arange(len(keys[0])), union, fills[0])
    return left, _spread(right, places, union, fills[1])


def match_rows(left: Histograms, right: Histograms) -> Histograms:
    """Put the right argument's rows in the left one's order. One row meets all of many."""
    wanted, present = (each.names if each.rows is None else each.rows for each in (left, right))
    if wanted is None or present is None or (len(wanted) == 1) != (len(present) == 1):
        return right
    if wanted == list(present) if isinstance(wanted, list) else wanted.equals(present):
        return right
    order = positions_of(wanted, present, (left.name, right.name))
    values = right.values[order] if right.axis == -1 else right.values[:, order]
    return replace(right, values=values, rows=left.rows)

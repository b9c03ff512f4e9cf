"""Samples made into histograms."""

from __future__ import annotations

from collections import Counter
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kullback import _core, _options
from kullback._columns import Kind, read_column
from kullback._data import Bins, Counts
from kullback._host_arrays import Doubles, doubles
from kullback._options import Target


def bin_choice(bins: ArrayLike) -> tuple[int, list[float]]:
    """A number of bins, and any edges that take its place."""
    if not np.ndim(bins):
        return _options.positive_integer(bins, "bins"), []
    edges = doubles(bins, "bins")
    if edges.ndim != 1 or edges.size < 2:
        raise ValueError("bins must be a number, or at least two edges along one axis")
    return edges.size - 1, edges.tolist()


def _date(seconds: float) -> Any:
    return seconds if np.isinf(seconds) else np.datetime64(round(seconds * 1e6), "us").item()


def _tally(keys: list[Any], counts: Doubles) -> Counter[Any]:
    """Two labels may be one key, as True and 1 are."""
    whole = counts.astype(int).tolist()
    tally = Counter(dict(zip(keys, whole, strict=True)))
    if len(tally) < len(keys):
        tally.clear()
        for key, count in zip(keys, whole, strict=True):
            tally[key] += count
    return tally


def histogram(sample: Any, reference: Any, bins: ArrayLike = 10) -> tuple[Any, Any]:
    """Count two samples in the same bins, as `drift` and `kullback compare` do.

    Text, and numbers with few values that mostly repeat, get a bin for each value. Other numbers
    get at most `bins` bins, cut at the reference's quantiles; or `bins` may be the edges. The
    results are `Counts` or `Bins`. Text, dates and missing values (the bin None) give Counters.

    >>> import kullback as kb
    >>> kb.histogram([3, 5, 3], [4, 5, 5])[0]
    Counts(values=[3., 4., 5.], counts=[2., 0., 1.])
    """
    p, q = read_column(sample, "sample"), read_column(reference, "reference")
    values, edges, labels, has_missing, *rows = _core.histogram(
        p.argument("sample"),
        q.argument("reference"),
        bin_choice(bins),
        Target("cpu", None).placement(),
    )
    are_dates = Kind.DATE in (p.kind, q.kind)
    keys: list[Any]
    if not values.size and not edges.size:
        level_of = q.levels_by_label() | p.levels_by_label()
        keys = [level_of[label] for label in labels[: len(labels) - has_missing]]
    elif has_missing or are_dates:
        shown = _date if are_dates else float
        keys = [*map(shown, values), *(f"[{a}, {b})" for a, b in pairwise(map(shown, edges)))]
    else:
        first, second = (Bins(edges, row) if edges.size else Counts(values, row) for row in rows)
        return first, second
    keys += [None] * has_missing
    return _tally(keys, rows[0]), _tally(keys, rows[1])

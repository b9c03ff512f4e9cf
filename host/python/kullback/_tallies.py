"""Checks that labelled numbers are a histogram, and not something that looks like one."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from kullback import _core
from kullback._host_arrays import doubles
from kullback._libraries import is_at_hand

_MOST_LABELS = 1000
_MOST_VALUES = 20_000


def check_tally(values: NDArray[Any], labels: Any, name: str, title: object = None) -> None:
    """Refuse a total among the bins, cumulative counts, and bands that overlap."""
    count = len(labels)
    if count < 2 or values.size == 0:
        return
    rows = np.asarray(values.reshape(-1, count)[: max(3, _MOST_VALUES // count)], float)
    escape = f"or pass the bare numbers of {name} if they are all plain bins"
    at, is_mean = _core.find_summary(rows.T, str(labels[0]), str(labels[-1]))
    # `value_counts()` puts the commonest first, and adds no total.
    if at > 0 or (at == 0 and title not in ("count", "proportion")):
        raise ValueError(
            f"{labels[at]!r} in {name} is the {'mean' if is_mean else 'sum'} of the other bins, "
            f"so it may be a total: drop it, {escape}"
        )
    if count > _MOST_LABELS:
        return
    rising = bool((rows[:, 1:] >= rows[:, :-1]).all())
    if not rising and not isinstance(labels[0], str):
        return
    texts = [ascii(label) if not str(label).isprintable() else str(label) for label in labels]
    if rising and _core.are_cumulative(rows, f"{title} {getattr(labels, 'name', '')}", texts):
        raise ValueError(f"the counts of {name} look cumulative: pass their differences, {escape}")
    _core.check_bands((name, texts, (), False))


def check_pseudocount(values: Any, pseudocount: float, name: str, axis: int = -1) -> str:
    """Refuse one that flattens shares; return a warning for one that outweighs counts."""
    if not is_at_hand(values) or 0 in values.shape:
        return ""
    bins_at = axis % values.ndim
    rows_at = max((at for at in range(values.ndim) if at != bins_at), default=None)
    first = tuple(
        slice(None if at == bins_at else 8 if at == rows_at else 1) for at in range(values.ndim)
    )
    rows = np.moveaxis(doubles(values[first], name), bins_at, -1)
    return _core.check_pseudocount(
        np.ascontiguousarray(rows.reshape(-1, rows.shape[-1])), pseudocount, name
    )

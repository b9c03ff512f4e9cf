"""Censored observations, and the forms in which they come."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kullback import _core
from kullback._host_arrays import Doubles, doubles, is_instance, shown
from kullback._labels import in_order_of
from kullback._libraries import resident_doubles


def _opened(values: Any, censored: Any, end: float) -> Doubles:
    flags = doubles(in_order_of(values, censored, ("values", "censored")), "censored")
    numbers = doubles(values, "values")
    if flags.shape != numbers.shape:
        raise ValueError(f"values has shape {numbers.shape}, but censored has {flags.shape}")
    if (odd := flags[(flags != 0) & (flags != 1)]).size:
        raise ValueError(f"censored must be true or false, but holds {odd[0]:g}")
    return np.where(flags, end, numbers)


class Censored:
    """Observations that each lie from `lower` to `upper`, both included.

    Equal limits are an exact value, and a limit at or beyond the end of the support, such as
    infinity, is open. `counts` says how often each was seen. Where any of the three is 2-D, each
    row is a data set.

    >>> import numpy as np
    >>> import kullback as kb
    >>> hours = kb.Censored([20, 70, 110], [20, 70, np.inf])
    >>> round(kb.fit(hours, "exponential").parameters["rate"], 6)
    0.01
    """

    def __init__(self, lower: ArrayLike, upper: ArrayLike, counts: ArrayLike | None = None) -> None:
        given: dict[str, Any] = {"lower": lower, "upper": upper}
        given |= {} if counts is None else {"counts": counts}
        arrays = {
            name: resident_doubles(in_order_of(lower, each, ("lower", name)), name)
            for name, each in given.items()
        }
        shape = max((tuple(each.shape) for each in arrays.values()), key=len)
        if len(shape) not in (1, 2) or any(
            tuple(each.shape) not in ((), shape, shape[-1:]) for each in arrays.values()
        ):
            shapes = ", ".join(f"{name} has {tuple(each.shape)}" for name, each in arrays.items())
            raise ValueError(
                f"Censored: the shapes must have one axis or two, of the same length, but {shapes}"
            )
        # A column is one data set, as it is for observations.
        is_column = len(shape) == 2 and shape[1] == 1
        full = {
            name: np.full(shape[0 if is_column else -1], each)
            if each.ndim == 0
            else each[:, 0]
            if is_column and each.ndim == 2
            else each
            for name, each in arrays.items()
        }
        self.lower: Any = full["lower"]
        self.upper: Any = full["upper"]
        self.counts: Any = full.get("counts")
        tables = [each for each in given.values() if is_instance(each, "pandas", "DataFrame")]
        self.labels: Any = tables[0].index if tables else None
        """The row labels, if an argument came as a DataFrame."""

    @classmethod
    def right(cls, values: ArrayLike, censored: ArrayLike, counts: Any = None) -> Censored:
        """Return observations that are at least their values where `censored`, and else exact."""
        return cls(values, _opened(values, censored, np.inf), counts)

    @classmethod
    def left(cls, values: ArrayLike, censored: ArrayLike, counts: Any = None) -> Censored:
        """Return observations that are at most their values where `censored`, and else exact."""
        counts = None if counts is None else in_order_of(values, counts, ("values", "counts"))
        return cls(_opened(values, censored, -np.inf), values, counts)

    def __repr__(self) -> str:
        names = ("lower", "upper") if self.counts is None else ("lower", "upper", "counts")
        return f"Censored({', '.join(f'{name}={shown(getattr(self, name))}' for name in names)})"


def from_scipy(data: Any) -> Censored:
    """A `CensoredData` has no public way to its values."""
    exact, left, right, between = data._uncensored, data._left, data._right, data._interval
    return Censored(
        np.concatenate([exact, np.full(len(left), -np.inf), right, between[:, 0]]),
        np.concatenate([exact, left, np.full(len(right), np.inf), between[:, 1]]),
    )


def from_cells(data: Any, name: str) -> Censored | None:
    """A vector of numbers and text, if some of that is such as "<0.5"."""
    is_vector = isinstance(data, list | tuple | np.ndarray) or any(
        is_instance(data, library, "Series") for library in ("pandas", "polars")
    )
    if not is_vector or getattr(data, "ndim", 1) != 1:
        return None
    texts = [str(cell).strip() for cell in data]
    lower, upper = np.reshape(_core.limits_in(texts), (-1, 2)).T
    if not (lower < upper).any():
        return None
    if (odd := np.flatnonzero(np.isnan(lower))).size:
        raise ValueError(
            f"{name} holds {texts[odd[0]]!r} at index {odd[0]}, which is neither a number nor a "
            "limit such as '<0.5'"
        )
    return Censored(lower, upper)


def from_marks(values: Any, marks: list[Any], title: str, counts: Any) -> Censored:
    """Values with a column that says in words which are censored."""
    texts = [mark.strip() if isinstance(mark, str) else "" for mark in marks]
    levels = list(dict.fromkeys(texts))
    meanings = _core.sides_of(title, levels)
    if not meanings:
        raise ValueError(
            f"the column {title!r} holds {', '.join(map(repr, levels[:6]))}, of which not all say "
            "whether a row is censored: pass Censored.right(values, censored)"
        )
    sides = np.array(list(map(dict(zip(levels, meanings, strict=True)).get, texts)))
    values = doubles(values, "data")
    return Censored(
        np.where(sides < 0, -np.inf, values), np.where(sides > 0, np.inf, values), counts
    )


def with_open_gaps(lower: Any, upper: Any, counts: Any) -> Censored:
    """In a table, a missing limit beside another is an open end."""
    lower, upper = doubles(lower, "lower"), doubles(upper, "upper")
    below, above = np.isnan(lower), np.isnan(upper)
    return Censored(
        np.where(below & ~above, -np.inf, lower), np.where(above & ~below, np.inf, upper), counts
    )

"""Labels of any type as text, by which the engine matches them."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Mapping, Sequence
from decimal import Decimal
from itertools import takewhile
from numbers import Integral, Real
from traceback import walk_stack
from typing import Any

import numpy as np

from kullback import _core
from kullback._host_arrays import is_instance


def warn(message: str) -> None:
    """Point at the caller's line, however deep in the package the doubt arose."""
    frames = (frame.f_globals.get("__package__") for frame, _ in walk_stack(sys._getframe()))
    warnings.warn(message, stacklevel=1 + len(list(takewhile("kullback".__eq__, map(str, frames)))))


def texts(*sides: Sequence[Any]) -> list[list[str]]:
    """Equal labels get equal texts. One that is neither text nor a number gets a serial number."""
    others: dict[Any, int] = {}

    def text(label: Any) -> str:
        if isinstance(label, float):
            # One NaN does not equal another, yet each is the missing label.
            if label != label:
                return text(None)
            return str(int(label) if label.is_integer() else float(label))
        if isinstance(label, Integral | np.bool_):
            return str(int(label))
        if isinstance(label, Real | Decimal):
            return text(float(label))
        if isinstance(label, str) and label.isprintable():
            return label
        return f"\0{others.setdefault(label, len(others))}"

    def all_of(side: Sequence[Any]) -> list[str]:
        kinds = set(map(type, side))
        plain = kinds == {int} or (kinds == {str} and "".join(side).isprintable())
        return list(map(str if plain else text, side))

    return [all_of(side) for side in sides]


def reworded(error: Any, labels: Mapping[str, Sequence[Any]]) -> ValueError:
    """An error of the engine's matching, with the label that it points at."""
    if error.cause == "edges_differ":
        return ValueError(f"{error.problem}. Bin both on the same edges")
    axis = "row" if error.row >= 0 else "bin"
    name, label = error.argument, labels[error.argument][getattr(error, axis)]
    if error.cause == "repeated_label":
        return ValueError(f"{name} has the {axis} label {label!r} more than once")
    (other,) = set(labels) - {name}
    return ValueError(
        f"rows are matched by label, and {name} has a row {label!r} that {other} lacks. "
        "Pass .to_numpy() to match by position"
    )


def positions_of(wanted: Any, present: Any, names: tuple[str, str]) -> Any:
    """Where each label of one index or list stands in another that has the same labels."""
    indexes = not isinstance(wanted, list) and not isinstance(present, list)
    # For a mere change of order, pandas takes less time than making the texts would.
    if indexes and len(wanted) == len(present) and wanted.is_unique and present.is_unique:
        positions = present.get_indexer(wanted)
        if (positions >= 0).all():
            return positions
    labels = {names[0]: list(wanted), names[1]: list(present)}
    p, q = texts(*labels.values())
    try:
        return _core.match_rows((names[0], p, (), False), (names[1], q, (), False))
    except ValueError as error:
        raise reworded(error, labels) from None


def in_order_of(first: Any, second: Any, names: tuple[str, str]) -> Any:
    """`second`, in the order of the labels of `first` if both are pandas columns."""
    both = is_instance(first, "pandas", "Series") and is_instance(second, "pandas", "Series")
    if not both or first.index.equals(second.index):
        return second
    return second.iloc[positions_of(first.index, second.index, names)]

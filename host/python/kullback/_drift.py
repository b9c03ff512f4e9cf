"""Which columns of a table have drifted from a reference."""

from __future__ import annotations

import html
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kullback import _core, _options
from kullback._binning import bin_choice
from kullback._chart import Chart
from kullback._columns import Column, Kind, name_key, read_table
from kullback._labels import warn
from kullback._options import Target

_FIGURES = "divergence", "noise_floor", "lower", "p_value", "q_value"
_SHOWN_ROWS = 30
_MISSING = "(missing)"


@dataclass(frozen=True, eq=False, repr=False)
class Drift:
    """Each of the first nine fields has an entry for each column and group, the worst first."""

    column: list[Any]
    group: list[Any] | None
    """None without `by`."""
    divergence: NDArray[np.float64]
    noise_floor: NDArray[np.float64]
    lower: NDArray[np.float64]
    p_value: NDArray[np.float64]
    q_value: NDArray[np.float64]
    drifted: NDArray[np.bool_]
    top_bin: list[str]
    """The bin that contributes most."""
    summary: str
    """A line that says how many columns drifted."""
    new_categories: dict[Any, list[str]]
    """For each column that has any, those that the reference never saw."""
    skipped: dict[Any, str]
    """The reason for each column that was not compared."""
    notes: list[str]
    measure: str
    _svg: str = field(repr=False)

    @property
    def drifted_columns(self) -> list[Any]:
        """Those that drifted in any group, the worst first."""
        return list(dict.fromkeys(self.column[: int(self.drifted.sum())]))

    def _table(self) -> dict[str, Any]:
        names = "column", "group", *_FIGURES, "drifted", "top_bin"
        return {name: getattr(self, name) for name in names if getattr(self, name) is not None}

    def to_frame(self) -> Any:
        """Return a pandas DataFrame with a row for each column and group."""
        import pandas as pd

        return pd.DataFrame(self._table())

    def plot(self) -> Chart:
        """Draw each drifted column's two histograms and, with groups, a heat map."""
        return Chart(self._svg)

    def __len__(self) -> int:
        return len(self.column)

    def _cells(self) -> list[list[str]]:
        """The header and the first rows."""
        columns = [
            [name, *(format(e, ".3g" if name in _FIGURES else "") for e in values[:_SHOWN_ROWS])]
            for name, values in self._table().items()
        ]
        return list(map(list, zip(*columns, strict=True)))

    def _remarks(self) -> list[str]:
        rest = len(self) - _SHOWN_ROWS
        return [f"… and {rest} more: to_frame() has them all."] * (rest > 0) + self.notes

    def __repr__(self) -> str:
        rows = [[c if c.isprintable() else repr(c) for c in row] for row in self._cells()]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        return "\n".join([self.summary, *lines, *self._remarks()])

    def _repr_html_(self) -> str:
        def tagged(tag: str, texts: Iterable[str]) -> str:
            return "".join(f"<{tag}>{html.escape(text)}</{tag}>" for text in texts)

        header, *rows = self._cells()
        styles = [
            ' style="font-weight: bold"' if each else "" for each in self.drifted[: len(rows)]
        ]
        body = "".join(
            f"<tr{s}>{tagged('td', row)}</tr>" for s, row in zip(styles, rows, strict=True)
        )
        table = (
            f"<table><thead><tr>{tagged('th', header)}</tr></thead><tbody>{body}</tbody></table>"
        )
        # The classes keep a notebook from setting "$5 to $9" as mathematics.
        parts = tagged("p", [self.summary]) + table + tagged("p", self._remarks())
        return f'<div class="tex2jax_ignore mathjax_ignore">{parts}</div>'


def _group_reader(table: list[tuple[Any, Column]], by: Any) -> Callable[[str], Any]:
    """What turns the engine's label of a group back into the column's value."""
    alike = {str(label): each for label, each in table if name_key(label) == name_key(by)}
    column = alike.get(str(by), next(iter(alike.values()), None))
    if column is None or column.kind == Kind.DATE:
        return str
    if column.kind == Kind.BOOLEAN:
        return "true".__eq__
    if column.kind == Kind.NUMBER:
        return lambda label: int(label) if label.lstrip("-").isdigit() else float(label)
    level_of = column.levels_by_label()
    return lambda label: level_of.get(label, label)


def drift(
    current: Any,
    reference: Any,
    measure: str = "js",
    *,
    columns: Iterable[Any] | str | int | None = None,
    by: Any = None,
    bins: ArrayLike = 10,
    tolerance: float = 0.0,
    pseudocount: float = 0.0,
    seed: int = 0,
    base: float | None = None,
    day_first: bool | None = None,
    device: str = "auto",
    threads: int | None = None,
) -> Drift:
    """Test each column of a table against the reference's column of that name.

    Args:
        current: A table of pandas, polars or Arrow, a dict of columns, or one sample.
        reference: The same, of the data to compare it with.
        measure: A name from `measures()`. The p-values are the same for all.
        columns: Those to compare, even if they look like identifiers. By default all others.
        by: A column of groups, or a column of dates and a period, such as "date:month".
        bins: As in `histogram`, for every column of numbers.
        tolerance: The least true divergence that counts as drift.
        day_first: Whether text such as 03/06/2024 starts with the day, if no other date shows it.

    The other arguments are those of `significance`.

    >>> import kullback as kb
    >>> now = {"size": [1, 2] * 50, "colour": ["red"] * 80 + ["blue"] * 20}
    >>> before = {"size": [1, 2] * 50, "colour": ["red", "blue"] * 50}
    >>> kb.drift(now, before).summary
    "1 of 2 columns drifted: 'colour'."
    """
    score = _options.scoring(measure, base, pseudocount)
    named = None
    if columns is not None:
        named = list(map(str, [columns] if isinstance(columns, str | int) else columns))
        if not named:
            raise ValueError("columns is empty: name some, or pass None for all")
    if isinstance(by, list):
        raise ValueError(f"by must name one column, not {by!r}: join them into one first")
    groups = [] if by is None else [str(by), str(by).rpartition(":")[0]]
    tables = [
        read_table(table, name, named, groups)
        for name, table in (("current", current), ("reference", reference))
    ]
    own, other = ([column.argument(label) for label, column in table] for table in tables)
    found = _core.drift(
        own,
        other,
        *score[:3],
        named or [],
        "" if by is None else str(by),
        bin_choice(bins),
        _options.number(tolerance, "tolerance"),
        _options.seed(seed),
        None if day_first is None else _options.flag(day_first, "day_first"),
        Target(device, threads).placement(),
    )

    label_of = {str(label): label for table in reversed(tables) for label, _ in table}
    labels = [label_of[name] for name, _ in found["columns"]]
    read_group = str if by is None else _group_reader(tables[0], by)
    values = [None if each == _MISSING else read_group(each) for each in found["groups"]]
    if changes := [f"{name!r}: {reason}" for name, reason, changed in found["skipped"] if changed]:
        warn("the tables differ in columns, which are not compared. " + "; ".join(changes))
    return Drift(
        column=[labels[at] for at in found["column"].tolist()],
        group=[values[at] for at in found["group"].tolist()] if values else None,
        **{name: found[name] for name in (*_FIGURES, "top_bin", "summary", "notes")},
        drifted=found["drifted"].view(bool),
        new_categories={label_of[name]: new for name, new in found["columns"] if new},
        skipped={label_of[name]: reason for name, reason, _ in found["skipped"]},
        measure=score.measure,
        _svg=found["chart"],
    )

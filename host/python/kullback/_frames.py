"""Tables of pandas, polars or Arrow, read by the rules of the command line."""

from __future__ import annotations

import sys
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kullback import _core
from kullback._host_arrays import is_instance, real_array

_SAMPLED_ROWS = 300
# Whatever is not a bin stands near an end of a wide table.
_FIRST_COLUMNS, _LAST_COLUMNS = 12, 4


def is_row_numbers(index: Any) -> bool:
    return index.name is None and index.dtype.kind in "iu"


class Reading(NamedTuple):
    """The engine's `table_reading`. Columns go by position, and -1 is the index."""

    layout: str
    words: str
    value: int | None
    upper: int | None
    amount: int | None
    group: int | None
    names: int | None
    censored: int | None
    exposure: int | None
    binned: bool
    limits: bool
    bins: list[int]
    leaves_out: bool


def _first_word(cells: list[str]) -> str | None:
    words = np.flatnonzero(np.isnan(_core.limits_in(cells)[::2]))
    return cells[words[0]] if words.size else None


class Frame:
    """A table of any library that narwhals knows."""

    index: Any = None

    def __init__(self, table: Any) -> None:
        self._table = table
        self.labels: Any = table.columns

    def is_empty(self) -> bool:
        return 0 in self._table.shape

    def name_of(self, at: int) -> str:
        return str(self.labels[at] if at >= 0 else self.index.name or "(index)")

    def text_columns(self) -> list[int]:
        kinds = self._table.schema.values()
        boolean = sys.modules["narwhals"].Boolean
        return [at for at, kind in enumerate(kinds) if not (kind.is_numeric() or kind == boolean)]

    def column(self, at: int) -> Any:
        return self._table[:, at]

    def select(self, columns: list[int], name: str) -> tuple[NDArray[Any], Any]:
        """Their numbers, and their labels."""
        labels = [self.labels[at] for at in columns]
        table = self._table if len(columns) == len(self.labels) else self._table[:, columns]
        return real_array(table.to_numpy(), name), labels

    def head(self, columns: list[int]) -> list[list[float]]:
        rows = self._table[:_SAMPLED_ROWS, columns].to_numpy()
        return list(np.asarray(rows, float).T.tolist())

    def texts(self, at: int) -> list[str]:
        """Of the first rows. If a slip further down made a column of numbers text, they show it."""
        column = self.column(at)
        sample = list(map(str, column[:_SAMPLED_ROWS].to_list()))
        if at >= 0 and len(column) > len(sample) and _first_word(sample) is None:
            sample[-1] = _first_word(list(map(str, column.to_list()))) or sample[-1]
        return sample

    def readings(self, for_models: bool) -> list[Reading]:
        count, texts = len(self.labels), self.text_columns()
        ends = {*range(min(count, _FIRST_COLUMNS)), *range(max(count - _LAST_COLUMNS, 0), count)}
        numeric = sorted(ends.difference(texts))
        numbers = dict(zip(numeric, self.head(numeric), strict=True)) if numeric else {}
        shown = sorted({*ends, *texts})
        if self.index is not None and not is_row_numbers(self.index):
            shown.insert(0, -1)
        sample = [
            (self.name_of(at), numbers.get(at, []), [] if at in numbers else self.texts(at), at < 0)
            for at in shown
        ]
        middle = [at for at in range(_FIRST_COLUMNS, count - _LAST_COLUMNS) if at not in texts]

        def placed(found: Any) -> Reading:
            layout, words, *parts, binned, limits, bins, leaves_out = found
            parts = [None if at is None else shown[at] for at in parts]
            bins = sorted([*(shown[at] for at in bins), *middle])
            return Reading._make((layout, words, *parts, binned, limits, bins, leaves_out))

        return [placed(each) for each in _core.readings_of(sample, for_models)]

    def outcomes(self, reading: Reading) -> list[Any] | None:
        """The label of each row of a tally. A pair of edges makes a band."""
        ends = [
            self.column(at).to_list() for at in (reading.value, reading.upper) if at is not None
        ]
        if len(ends) == 2:
            return [f"{lower} to {upper}" for lower, upper in zip(*ends, strict=True)]
        return ends[0] if ends else None


def _holds_text(cells: Any) -> bool:
    return not all(hasattr(kind, "__float__") for kind in set(map(type, cells.dropna())))


class _PandasFrame(Frame):
    """narwhals would lose its index, and any labels that repeat."""

    def __init__(self, table: Any) -> None:
        super().__init__(table)
        self.index = table.index

    def text_columns(self) -> list[int]:
        def is_text(at: int) -> bool:
            column = self._table.iloc[:, at]
            # The first cell settles a column of names, which spares a pass over all of it.
            return column.dtype != object or _holds_text(column.head(1)) or _holds_text(column)

        kinds = self._table.dtypes.tolist()
        odd = {kind for kind in set(kinds) if kind.kind not in "biufc"}
        return [at for at, kind in enumerate(kinds if odd else []) if kind in odd and is_text(at)]

    def column(self, at: int) -> Any:
        return self.index if at < 0 else self._table.iloc[:, at].reset_index(drop=True)

    def select(self, columns: list[int], name: str) -> tuple[NDArray[Any], Any]:
        table = self._table if len(columns) == len(self.labels) else self._table.iloc[:, columns]
        return real_array(table, name), table.columns

    def head(self, columns: list[int]) -> list[list[float]]:
        top = self._table.head(_SAMPLED_ROWS) if len(self._table) > _SAMPLED_ROWS else self._table
        top = top if len(columns) == len(self.labels) else top.iloc[:, columns]
        return list(real_array(top, "the table").astype(float).T.tolist())


def frame_of(value: Any) -> Frame | None:
    """`value`, if it is a table."""
    if is_instance(value, "pandas", "DataFrame"):
        return _PandasFrame(value)
    if not (hasattr(value, "__arrow_c_stream__") and hasattr(value, "columns")):
        return None
    import narwhals

    table = narwhals.from_native(value, eager_only=True, pass_through=True)
    return Frame(table) if isinstance(table, narwhals.DataFrame) else None


def _way_to(reading: Reading, frame: Frame, name: str, for_models: bool) -> str:
    def column(at: int | None) -> str:
        return f"{name}.index" if at == -1 else f"{name}[{frame.labels[at]!r}]"

    if reading.exposure is not None:
        events = name if reading.value is None else column(reading.value)
        given = column(reading.exposure) if events != name else repr(frame.labels[reading.exposure])
        return f"pass {events} with exposure={given}"
    if reading.limits:
        return f"pass Censored({column(reading.value)}, {column(reading.upper)})"
    if reading.layout in ("rows", "columns"):
        if reading.leaves_out or reading.names not in (None, -1):
            return "drop what is not a bin, or make it the index"
        return f"pass axis=1 or {name}.to_numpy()" if reading.layout == "rows" else "transpose it"
    if reading.censored is not None:
        return f"pass Censored.right({column(reading.value)}, censored), or Censored.left"
    if reading.binned:
        return "pass Bins(edges, counts)"
    if reading.amount is None:
        return f"pass {column(reading.value)}" + ("" if for_models else " to histogram()")
    if reading.group is not None:
        return "pivot it"
    return f"pass Counts({column(reading.value)}, {column(reading.amount)})"


def only_reading(frame: Frame, name: str, for_models: bool) -> Reading:
    """The one reading that a table admits. Otherwise the error names each, and the way to it."""
    readings = frame.readings(for_models)
    if len(readings) == 1:
        (only,) = readings
        has_edges = not only.binned or None not in (only.value, only.upper)
        if only.group is None and has_edges and (for_models or only.layout != "observations"):
            return only
    ways = "; ".join(
        f"for {each.words}, {_way_to(each, frame, name, for_models)}" for each in readings[:6]
    )
    raise ValueError(
        f"{name} is a table that does not say enough of its layout: "
        + (ways or f"choose its columns; if all are bins, pass axis=1 or {name}.to_numpy()")
    )

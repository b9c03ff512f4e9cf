"""What the results of sweeps and fits share."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Generic, SupportsIndex, TypeVar

import numpy as np

from kullback import _core
from kullback._data import DataSets

if TYPE_CHECKING:
    from kullback._core import Fields, ModelOptions

Single = TypeVar("Single")


class Result:
    """A record whose fields the annotations of its class list."""

    family: str
    measure: str
    base: float | None
    truncate: tuple[float, float] | None
    device: str
    """Where it ran."""
    _data: DataSets

    def __init__(self, fields: Fields) -> None:
        # Taken over, since a copy or a dataclass would take a good part of a small fit's time.
        self.__dict__ = fields

    @property
    def unit(self) -> str:
        """Of the divergence, such as "nats"."""
        return _core.unit_of(self.measure, self.base)


def with_request(found: Fields, data: DataSets, family: str, options: ModelOptions) -> Fields:
    """Add what was asked to what the engine found, in place."""
    found["measure"], found["base"], found["truncate"], _ = options
    found["family"], found["_data"] = family, data
    return found


def with_columns(found: Fields, tables: Iterable[str], names: Iterable[str]) -> Fields:
    """Give a batch its parameters' columns even if no data set has a result."""
    missing = np.full(len(found["divergence"]), np.nan)
    return found | {
        table: found[table] or {name: missing.copy() for name in names} for table in tables
    }


def figure(value: float | None) -> str:
    return "none" if value is None else f"{value:.6g}"


def assignments(values: Mapping[str, float]) -> str:
    return ", ".join(f"{name}={figure(value)}" for name, value in values.items())


def _entry(column: Any, row: int) -> Any:
    if isinstance(column, dict):
        return {name: _entry(values, row) for name, values in column.items()}
    if not isinstance(column, np.ndarray):
        return column
    if column.ndim > 1:
        return column[row]
    value = column.item(row)
    return None if isinstance(value, float) and math.isnan(value) else value


class Batch(Result, Generic[Single]):
    """A result whose fields have one entry for each data set. Indexing gives one data set's."""

    def _single(self, entries: dict[str, Any]) -> Single:
        raise NotImplementedError

    def _columns(self) -> dict[str, Any]:
        raise NotImplementedError

    @property
    def labels(self) -> Any:
        """The keys of a dict, the groups of a groupby or the index of a DataFrame; else None."""
        return self._data.labels

    def __len__(self) -> int:
        return self._data.size or 0

    def __getitem__(self, key: Any) -> Single:
        """An integer is a position, and anything else a label."""
        if isinstance(key, SupportsIndex):
            row = range(len(self))[key]
        elif self.labels is not None and key in (labels := list(self.labels)):
            row = labels.index(key)
        else:
            raise KeyError(f"{key!r} is neither the position nor the label of a data set")
        entries = {name: _entry(value, row) for name, value in vars(self).items() if name != "grid"}
        return self._single(entries | {"_data": self._data.single(row)})

    def __iter__(self) -> Iterator[Single]:
        return (self[row] for row in range(len(self)))

    def to_frame(self) -> Any:
        """Return a pandas DataFrame with one row for each data set, under its label."""
        import pandas as pd

        index = pd.Index(self.labels) if isinstance(self.labels, list) else self.labels
        return pd.DataFrame(self._columns(), index=index)

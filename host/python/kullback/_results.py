"""What the results of sweeps and fits share."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np

from kullback import _core
from kullback._data import DataSets

if TYPE_CHECKING:
    from kullback._core import Fields, ModelOptions

Single = TypeVar("Single")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result:
    family: str
    measure: str
    base: float | None
    truncate: tuple[float, float] | None
    device: str
    """Where it ran."""
    _data: DataSets

    @property
    def unit(self) -> str:
        """Of the divergence, such as "nats"."""
        return _core.unit_of(self.measure, self.base)


def common_fields(data: DataSets, options: ModelOptions) -> Fields:
    measure, base, truncate, _ = options
    return {"measure": measure, "base": base, "truncate": truncate, "_data": data}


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


class Batch(Generic[Single]):
    """A result whose fields have one entry for each data set. Indexing gives one data set's."""

    _data: DataSets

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

    def __getitem__(self, position: int) -> Single:
        row = range(len(self))[operator.index(position)]
        names = [each.name for each in fields(self)]  # type: ignore[arg-type]
        entries = {name: _entry(getattr(self, name), row) for name in names if name != "grid"}
        return self._single(entries | {"_data": self._data.single(row)})

    def __iter__(self) -> Iterator[Single]:
        return (self[row] for row in range(len(self)))

    def to_frame(self) -> Any:
        """Return a pandas DataFrame with one row for each data set, under its label."""
        import pandas as pd

        return pd.DataFrame(self._columns(), index=self.labels)

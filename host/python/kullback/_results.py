"""What the results of sweeps and fits share."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, Generic, SupportsIndex, TypeVar

import numpy as np

from kullback import _core
from kullback._data import DataSets

if TYPE_CHECKING:
    from kullback._core import Fields, ModelOptions

Single = TypeVar("Single")
Own = TypeVar("Own", bound="Batch[Any]")

_WHOLE = ("grid", "_cache", "_drawn_from")
"""The fields of a batch that its data sets do not get."""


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
    def reading(self) -> str:
        """How the data was read, in a line."""
        return self._data.describe()

    @property
    def cross_entropy(self) -> Any:
        """The mean negative log-likelihood of censored data, or with exposure; otherwise None."""
        return vars(self)["divergence"] if self.measure == "cross_entropy" else None

    @property
    def unit(self) -> str:
        """Of the divergence, such as "nats"."""
        return _core.unit_of(self.measure, self.base)

    def _quantity(self) -> str:
        return f"{self.measure} in {self.unit}" if self.unit else self.measure


def with_request(found: Fields, data: DataSets, family: str, options: ModelOptions) -> Fields:
    """Add what was asked to what the engine found, in place."""
    found["measure"], found["base"], found["truncate"], _ = options
    found["family"], found["_data"] = family, data
    if data.is_paired:
        found["measure"] = "cross_entropy"
    return found


def figure(value: float | None) -> str:
    return "none" if value is None else f"{value:.6g}"


def assignments(values: Mapping[str, float]) -> str:
    return ", ".join(f"{name}={figure(value)}" for name, value in values.items())


def _entry(column: Any, row: int) -> Any:
    if isinstance(column, dict):
        return {name: _entry(values, row) for name, values in column.items()}
    if not hasattr(column, "ndim"):
        return column
    if column.ndim > 1 or not isinstance(column, np.ndarray):
        return column[row]
    value = column.item(row)
    return None if isinstance(value, float) and math.isnan(value) else value


class Batch(Result, Generic[Single]):
    """A result whose fields have one entry for each data set. Indexing gives one data set's."""

    def __getattr__(self, name: str) -> Any:
        # The words of a batch on a GPU are put together when they are first wanted.
        if "_table" in vars(self) and name in vars(self)["_table"].words:
            return getattr(self._on_host(), name)
        raise AttributeError(f"{type(self).__name__} has no attribute {name!r}")

    def _on_host(self: Own) -> Own:
        """Itself or, if its numbers are on a GPU, a copy with those in host memory."""
        own = vars(self)
        if "_table" in own and "_copy" not in own:
            shared = {name: value for name, value in own.items() if name != "_table"}
            own["_copy"] = type(self)(shared | own["_table"].on_host())
        copy: Own = own.get("_copy", self)
        return copy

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
        row = range(len(self))[key] if isinstance(key, SupportsIndex) else self._position_of(key)
        fields = vars(self._on_host())
        entries = {name: _entry(value, row) for name, value in fields.items() if name not in _WHOLE}
        return self._single(entries | {"_data": self._data_at(row)})

    @property
    def _cache(self) -> dict[str, Any]:
        """What is worked out once, and not pickled."""
        cache: dict[str, Any] = vars(self).setdefault("_cache", {})
        return cache

    def _position_of(self, label: Any) -> int:
        if "positions" not in self._cache:
            labels = () if self.labels is None else self.labels
            # The first of equal labels is written last.
            self._cache["positions"] = {key: row for row, key in reversed(list(enumerate(labels)))}
        try:
            return int(self._cache["positions"][label])
        except (KeyError, TypeError):
            raise KeyError(
                f"{label!r} is neither the position nor the label of a data set"
            ) from None

    def _data_at(self, row: int) -> DataSets:
        return self._data.single(row)

    def __iter__(self) -> Iterator[Single]:
        return (self[row] for row in range(len(self)))

    def to_frame(self) -> Any:
        """Return a pandas DataFrame with one row for each data set, under its label."""
        import pandas as pd

        index = pd.Index(self.labels) if isinstance(self.labels, list) else self.labels
        return pd.DataFrame(self._on_host()._columns(), index=index)

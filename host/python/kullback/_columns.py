"""Columns of observations, from any library, as the engine takes them."""

from __future__ import annotations

import datetime
import os
import sys
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from decimal import Decimal
from enum import IntEnum
from itertools import compress, count
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kullback import _core
from kullback._host_arrays import is_instance, real_array

if TYPE_CHECKING:
    from kullback._core import ColumnArgument

_READ_IN_PLACE = tuple(map(np.dtype, ("float64", "float32", "int64", "int32")))


class Kind(IntEnum):
    """The engine's `column_kind`."""

    NUMBER = 0
    CATEGORY = 1
    BOOLEAN = 2
    DATE = 3
    OTHER = 4


def _label(level: object) -> str:
    """The same however a category is stored: a gap turns integers into floats, for one."""
    if isinstance(level, bytes):
        return level.decode(errors="backslashreplace")
    return str(int(level) if isinstance(level, float) and level.is_integer() else level)


class Column(NamedTuple):
    values: NDArray[Any]
    kind: Kind = Kind.NUMBER
    levels: Sequence[Any] = ()
    """The categories that the values are positions in."""
    remark: str = ""

    def labels(self) -> list[str]:
        are_texts = set(map(type, self.levels)) <= {str}
        return list(self.levels if are_texts else map(_label, self.levels))

    def levels_by_label(self) -> dict[str, Any]:
        return dict(zip(self.labels(), self.levels, strict=True))

    def argument(self, name: object) -> ColumnArgument:
        return str(name), self.values, int(self.kind), self.labels(), self.remark


def _other(size: int, what: object) -> Column:
    return Column(np.broadcast_to(np.nan, size), Kind.OTHER, remark=str(what))


def _is_gap(value: Any) -> bool:
    pandas = sys.modules.get("pandas")
    return value is None or (pandas is not None and value is pandas.NA) or bool(value != value)


def _from_levels(codes: NDArray[Any], levels: list[Any]) -> Column:
    """Positions in a list of Python objects, whose types give the kind. -1 is missing."""
    types = set(map(type, levels))

    def are_all(wanted: Any) -> bool:
        return all(issubclass(each, wanted) for each in types)

    if are_all(bool | np.bool_) and levels:
        return Column(np.array([*levels, np.nan], float)[codes], Kind.BOOLEAN)
    if are_all(datetime.timedelta | np.timedelta64) and levels:
        return _from_array(np.array([*levels, None], "timedelta64[us]")[codes])
    if are_all(Real | Decimal):
        return Column(np.array([*levels, np.nan], float)[codes])
    if are_all(datetime.date | np.datetime64):
        local = [e.replace(tzinfo=None) if getattr(e, "tzinfo", None) else e for e in levels]
        return _from_array(np.array([*local, None], "datetime64[us]")[codes])
    return Column(codes, Kind.CATEGORY, levels)


def _from_objects(values: Sequence[Any]) -> Column:
    # One look-up for each value, with no Python code between them.
    place_of: defaultdict[Any, int] = defaultdict(count().__next__)
    try:
        places = np.fromiter(map(place_of.__getitem__, values), np.intp, len(values))
    except TypeError as error:
        return _other(len(values), error)
    kept = np.array([not _is_gap(each) for each in place_of], bool)
    codes = np.where(kept, kept.cumsum(dtype=np.int32) - 1, -1)
    return _from_levels(codes[places], list(compress(place_of, kept)))


def _from_array(array: NDArray[Any]) -> Column:
    kind = array.dtype.kind
    if kind in "Mm":
        # Months and years have no length in seconds, but their first days have.
        array = array.astype("M8[D]") if array.dtype.str[1:] in ("M8[M]", "M8[Y]") else array
        since = array - np.datetime64(0, "s") if kind == "M" else array
        return Column(since / np.timedelta64(1, "s"), Kind.DATE if kind == "M" else Kind.NUMBER)
    if kind in "OUST":
        return _from_objects(array.tolist())
    if kind not in "biuf":
        return _other(len(array), array.dtype)
    if array.dtype not in _READ_IN_PLACE or not array.flags.aligned:
        array = array.astype(np.int32 if kind != "f" and array.itemsize < 4 else np.float64)
    return Column(array, Kind.BOOLEAN if kind == "b" else Kind.NUMBER)


def _from_pandas(series: Any) -> Column:
    dtype = series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return _from_array(series.to_numpy())
    if dtype.kind in "biuf":
        column = _from_array(series.to_numpy(f"f{4 if dtype == 'Float32' else 8}", na_value=np.nan))
        return column._replace(kind=Kind.BOOLEAN) if dtype.kind == "b" else column
    if is_instance(dtype, "pandas", "CategoricalDtype"):
        codes = series.cat.codes.to_numpy(np.int32)
        return Column(codes, Kind.CATEGORY, dtype.categories.tolist())
    if is_instance(dtype, "pandas", "DatetimeTZDtype"):
        return _from_pandas(series.dt.tz_localize(None))
    if is_instance(dtype, "pandas", "PeriodDtype"):
        return _from_pandas(series.dt.to_timestamp())
    if is_instance(dtype, "pandas", "ArrowDtype"):
        return read_column(series.array.__arrow_array__(), "a column")
    try:
        codes, levels = series.factorize()
    except TypeError as error:
        return _other(len(series), error)
    return _from_levels(codes, levels.tolist())


def _from_texts(series: Any) -> Column:
    """narwhals has no way to a column's codes."""
    native = series.to_native()
    if is_instance(native, "polars", "Series"):
        polars = sys.modules["polars"]
        levels = native.drop_nulls().unique().cast(polars.String)
        codes = native.cast(polars.Enum(levels)).to_physical().cast(polars.Int32)
        return Column(codes.fill_null(-1).to_numpy(), Kind.CATEGORY, levels.to_list())
    if is_instance(native, "pyarrow", "ChunkedArray"):
        encoded = native.dictionary_encode().combine_chunks()
    else:
        encoded = series.to_arrow().dictionary_encode()
    codes = encoded.indices.cast("int32").fill_null(-1).to_numpy()
    return Column(codes, Kind.CATEGORY, encoded.dictionary.to_pylist())


def _from_narwhals(series: Any) -> Column:
    import narwhals as nw

    dtype = series.dtype
    if series.null_count() == len(series):
        return Column(np.broadcast_to(np.nan, len(series)))
    if dtype in (nw.String, nw.Categorical, nw.Enum):
        return _from_texts(series)
    if dtype.is_nested():
        return _other(len(series), dtype)
    if dtype == nw.Boolean:
        return Column(series.cast(nw.Float64).to_numpy(), Kind.BOOLEAN)
    if dtype in (nw.Decimal, nw.Int128, nw.UInt128):
        series = series.cast(nw.Float64)
    if dtype == nw.Datetime and dtype.time_zone is not None:
        series = series.dt.replace_time_zone(None)
    return _from_array(series.to_numpy())


def _through_narwhals(value: Any) -> Any:
    """A narwhals Series or DataFrame, or else the value as it is."""
    if is_instance(value, "pyarrow", "Array"):
        value = sys.modules["pyarrow"].chunked_array([value])
    if is_instance(value, "pyarrow", "RecordBatch"):
        value = sys.modules["pyarrow"].table(value)
    if not hasattr(value, "__arrow_c_stream__"):
        return value
    import narwhals

    return narwhals.from_native(value, eager_only=True, allow_series=True, pass_through=True)


def read_column(value: Any, name: str) -> Column:
    if is_instance(value, "pandas", "Series", "Index", "Categorical"):
        return _from_pandas(sys.modules["pandas"].Series(value, copy=False))
    if is_instance(series := _through_narwhals(value), "narwhals", "Series"):
        return _from_narwhals(series)
    if isinstance(value, list | tuple):
        if value and set(map(type, value)) <= {str, type(None)}:
            return _from_objects(value)
        array = np.asarray(value)
        # NumPy would spell a NaN among texts.
        array = np.asarray(value, object) if array.dtype.kind in "US" else array
    elif isinstance(value, np.ma.MaskedArray):
        array = np.array(value.tolist(), object)
    elif isinstance(value, np.ndarray) or is_instance(
        value, "pandas.api.extensions", "ExtensionArray"
    ):
        array = np.asarray(value)
    else:
        array = real_array(value, name)
    if array.ndim != 1:
        raise ValueError(f"{name} must have one axis, not shape {array.shape}")
    return _from_array(array)


def name_key(label: object) -> bytes:
    """Equal for the names that the engine takes for one column."""
    return _core.folded(str(label))


def _named_parts(table: Any, name: str, groups: Collection[bytes]) -> list[tuple[Any, Any]]:
    if is_instance(table, "pandas", "DataFrame"):
        named = [each for each in table.index.names if each is not None and each not in table]
        levels = [each for each in named if name_key(each) in groups]
        return [*table.items(), *((each, table.index.get_level_values(each)) for each in levels)]
    if is_instance(table, "polars", "LazyFrame"):
        raise ValueError(f"{name} is lazy: pass its .collect()")
    if isinstance(table, Mapping):
        return list(table.items())
    if isinstance(table, np.ndarray) and table.dtype.names:
        return [(each, table[each]) for each in table.dtype.names]
    if isinstance(table, str | os.PathLike):
        raise ValueError(f"{name} must be a table, not a path: read it, or use the command line")
    if getattr(table, "ndim", None) == 2:
        rows = table if type(table) is np.ndarray else real_array(table, name)
        return list(enumerate(rows.T))
    if is_instance(frame := _through_narwhals(table), "narwhals", "DataFrame"):
        return [(series.name, series) for series in frame.iter_columns()]
    own = getattr(table, "name", None)
    return [("value" if own is None or own == "" else own, table)]


def read_table(
    table: Any, name: str, columns: Collection[str] | None, groups: Collection[str]
) -> list[tuple[Any, Column]]:
    """Columns under their labels: all or those named, and any of `groups`, even in an index.

    Anything that is not a table is one column.
    """
    grouping = set(map(name_key, groups))
    wanted = grouping.union(map(name_key, columns or ()))
    return [
        (label, read_column(values, name if values is table else f"column {label!r} of {name}"))
        for label, values in _named_parts(table, name, grouping)
        if columns is None or name_key(label) in wanted
    ]

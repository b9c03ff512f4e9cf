"""Pairs counts of events with their exposure."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from kullback._data import DataSets, read_data, split_as
from kullback._frames import frame_of
from kullback._host_arrays import doubles, is_instance
from kullback._labels import in_order_of, positions_of
from kullback._libraries import resident_doubles

if TYPE_CHECKING:
    from kullback._core import DataPart


def _paired(part: DataPart, exposure: Any, name: str) -> DataPart:
    kind, x, weights, _ = part
    if kind not in ("observations", "counts"):
        raise ValueError(
            f"exposure needs exact counts of events, but {name} is {kind.replace('_', ' ')}"
        )
    if exposure.ndim == 0:
        exposure = np.full(x.shape[-1], exposure)
    elif x.ndim == 1 and tuple(exposure.shape) == (x.shape[0], 1):
        exposure = resident_doubles(exposure[:, 0], "exposure")
    shape, own = tuple((x if weights is None else weights).shape), tuple(exposure.shape)
    if own not in (shape, shape[-1:]):
        raise ValueError(
            f"{name} has shape {shape}, so exposure needs length {shape[-1]}, not shape {own}"
            + (". Each row is a data set: transpose the data" if own == shape[:-1] else "")
        )
    return "exposed", x, weights, exposure


def _read_table(table: Any, exposure: Any) -> DataSets:
    """The exposure runs along one axis of a DataFrame, and the data sets along the other."""
    is_labelled = is_instance(exposure, "pandas", "Series") and exposure.index.dtype.kind != "i"
    along = [
        axis
        for axis, labels in enumerate(table.axes)
        if np.shape(exposure) == (len(labels),)
        and (not is_labelled or table.shape[0] != table.shape[1] or exposure.index[0] in labels)
    ]
    if len(along) != 1:
        raise ValueError(
            f"data is a table of shape {table.shape}, and exposure of shape {np.shape(exposure)} "
            "does not say which axis holds the data sets: pass an array with one in each row"
        )
    table = table.T if along == [0] else table
    if is_instance(exposure, "pandas", "Series") and (is_labelled or along == [0]):
        names = ("data", "exposure")
        if not exposure.index.equals(table.columns):
            exposure = exposure.iloc[positions_of(table.columns, exposure.index, names)]
    part = "observations", doubles(table, "data"), None, None
    return DataSets([_paired(part, doubles(exposure, "exposure"), "data")], len(table), table.index)


def _read_columns(table: Any, title: str) -> DataSets:
    """One column of a table holds the exposure, and each other numeric one is a data set."""
    frame = frame_of(table)
    if frame is None or title not in frame.labels:
        raise ValueError(f"exposure names a column, but data is no table that has {title!r}")
    own = list(frame.labels).index(title)
    others = sorted(set(range(len(frame.labels))).difference([own], frame.text_columns()))
    if not others:
        raise ValueError(f"data has no numeric column beside {title!r}")
    events, labels = frame.select(others, "data")
    exposure = doubles(frame.column(own).to_numpy(), "exposure")
    part = "exposed", doubles(events.T, "data"), None, exposure
    sets = DataSets([part], len(others), labels)
    return sets if len(others) > 1 else sets.single(0)


def _for_each_set(data: Any, exposure: Any, labels: list[Any]) -> list[Any]:
    if isinstance(exposure, Mapping):
        if missing := [label for label in labels if label not in exposure]:
            raise ValueError(f"exposure has no entry for the data set {missing[0]!r}")
        own = [exposure[label] for label in labels]
        if isinstance(data, Mapping):
            own = [in_order_of(data[k], exposure[k], ("data", "exposure")) for k in labels]
        return [doubles(each, "exposure") for each in own]
    if isinstance(data, Mapping):
        return [
            doubles(in_order_of(each, exposure, ("data", "exposure")), "exposure")
            for each in data.values()
        ]
    if is_instance(exposure, "pandas.core.groupby", "SeriesGroupBy"):
        exposure = exposure.obj
    column = doubles(in_order_of(data.obj, exposure, ("data", "exposure")), "exposure")
    if column.shape not in ((), data.obj.shape):
        raise ValueError(
            f"data is a groupby of {len(data.obj)} rows, so exposure needs that length, but its "
            f"shape is {column.shape}"
        )
    return split_as(data, np.broadcast_to(column, data.obj.shape), "exposure")


def with_exposure(data: Any, exposure: Any) -> DataSets:
    """Read the data, and give each observation its exposure if there is any."""
    if exposure is None:
        return read_data(data)
    if isinstance(exposure, str):
        return _read_columns(data, exposure)
    if is_instance(data, "pandas", "DataFrame") and data.shape[1] > 1:
        return _read_table(data, exposure)
    # Beside an exposure, a column of whole numbers is no tally, whatever its name.
    is_column = is_instance(data, "pandas", "Series")
    sets = read_data(doubles(data, "data") if is_column else data)
    if isinstance(sets.labels, list):
        own = _for_each_set(data, exposure, sets.labels)
        names = [f"data[{label!r}]" for label in sets.labels]
        sets.parts = list(map(_paired, sets.parts, own, names))
    else:
        exposure = resident_doubles(in_order_of(data, exposure, ("data", "exposure")), "exposure")
        sets.parts = [_paired(sets.parts[0], exposure, "data")]
    return sets

"""The kinds of data that sweeps and fits take."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from kullback import _core
from kullback._censored import Censored, from_cells, from_marks, from_scipy, with_open_gaps
from kullback._frames import Frame, frame_of, only_reading
from kullback._host_arrays import doubles, is_instance, is_pandas, shown
from kullback._labels import in_order_of
from kullback._libraries import resident_doubles
from kullback._tallies import check_tally

if TYPE_CHECKING:
    from kullback._core import DataPart


class _Weighted:
    """Positions with one row of weights, or with one row for each data set of a batch."""

    _names: tuple[str, str]
    _kind: str

    def __init__(self, x: ArrayLike, weights: Any, extra_positions: int = 0) -> None:
        x_name, weights_name = self._names
        self._x = resident_doubles(x, x_name)
        self._weights = resident_doubles(weights, weights_name)
        self.labels: Any = weights.index if is_instance(weights, "pandas", "DataFrame") else None
        """The row labels, if the weights came as a DataFrame."""
        kind = type(self).__name__
        if self._x.ndim != 1 or self._weights.ndim not in (1, 2):
            raise ValueError(
                f"{kind}: {x_name} needs one axis and {weights_name} one or two, "
                f"but their shapes are {self._x.shape} and {self._weights.shape}"
            )
        cells, positions = self._weights.shape[-1], self._x.shape[0]
        if positions != cells + extra_positions:
            swapped = extra_positions and cells == positions + extra_positions
            raise ValueError(
                f"{kind}: {weights_name} of length {cells} needs {x_name} of length "
                f"{cells + extra_positions}, not {positions}"
                + (f". The {x_name} come first, unlike in np.histogram" if swapped else "")
            )

    def __repr__(self) -> str:
        texts = map(shown, (self._x, self._weights))
        fields = [f"{name}={text}" for name, text in zip(self._names, texts, strict=True)]
        fields += ["open_last=True"] if self._kind == "open_counts" else []
        return f"{type(self).__name__}({', '.join(fields)})"


def _parse_outcomes(values: Any) -> tuple[Any, bool]:
    """Read outcomes such as [0, 1, "2+"], and say whether the last is open."""
    array = values
    if isinstance(values, list | tuple) and any(isinstance(entry, str) for entry in values):
        array = np.array(values, dtype=object)
    if getattr(getattr(array, "dtype", None), "kind", None) not in ("U", "O") or array.ndim != 1:
        return values, False
    texts = [str(entry).strip() for entry in array]
    leasts = [_core.open_outcome(text) for text in texts]
    try:
        numbers = [
            float(t) if least is None else least for t, least in zip(texts, leasts, strict=True)
        ]
    except ValueError as error:
        raise ValueError(
            f"Counts: values must be numbers, or end like '10+': {error}. For bands such as "
            "'0-10', pass a dict or a Series of their counts"
        ) from None
    open_ended = [least for least in leasts if least is not None]
    if open_ended and open_ended != [max(numbers)]:
        raise ValueError(f"Counts: only the largest value may be open, not {open_ended[0]:g}+")
    return numbers, bool(open_ended)


def _in_label_order(x: Any, weights: Any, names: tuple[str, str]) -> Any:
    """Two pandas columns pair up by label, and so do values and a tally of them."""
    if not is_pandas(weights):
        return weights
    labels = weights.axes[-1]
    if (
        is_instance(x, "pandas", "Series")
        and weights.ndim == 1
        and labels.name in (None, x.index.name)
    ):
        return in_order_of(x, weights, names)
    is_default = (
        is_instance(labels, "pandas", "RangeIndex") and labels.name is None and labels.step == 1
    )
    if is_default or labels.inferred_type not in ("integer", "floating", "categorical"):
        return weights
    values, keys = np.ravel(x).tolist(), labels.tolist()
    if values == keys:
        return weights
    is_tally = weights.ndim == 1 and weights.name in ("count", "proportion")
    if labels.name is not None and set(keys) <= set(values):
        return weights.reindex(values, axis=weights.ndim - 1, fill_value=0)
    if set(keys) <= set(values) or (is_tally and labels.name is not None):
        raise ValueError(
            f"the index of {names[1]} differs from {names[0]}: pass the index as {names[0]}, or "
            f"{names[1]}.to_numpy() to pair them by position"
        )
    return weights


def _in_edge_order(edges: Any, counts: Any) -> Any:
    """Counts that are indexed by intervals, in the order of those."""
    if not is_pandas(counts) or not all(hasattr(each, "left") for each in counts.axes[-1]):
        return counts
    counts = counts.sort_index(axis=counts.ndim - 1)
    rights, given = [each.right for each in counts.axes[-1]], doubles(edges, "edges")[1:]
    # pandas rounds the edges in its labels.
    if len(rights) == len(given) and not np.allclose(rights, given, rtol=6e-3, atol=6e-4):
        raise ValueError("Bins: the intervals in the index of counts have other edges")
    return counts


class Counts(_Weighted):
    """Outcomes with how often each was seen. With 2-D counts, each row is a data set.

    With `open_last`, or a value such as "10+", the largest value stands for all above it too.

    >>> import kullback as kb
    >>> kb.Counts([0, 1, "2+"], [109, 65, 26])
    Counts(values=[0., 1., 2.], counts=[109.,  65.,  26.], open_last=True)
    """

    _names = ("values", "counts")

    def __init__(self, values: ArrayLike, counts: ArrayLike, open_last: bool = False) -> None:
        numbers, marked_open = _parse_outcomes(values)
        self._kind = "open_counts" if open_last or marked_open else "counts"
        super().__init__(numbers, _in_label_order(values, counts, self._names))

    @property
    def values(self) -> Any:
        return self._x

    @property
    def counts(self) -> Any:
        return self._weights

    @property
    def open_last(self) -> bool:
        return self._kind == "open_counts"


class Bins(_Weighted):
    """A histogram. Bin i runs from edges[i] to edges[i + 1], and edges may be infinite.

    With 2-D counts, each row is a data set.

    >>> import numpy as np
    >>> import kullback as kb
    >>> counts, edges = np.histogram([0.5, 1.5, 1.7], bins=[0, 1, 2])
    >>> kb.Bins(edges, counts)
    Bins(edges=[0., 1., 2.], counts=[1., 2.])
    """

    _names = ("edges", "counts")
    _kind = "bins"

    def __init__(self, edges: ArrayLike, counts: ArrayLike) -> None:
        super().__init__(edges, _in_edge_order(edges, counts), extra_positions=1)

    @property
    def edges(self) -> Any:
        return self._x

    @property
    def counts(self) -> Any:
        return self._weights


class Density(_Weighted):
    """A curve on a rising grid of x. It need not integrate to 1, and has no sample size.

    With a 2-D density, each row is a data set.

    >>> import kullback as kb
    >>> kb.Density([0, 1, 2], [1, 4, 1])
    Density(x=[0., 1., 2.], density=[1., 4., 1.])
    """

    _names = ("x", "density")
    _kind = "density"

    def __init__(self, x: ArrayLike, density: ArrayLike) -> None:
        super().__init__(x, _in_label_order(x, density, self._names))

    @property
    def x(self) -> Any:
        return self._x

    @property
    def density(self) -> Any:
        return self._weights


def each_array(part: DataPart, change: Callable[[Any], Any]) -> DataPart:
    kind, *arrays = part
    x, weights, partners = (None if each is None else change(each) for each in arrays)
    return kind, x, weights, partners


MaybeBatch = Counts | Bins | Density | Censored | Mapping[Any, Any]
Data = ArrayLike | MaybeBatch


@dataclass(slots=True)
class DataSets:
    """One data set or a batch, as the engine takes it."""

    parts: list[DataPart]
    size: int | None = None
    """The number of data sets in a batch; None for a single one."""
    labels: Any = None

    @property
    def is_batch(self) -> bool:
        return self.size is not None

    @property
    def is_paired(self) -> bool:
        """Whether it is censored or has exposure."""
        return bool(self.parts) and self.parts[0][3] is not None

    @property
    def is_on_host(self) -> bool:
        _, x, weights, partners = self.parts[0]
        return (
            type(x) is np.ndarray
            and (weights is None or type(weights) is np.ndarray)
            and (partners is None or type(partners) is np.ndarray)
        )

    @property
    def is_single_on_host(self) -> bool:
        return self.size is None and self.is_on_host

    def describe(self) -> str:
        """How the data was read, with its first few values."""
        kind, x, weights = self.parts[0][:3] if self.parts else ("observations", np.empty(0), None)
        what = {"observations": "observations", "bins": "edges", "density": "points of a density"}
        what |= {"censored": "pairs of limits", "exposed": "observations with exposure"}
        first = doubles(x[(0,) * (x.ndim - 1) + (slice(4),)], "data")
        listed = ", ".join(f"{value:g}" for value in first) + ", …" * (x.shape[-1] > 4)
        words = f"{x.shape[-1]} {what.get(kind, 'outcomes')} ({listed})"
        words += " with counts" if weights is not None and kind != "density" else ""
        return words if self.size is None else f"{self.size} data sets, the first of {words}"

    def on_host(self) -> DataSets:
        if len(self.parts) != 1:
            return self
        part = each_array(self.parts[0], lambda array: doubles(array, "data"))
        return DataSets([part], self.size, self.labels)

    def slice(self, first: int, end: int) -> DataSets:
        """A smaller batch, without labels."""
        if len(self.parts) == 1:
            part = each_array(self.parts[0], lambda a: a[first:end] if a.ndim == 2 else a)
            return DataSets([part], end - first)
        return DataSets(self.parts[first:end], end - first)

    def single(self, row: int) -> DataSets:
        part = self.slice(row, row + 1).parts[0]
        return DataSets([each_array(part, lambda a: a if a.ndim == 1 else a[0])])


def _refuse_tally(series: Any, name: str) -> None:
    """The result of `value_counts()` or `size()` would pass for observations."""
    index = series.index
    of_outcomes = index.dtype.kind in "iuf" or index.dtype.name == "category"
    if series.name in ("count", "proportion"):
        counted = index.name is not None or (len(index) > 1 and series.is_monotonic_decreasing)
    else:
        whole = index.name is not None and series.dtype.kind in "iu" and index.is_unique
        counted = whole and (
            series.name in (None, "size", "n", "freq", "frequency", index.name)
            # Whatever its name, a tally of small outcomes tails off.
            or (
                index.dtype.kind in "iu"
                and 3 < len(index) < 50
                and index[0] in (0, 1)
                and 10 * series.iloc[-1] <= series.max()
            )
        )
    if of_outcomes and counted:
        raise ValueError(
            f"{name} may be the result of value_counts() or size(): pass Counts({name}.index, "
            f"{name}) if it is, or {name}.to_numpy() if its values are the observations"
        )


def _are_bands(labels: Any, name: str) -> bool:
    texts = list(map(str, labels[:300]))
    return len(set(texts)) == len(texts) and _core.are_bands((name, texts, (), False))


def _tallied(labels: list[Any], counts: Any, name: str, title: str = "") -> Counts | Bins:
    """Counts under labels, which are outcomes or bands."""
    counts = doubles(counts, name)
    if title or isinstance(labels[0], str):
        check_tally(counts, labels, name, title)
    closed = [label for label in labels if _core.open_outcome(str(label)) is None]
    if not _are_bands(closed, name):
        return Counts(labels, counts)
    edges, order = _core.edges_of((f"{name} {title}".strip(), list(map(str, labels)), (), False))
    return Bins(edges, counts[order])


class _Exposed(NamedTuple):
    values: Any
    counts: Any
    exposure: Any


def _from_table(frame: Frame, name: str) -> Any:
    reading = only_reading(frame, name, for_models=True)
    assert reading.value is not None
    values, upper, amounts, exposure = (
        None if at is None else frame.column(at).to_numpy()
        for at in (reading.value, reading.upper, reading.amount, reading.exposure)
    )
    if reading.limits:
        return with_open_gaps(values, upper, amounts)
    if reading.censored is not None:
        marks = frame.column(reading.censored).to_list()
        return from_marks(values, marks, frame.name_of(reading.censored), amounts)
    if exposure is not None:
        return _Exposed(values, amounts, exposure)
    if amounts is None:
        return values
    labels = frame.outcomes(reading) or []
    if reading.layout == "density":
        return Density(labels, amounts)
    return _tallied(labels, amounts, name, frame.name_of(reading.value))


def _read_part(data: Any, name: str) -> DataPart:
    if _is_tally(data):
        data = _tallied(list(data), list(data.values()), name)
    elif is_instance(data, "pandas", "Series"):
        if data.index.dtype.kind == "O" and _are_bands(data.index, name):
            data = _tallied(data.index.tolist(), data, name, str(data.index.name or ""))
        else:
            _refuse_tally(data, name)
    elif (frame := frame_of(data)) is not None and not frame.is_empty():
        data = _from_table(frame, name)
    elif is_instance(data, "scipy.stats", "CensoredData"):
        data = from_scipy(data)
    if isinstance(data, _Exposed):
        return each_array(("exposed", *data), lambda array: doubles(array, name))
    if isinstance(data, Censored):
        part = "censored", data.lower, data.counts, data.upper
        return each_array(part, lambda array: resident_doubles(array, name))
    if isinstance(data, _Weighted):
        return data._kind, data._x, data._weights, None
    try:
        values = resident_doubles(data, name)
    except ValueError:
        if (limits := from_cells(data, name)) is None:
            raise
        return _read_part(limits, name)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0] if type(values) is not np.ndarray else values.ravel()
    # The data sets of a table, or of nested lists, could as well be its columns.
    if values.ndim != 1 and not (values.ndim == 2 and hasattr(data, "__dlpack_device__")):
        raise ValueError(
            f"{name} has shape {tuple(values.shape)}, but observations have one axis. For a batch, "
            "pass an array, Counts, Bins or Density with one row per data set, or a dict of them"
        )
    return "observations", values, None, None


def _rows_of(part: DataPart) -> int | None:
    """How many data sets it has, if it is a batch."""
    return next((int(a.shape[0]) for a in part[1:] if a is not None and a.ndim == 2), None)


def _is_tally(data: Any) -> bool:
    """Whether a mapping holds counts, as a `Counter` does, and not data sets."""
    return isinstance(data, Mapping) and np.isscalar(next(iter(data.values()), None))


def split_as(groups: Any, column: Any, name: str) -> list[Any]:
    """One sort, since pandas takes longer to hand over a small group than a fit does."""
    numbers, sizes = groups.ngroup(), _sizes_of(groups)
    has_categories = any(each.dtype == "category" for each in getattr(sizes.index, "levels", ()))
    if has_categories and not (groups.sort or groups.observed):
        # pandas 2 numbers such groups in one order, and lists them in another.
        numbers = numbers.map(dict(enumerate(sizes.index.get_indexer([key for key, _ in groups]))))
    # The rows of no group have NaN for a number, and so come last.
    values = doubles(column, name)[np.argsort(numbers.to_numpy(), kind="stable")]
    ends = [0, *accumulate(sizes.tolist())]
    return [values[a:b] for a, b in pairwise(ends)]


def _sizes_of(groups: Any) -> Any:
    sizes = groups.size()
    return sizes if sizes.ndim == 1 else sizes.set_index(list(sizes.columns[:-1])).iloc[:, 0]


def _read_groups(groups: Any) -> DataSets:
    parts: list[DataPart] = [
        ("observations", values, None, None) for values in split_as(groups, groups.obj, "data")
    ]
    return DataSets(parts, len(parts), _sizes_of(groups).index.tolist())


def _as_censored(part: DataPart, label: Any) -> DataPart:
    """The data sets of a batch share a measure, so exact values beside censored ones are limits."""
    kind, x, weights, upper = part
    if kind not in ("observations", "counts", "censored"):
        raise ValueError(f"data[{label!r}] cannot be in a batch with censored data: pass Censored")
    return "censored", x, weights, x if upper is None else upper


def read_data(data: Any) -> DataSets:
    if type(data) is np.ndarray and data.ndim == 1 and data.dtype.kind in "iuf":
        return DataSets([("observations", doubles(data, "data"), None, None)])
    if is_instance(data, "pandas.core.groupby", "SeriesGroupBy"):
        return _read_groups(data)
    if is_instance(data, "pandas.core.groupby", "DataFrameGroupBy"):
        raise ValueError("data is a groupby of a table: choose its column, as in groups['sales']")
    if not isinstance(data, Mapping) or _is_tally(data):
        part = _read_part(data, "data")
        size = _rows_of(part)
        return DataSets([part], size, None if size is None else getattr(data, "labels", None))
    parts = []
    for label, value in data.items():
        parts += DataSets([_read_part(value, f"data[{label!r}]")]).on_host().parts
        if _rows_of(parts[-1]) is not None:
            raise ValueError(f"data[{label!r}] must be one data set, not a batch")
    if len({part[0] == "exposed" for part in parts}) > 1:
        raise ValueError("either every data set of a batch has an exposure, or none")
    if any(part[0] == "censored" for part in parts):
        parts = list(map(_as_censored, parts, data))
    return DataSets(parts, len(parts), list(data))

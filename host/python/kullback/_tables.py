"""The engine's tables of results, with a row for each field and a column for each data set."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from kullback import _core
from kullback._host_arrays import Doubles, doubles
from kullback._libraries import NUMPY, Library
from kullback._residence import Residence

if TYPE_CHECKING:
    from kullback._core import Fields

BY_PARAMETER = _core.parameter_figures
"""A fit's fields that have an entry for each parameter, and how their rows' names end."""


class Table:
    """The results of a batch, or of one data set that is on a GPU."""

    words: tuple[str, ...]
    """The fields that the table holds in code, which the host reads."""

    def __init__(
        self,
        place: Residence,
        size: int | None,
        names: list[str],
        read: Callable[[Doubles, bool], Fields],
    ) -> None:
        self._place, self._size, self._read = place, size, read
        self._rows = {name: row for row, name in enumerate(names)}

    def filled(self, fill: Callable[[Any], str]) -> Fields:
        """`fill` writes the table, and returns the device."""
        if self._size is None:
            column = np.empty((len(self._rows), 1))
            device = fill(column)
            return self._single(self._read(column, False)) | {"device": device}
        self._values = self._place.empty((len(self._rows), self._size))
        found = {"device": fill(self._place.output(self._values))}
        if self._place.library is NUMPY:
            return found | self.on_host()
        return found | self._numbers(self._values, self._place.library) | {"_table": self}

    def on_host(self) -> Fields:
        values = doubles(self._values, "the results")
        # Data sets of one kind whose results are as usual have the same words, so one is read.
        unusual = self._unusual(values)
        others, usual = np.flatnonzero(unusual), np.flatnonzero(~unusual)
        places = values[self._rows["_kind"]].astype(np.intp)
        examples = np.zeros(places.max(initial=-1) + 1, np.intp)
        examples[places[usual]] = usual
        places[others] = np.arange(len(examples), len(examples) + len(others))
        read = self._read(values.take(np.concatenate([examples, others]), axis=1), True)
        words = {name: column[places] for name, column in read.items() if type(column) is not dict}
        return self._completed(self._numbers(values, NUMPY) | words, read, places, unusual)

    def _single(self, found: Fields) -> Fields:
        """Raises the error of a data set that has no result."""
        raise NotImplementedError

    def _numbers(self, values: Any, library: Library) -> Fields:
        raise NotImplementedError

    def _unusual(self, values: Doubles) -> NDArray[np.bool_]:
        raise NotImplementedError

    def _completed(
        self, found: Fields, read: Fields, places: NDArray[np.intp], unusual: NDArray[np.bool_]
    ) -> Fields:
        return found


class SweepTable(Table):
    words = ("note", "error")

    def _single(self, found: Fields) -> Fields:
        if "error" in found:
            raise ValueError(found["error"])
        return found

    def _numbers(self, values: Any, library: Library) -> Fields:
        rows = self._rows
        types = {"best_index": "int64", "divergence": "float64", "on_edge": "bool"}
        types["sample_size"] = "float64"
        found = {name: library.row(values, rows[name], dtype) for name, dtype in types.items()}
        parameters = list(rows)[: rows["best_index"]]
        return found | {"best": {name: library.row(values, rows[name]) for name in parameters}}

    def _unusual(self, values: Doubles) -> NDArray[np.bool_]:
        failed: NDArray[np.bool_] = values[self._rows["best_index"]] < 0
        return failed


class FitTable(Table):
    words = ("status", "message", "note", "warning")

    def _single(self, found: Fields) -> Fields:
        if found["status"] == "failed":
            raise ValueError(found["message"])
        return found

    def _numbers(self, values: Any, library: Library) -> Fields:
        rows, names = self._rows, list(self._rows)
        figures = names[rows["divergence"] : rows["status"]]
        parameters = names[: rows["divergence"] : len(BY_PARAMETER)]
        found: Fields = {name: library.row(values, rows[name]) for name in figures}
        for field, ending in BY_PARAMETER.items():
            found[field] = {name: library.row(values, rows[name + ending]) for name in parameters}
        found["_covariances"] = {
            later: {
                name: library.row(values, rows[f"cov({name},{later})"]) for name in parameters[:j]
            }
            for j, later in enumerate(parameters)
        }
        return found

    def _unusual(self, values: Doubles) -> NDArray[np.bool_]:
        status, outside, noise = (
            values[self._rows[name]] for name in ("status", "_outside", "_noise")
        )
        unusual: NDArray[np.bool_] = (status != 0) | (outside > 0) | (noise != noise.max(initial=0))
        return unusual

    def _completed(
        self, found: Fields, read: Fields, places: NDArray[np.intp], unusual: NDArray[np.bool_]
    ) -> Fields:
        # With exposure, a parameter gives way to its alternative.
        absent = [name for name, column in found["parameters"].items() if np.isnan(column).all()]
        for name in absent if len(absent) == 1 < len(found["parameters"]) else ():
            for field in BY_PARAMETER:
                del found[field][name]
        # A fit that converged is its own model.
        found["_model_parameters"] = {
            name: np.where(
                unusual | np.isnan(column[places]),
                column[places],
                found["parameters"].get(name, np.nan),
            )
            for name, column in read["_model_parameters"].items()
        }
        return found

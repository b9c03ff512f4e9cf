"""Where the arrays of a sweep or a fit lie."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from kullback import _host_arrays
from kullback._data import DataSets, each_array
from kullback._grid import Axes
from kullback._libraries import NUMPY, gpu_library

if TYPE_CHECKING:
    from kullback._core import DataPart


class Residence:
    """In host memory or, if any argument is, on that GPU and in that argument's library."""

    def __init__(self, data: DataSets, axes: Axes) -> None:
        self.library = NUMPY
        for array in (*(data.parts[0][1:] if len(data.parts) == 1 else ()), *axes.values()):
            if type(array) is not np.ndarray and (own := gpu_library(array, "an argument")):
                self.library = own
                break

    def _input(self, array: Any) -> Any:
        own = gpu_library(array, "an argument")
        return array if own is None else own.export(own.dense(array), self.library.stream)

    def axes(self, axes: Axes) -> Axes:
        return axes if self.library is NUMPY else {n: self._input(v) for n, v in axes.items()}

    def parts(self, data: DataSets) -> list[DataPart]:
        if self.library is NUMPY or len(data.parts) != 1:
            return data.parts
        part = data.parts[0]
        # The engine takes them all from one memory.
        if not data.is_on_host:
            part = each_array(
                part, lambda a: self.library.upload(a) if type(a) is np.ndarray else a
            )
        return [each_array(part, self._input)]

    def empty(self, shape: tuple[int, ...]) -> Any:
        if self.library is NUMPY:
            return _host_arrays.empty(shape, "float64", "Pass keep_divergences=False, or less data")
        return self.library.empty(shape, "float64")

    def output(self, array: Any) -> Any:
        return None if array is None else self.library.export(array, self.library.stream)

    def finish(self, result: Any) -> Any:
        return result if self.library is NUMPY else self.library.finish(result)

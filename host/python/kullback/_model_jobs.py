"""Sweeps and fits as the engine runs them, here or on a worker."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from kullback import _core, _host_arrays, _options
from kullback._data import DataSets
from kullback._grid import Axes, grid_shape, make_grid
from kullback._options import Target
from kullback._results import with_request

if TYPE_CHECKING:
    from kullback._core import Fields, ModelOptions, Ranked


class SweepJob(NamedTuple):
    """All of a sweep but its data and candidates."""

    family: str
    options: ModelOptions
    paired: bool
    keep: bool

    def run(self, data: DataSets, axes: Axes, target: Target) -> Fields:
        grid = make_grid(axes, self.paired)
        table = None
        if self.keep:
            sets = () if data.size is None else (data.size,)
            shape = sets + grid_shape(axes, grid, self.paired)
            table = _host_arrays.empty(shape, "float64", "Pass keep_divergences=False")
        where = target.placement()
        found = _core.sweep(
            data.parts, data.is_batch, self.family, grid, self.options, table, where
        )
        found["divergences"], found["candidates"] = table, grid.count
        return found


class FitJob:
    """All of a fit but its data and family."""

    def __init__(
        self, options: ModelOptions, fixed: Mapping[str, float] | None, confidence: float
    ) -> None:
        self._options = options
        self._fixed = _options.named_numbers(fixed, "fixed")
        self._confidence = _options.number(confidence, "confidence")

    def run(self, data: DataSets, family: str, target: Target) -> Fields:
        return _core.fit(
            data.parts,
            data.is_batch,
            family,
            self._options,
            self._fixed,
            self._confidence,
            target.placement(),
        )

    def rank(self, data: DataSets, families: list[str], target: Target) -> list[Ranked]:
        return _core.rank(
            data.parts,
            data.is_batch,
            families,
            self._options,
            self._fixed,
            self._confidence,
            target.placement(),
        )

    def described(self, found: Fields, data: DataSets, family: str) -> Fields:
        found["confidence"] = self._confidence
        return with_request(found, data, family, self._options)

"""Sweeps and fits as the engine runs them, here or on a worker."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from kullback import _core, _options
from kullback._data import DataSets
from kullback._formulas import engine_name
from kullback._grid import Axes, grid_shape, make_grid
from kullback._options import Target
from kullback._residence import Residence
from kullback._results import with_request
from kullback._tables import FitTable, SweepTable

if TYPE_CHECKING:
    from kullback._core import Fields, ModelOptions, Ranked


class SweepJob(NamedTuple):
    """All of a sweep but its data and candidates."""

    family: str
    options: ModelOptions
    paired: bool
    keep: bool
    top: int = 0
    profiles: tuple[str, ...] = ()

    def run(self, data: DataSets, axes: Axes, target: Target) -> Fields:
        place = Residence(data, axes)
        grid = make_grid(place.axes(axes), self.paired)
        kept, sets = None, () if data.size is None else (data.size,)
        if self.keep:
            kept = place.empty(sets + grid_shape(axes, grid, self.paired))
        family = engine_name(self.family)
        asked = family, grid, self.options
        arguments = place.parts(data), *asked, place.output(kept), (self.top, self.profiles)
        where = target.placement(place.library.stream)
        if data.is_single_on_host:
            found = _core.sweep(*arguments, where)
        else:
            table = SweepTable(
                place,
                data.size,
                _core.sweep_fields(family, grid),
                lambda values, batch: _core.read_sweeps(values, batch, *asked),
            )
            summaries: Fields = {}

            def fill(values: Any) -> str:
                summaries.update(_core.sweep_into(*arguments, values, where))
                return str(summaries["device"])

            found = table.filled(fill) | summaries
        if self.top:
            shape = (*sets, min(self.top, grid.count))
            found["top"] = {name: each.reshape(shape) for name, each in found["top"].items()}
        if self.profiles:
            sizes = dict(zip(axes, grid.sizes(), strict=True))
            flat = found["_profiles"].items()
            found["_profiles"] = {name: each.reshape(*sets, sizes[name]) for name, each in flat}
        found["divergences"] = kept if kept is None else place.finish(kept)
        found["candidates"] = grid.count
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
        asked = engine_name(family), self._options, self._fixed, self._confidence
        if data.is_single_on_host:
            return _core.fit(data.parts, *asked, target.placement())
        place = Residence(data, {})
        where = target.placement(place.library.stream)
        table = self.table(place, data.size, family)
        return table.filled(lambda values: _core.fit_into(place.parts(data), *asked, values, where))

    def table(self, place: Residence, size: int | None, family: str) -> FitTable:
        asked = engine_name(family), self._options, self._fixed, self._confidence
        return FitTable(
            place,
            size,
            _core.fit_fields(*asked),
            lambda values, batch: _core.read_fits(values, batch, *asked),
        )

    def rank(self, data: DataSets, families: list[str], by: str, target: Target) -> list[Ranked]:
        return _core.rank(
            data.parts,
            data.is_batch,
            families,
            self._options,
            self._fixed,
            self._confidence,
            by,
            target.placement(),
        )

    def described(self, found: Fields, data: DataSets, family: str, target: Target) -> Fields:
        found["confidence"] = self._confidence
        found["_asked"] = tuple(self._fixed), self._options[3], *target
        return with_request(found, data, family, self._options)

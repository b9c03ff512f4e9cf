"""The results of sweeps."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from kullback import _core
from kullback._chart import Chart
from kullback._grid import Axes, for_engine, on_host
from kullback._host_arrays import Doubles, doubles
from kullback._model import Model
from kullback._results import Batch, Result, assignments, figure


class _Swept(Result):
    grid: Axes
    """Each parameter's values, or the text of its range."""
    paired: bool
    candidates: int
    divergences: Doubles | None
    """Every candidate's, with an axis for each parameter that is not a scalar; or None."""


class Sweep(_Swept):
    """The best of a grid of candidates."""

    best: dict[str, float]
    best_index: int
    """Into the flattened `divergences`."""
    divergence: float
    on_edge: bool
    """Whether the best has a parameter at an end of its axis, so the optimum may lie beyond."""
    note: str | None
    """What a reader must know about the divergence, such as that it is an estimate."""

    @property
    def model(self) -> Model:
        """The best candidate."""
        return Model(self.family, self.best, self.truncate)

    def plot(self) -> Chart:
        """Draw the divergence: a curve over one parameter, or a heat map over two."""
        if self.divergences is None:
            raise ValueError("the sweep kept no divergences: pass keep_divergences=True")
        best = self.model._spec(), self.best_index, self.divergence, self.on_edge
        axes, table = for_engine(on_host(self.grid)), doubles(self.divergences, "divergences")
        return Chart(_core.sweep_chart(axes, self.paired, table, *best, self.measure, self.unit))

    def __repr__(self) -> str:
        edge = "; on the edge of the grid, so the optimum may lie beyond" if self.on_edge else ""
        note = f"; {self.note}" if self.note else ""
        return (
            f"<Sweep: {self.family}({assignments(self.best)}) is the best of {self.candidates}, "
            f"{self.measure} {figure(self.divergence)} {self.unit}{edge}{note}>"
        )


class SweepBatch(_Swept, Batch[Sweep]):
    """The fields of `Sweep`, each with a leading axis of data sets."""

    best: dict[str, Doubles]
    best_index: NDArray[np.int64]
    divergence: Doubles
    on_edge: NDArray[np.bool_]
    note: NDArray[np.object_]
    error: NDArray[np.object_]
    """Why a data set has no result, or None. Indexing such a data set raises the error."""

    def _single(self, entries: dict[str, Any]) -> Sweep:
        if error := entries.pop("error"):
            raise ValueError(error)
        if isinstance(entries["divergences"], float):
            entries["divergences"] = np.asarray(entries["divergences"])
        return Sweep(entries | {"grid": self.grid})

    def _columns(self) -> dict[str, Any]:
        names = ("best_index", "divergence", "on_edge", "error")
        return self.best | {name: getattr(self, name) for name in names}

    def __repr__(self) -> str:
        on_edge = np.count_nonzero(self._on_host().on_edge)
        return (
            f"<SweepBatch: {self.family}, {len(self)} data sets, {self.candidates} candidates, "
            f"{self.measure} in {self.unit}; {on_edge} on the edge, "
            f"{np.count_nonzero(self.error)} failed>"
        )

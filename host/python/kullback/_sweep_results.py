"""The results of sweeps."""

from __future__ import annotations

import math
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from kullback import _core, _options
from kullback._chart import Chart
from kullback._grid import Axes, for_engine, make_grid, on_host
from kullback._host_arrays import Doubles, doubles
from kullback._model import Model
from kullback._model_jobs import SweepJob
from kullback._options import Target
from kullback._results import Batch, Result, assignments, figure
from kullback._top import Top

if TYPE_CHECKING:
    from kullback._core import Fields, ModelOptions


class _Swept(Result):
    grid: Axes
    """Each parameter's values, or the text of its range."""
    paired: bool
    candidates: int
    divergences: Doubles | None
    """Every candidate's, with an axis for each parameter that is not a scalar; or None."""
    divergence: Any
    top: Top | None = None
    """The best candidates, if `top` asked for them."""
    _bins: int | None = None

    @cached_property
    def sample_size(self) -> Any:
        """None, or in a batch NaN, for weights and densities."""
        # Only a result of 0.1.0 lacks it, whose divergences need not be today's.
        return self._run(keep=False)["sample_size"]

    def values(self, name: str) -> Doubles:
        """Return a parameter's values in the grid, as an array."""
        self._check_name(name)
        own = make_grid(on_host({name: self.grid[name]}), False)
        return own.values(0, 0, own.count)

    def profile(self, name: str) -> Doubles:
        """Return the least divergence at each of `values(name)`, over the other parameters.

        A sweep that kept no divergences runs once more for it, and again stores none.

        >>> import kullback as kb
        >>> grid = {"mu": [0, 1, 2], "sigma": "0.5:2:0.5"}
        >>> kb.sweep(kb.Bins([-1, 0, 1, 2], [1, 2, 2]), "normal", grid).profile("mu").round(2)
        array([0.39, 0.2 , 0.77])
        """
        self._check_name(name)
        sizes = dict(
            zip(self.grid, make_grid(on_host(self.grid), self.paired).sizes(), strict=True)
        )
        if self.divergences is not None and not self.paired:
            sets = np.shape(self.divergence)
            table = doubles(self.divergences, "divergences").reshape(*sets, *sizes.values())
            others = tuple(len(sets) + at for at, each in enumerate(sizes) if each != name)
            least: Doubles = table.min(axis=others)
            return np.where(np.isnan(self._least()).reshape(*sets, 1), np.nan, least)
        known: dict[str, Doubles] = vars(self).setdefault("_profiles", {})
        if name not in known:
            # Those that are small come along, which spares another sweep.
            most = 10_000_000 // max(np.size(self._least()), 1)
            names = {name, *(each for each, size in sizes.items() if size <= most)}
            known |= self._again(keep=False, profiles=tuple(names))["_profiles"]
        return known[name].copy()

    def region(self, level: float = 0.95) -> NDArray[np.bool_]:
        """Mark the candidates in the confidence region, in an array shaped like `divergences`.

        They are those that a likelihood-ratio test against the best does not reject. It needs the
        measure "kl", and counts rather than weights.

        >>> import kullback as kb
        >>> calls = kb.sweep([9, 12, 7, 11], "poisson", {"lambda": "5:15:1"})
        >>> calls.values("lambda")[calls.region(0.95)]
        array([ 7.,  8.,  9., 10., 11., 12., 13.])
        """
        sizes = self._sizes()
        known = sizes[sizes > 0]
        grid = make_grid(on_host(self.grid), self.paired)
        margin = _core.region_margin(
            grid,
            self._request(),
            known[0] if known.size else math.nan,
            _options.number(level, "level"),
        )
        kept = (
            self._again(keep=True)["divergences"] if self.divergences is None else self.divergences
        )
        table, limits = doubles(kept, "divergences"), self._least() + margin / sizes
        return np.asarray(table <= limits.reshape(limits.shape + (1,) * (table.ndim - limits.ndim)))

    def _check_name(self, name: str) -> None:
        if _options.text(name, "a parameter") not in self.grid:
            raise ValueError(f"the grid has no {name!r}: use one of {', '.join(self.grid)}")

    def _least(self) -> Doubles:
        return doubles(self.divergence, "divergence")

    def _sizes(self) -> Doubles:
        return doubles(math.nan if self.sample_size is None else self.sample_size, "sample_size")

    def _request(self) -> ModelOptions:
        return self.measure, self.base, self.truncate, self._bins

    def _run(self, keep: bool, profiles: tuple[str, ...] = ()) -> Fields:
        job = SweepJob(self.family, self._request(), self.paired, keep, 0, profiles)
        device = self.device if self.device in ("cpu", "reference") else "auto"
        return job.run(self._data, self.grid, Target(device, None))

    def _again(self, keep: bool, profiles: tuple[str, ...] = ()) -> Fields:
        """Sweep once more, for what the first did not keep."""
        found = self._run(keep, profiles)
        least = doubles(found["divergence"], "divergence")
        if not np.allclose(least, self._least(), rtol=1e-8, atol=1e-7, equal_nan=True):
            raise ValueError("the data, the grid or kullback itself has changed: sweep again")
        return found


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
        """Draw a curve over one parameter or a heat map over two, with the confidence region."""
        if self.divergences is None:
            raise ValueError("the sweep kept no divergences: pass keep_divergences=True")
        best = self.model._spec(), self.best_index, self.divergence, self.on_edge
        axes, table = for_engine(on_host(self.grid)), doubles(self.divergences, "divergences")
        return Chart(
            _core.sweep_chart(
                axes, self.paired, table, *best, float(self._sizes()), self.measure, self.base
            )
        )

    def __repr__(self) -> str:
        edge = "; on the edge of the grid, so the optimum may lie beyond" if self.on_edge else ""
        note = f"; {self.note}" if self.note else ""
        amount = f"{figure(self.divergence)} {self.unit}".rstrip()
        return (
            f"<Sweep: {self.family}({assignments(self.best)}) is the best of {self.candidates}, "
            f"{self.measure} {amount}{edge}{note}>"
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
            f"{self._quantity()}; {on_edge} on the edge, "
            f"{np.count_nonzero(self.error)} failed>"
        )

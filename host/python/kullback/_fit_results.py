"""The results of fits and rankings."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kullback import _core, _options
from kullback._chart import Chart
from kullback._formulas import DefinedFamily
from kullback._host_arrays import Doubles
from kullback._model import Model
from kullback._results import Batch, Result, figure
from kullback._tables import BY_PARAMETER

Number = TypeVar("Number")
Estimate = TypeVar("Estimate")
Text = TypeVar("Text")

_STATISTICS = dict.fromkeys(["divergence", "sample_size", *_core.fit_statistics])


class _Fitted(Result, Generic[Estimate, Number, Text]):
    status: Text
    """One of "converged", "boundary", "not_converged" and, in a batch, "failed"."""
    message: Text
    """What the boundary means, why the fit did not converge, or why it failed."""
    note: Text
    """What a reader must know about the divergence, such as that it is an estimate."""
    warning: Text
    """Why the fit may mislead."""
    parameters: dict[str, Estimate]
    """Fixed ones too. At a boundary some may be infinite."""
    standard_errors: dict[str, Number]
    confidence: float
    lower: dict[str, Number]
    """The lower ends of the confidence intervals."""
    upper: dict[str, Number]
    divergence: Estimate
    sample_size: Number
    log_likelihood: Number
    aic: Number
    bic: Number
    g_statistic: Number
    degrees_of_freedom: Number
    p_value: Number
    """Of the G-test: a small one says that the family does not fit."""
    _model_family: Text
    _model_parameters: dict[str, Number]


class Fit(_Fitted[float, float | None, str | None]):
    """The parameters of least divergence. A figure that has no meaning here is None."""

    @property
    def converged(self) -> bool:
        """Whether the parameters are an optimum, inside the domain or on its boundary."""
        return self.status in ("converged", "boundary")

    @property
    def boundary(self) -> str | None:
        """What it means that the optimum is on the domain's edge or at infinity, if it is."""
        return self.message if self.status == "boundary" else None

    @property
    def model(self) -> Model:
        """The fitted distribution or, at a boundary, the one that it tends to."""
        if self._model_family is None:
            raise ValueError(f"the fit of {self.family} has no model: {self.message}")
        known = {name: value for name, value in self._model_parameters.items() if value is not None}
        defined = isinstance(self.family, DefinedFamily)
        return Model(self.family if defined else self._model_family, known, self.truncate)

    def pdf(self, x: ArrayLike) -> Any:
        """Return the model's density, or its PMF if it is discrete."""
        return self.model.pdf(x)

    pmf = pdf

    def logpdf(self, x: ArrayLike) -> Any:
        """Return the logarithm of `pdf`."""
        return self.model.logpdf(x)

    logpmf = logpdf

    def cdf(self, x: ArrayLike) -> Any:
        """Return the model's P(X <= x)."""
        return self.model.cdf(x)

    def to_scipy(self) -> Any:
        """Return the model as a frozen `scipy.stats` distribution."""
        return self.model.to_scipy()

    def plot(
        self,
        first: str | None = None,
        /,
        *,
        kind: str | None = None,
        x_label: str = "value",
        log: bool | None = None,
    ) -> Chart:
        """Draw the model against the data.

        Args:
            first: The `kind` if it names one, and otherwise the `x_label`.
            kind: "density", "cdf", "qq" or "survival". By default the first, or for censored data
                the second.
            x_label: What the data's values are.
            log: Whether the data's axis is logarithmic. By default it is for "survival", and where
                the data spans decades.
        """
        return Ranking((self,), {}).plot(first, kind=kind, x_label=x_label, log=log)

    def _summary(self) -> str:
        if self.status == "failed":
            return f"{self.family} FAILED: {self.message}"
        estimates = ", ".join(
            f"{name}={figure(value)}"
            + ("" if (error := self.standard_errors.get(name)) is None else f" ± {error:.3g}")
            for name, value in self.parameters.items()
        )
        parts = [
            f"{self.family}({estimates})",
            f"{self.measure} {self.divergence:.6g} {self.unit}".rstrip(),
        ]
        parts += [] if self.aic is None else [f"AIC {self.aic:.2f}", f"BIC {self.bic:.2f}"]
        parts += [] if self.p_value is None else [f"p-value {self.p_value:.3g}"]
        state = "at a boundary" if self.converged else "NOT CONVERGED"
        return ", ".join(parts) + (
            "" if self.status == "converged" else f"; {state}: {self.message}"
        )

    def __repr__(self) -> str:
        return f"<Fit: {'; '.join(filter(None, [self.warning, self._summary(), self.note]))}>"


class FitBatch(_Fitted[Doubles, Doubles, NDArray[np.object_]], Batch[Fit]):
    """The fields of `Fit`, each with a leading axis of data sets. A missing figure is NaN."""

    @property
    def converged(self) -> NDArray[np.bool_]:
        return np.isin(self.status, ("converged", "boundary"))

    @property
    def boundary(self) -> NDArray[np.object_]:
        return np.where(self.status == "boundary", self.message, np.array(None))

    def _single(self, entries: dict[str, Any]) -> Fit:
        # A table on a GPU still has the parameter that exposure leaves out.
        if entries["status"] != "failed":
            absent = {name for name, value in entries["parameters"].items() if value is None}
            for field in BY_PARAMETER:
                entries[field] = {k: v for k, v in entries[field].items() if k not in absent}
        return Fit(entries)

    def _columns(self) -> dict[str, Any]:
        figures = {
            name + suffix: getattr(self, field)[name]
            for name in self.parameters
            for field, suffix in BY_PARAMETER.items()
            if name in getattr(self, field)
        }
        others = {name: getattr(self, name) for name in (*_STATISTICS, "status", "message")}
        return figures | others

    def __repr__(self) -> str:
        tally = "".join(f", {count} {name}" for name, count in Counter(self.status).most_common())
        return f"<FitBatch: {self.family}, {self._quantity()}; {len(self)} data sets{tally}>"


@dataclass(frozen=True, eq=False, repr=False)
class Ranking(Sequence[Fit]):
    """Fits of several families, best first. Index it by position or by a family's name."""

    fits: tuple[Fit, ...]
    skipped: dict[str, str]
    """The reason for each family that has no fit."""
    warning: str | None = None
    """The best fit's warning, or that the test of fit rejects every family."""

    def __len__(self) -> int:
        return len(self.fits)

    @overload
    def __getitem__(self, key: int | str) -> Fit: ...
    @overload
    def __getitem__(self, key: slice) -> Ranking: ...
    def __getitem__(self, key: int | str | slice) -> Fit | Ranking:
        if isinstance(key, slice):
            return Ranking(self.fits[key], self.skipped, self.warning)
        if not isinstance(key, str):
            return self.fits[key]
        if key in self.skipped:
            raise KeyError(f"{key} was skipped: {self.skipped[key]}")
        by_family = {each.family: each for each in self.fits}
        if key not in by_family:
            raise KeyError(f"{key} is not among those ranked: {', '.join(by_family)}")
        return by_family[key]

    def __contains__(self, value: object) -> bool:
        return any(value in (each, each.family) for each in self.fits)

    def plot(
        self,
        first: str | None = None,
        /,
        *,
        kind: str | None = None,
        x_label: str = "value",
        log: bool | None = None,
    ) -> Chart:
        """Draw the best five models against the data, as `Fit.plot` draws one."""
        if kind is None and first in _core.fit_charts:
            kind = first
        elif first is not None:
            x_label = first
        if not self.fits:
            raise ValueError("no family fits the data, so there is nothing to draw")
        models = [each.model._spec() for each in self.fits]
        kind = None if kind is None else _options.text(kind, "kind")
        log = None if log is None else _options.flag(log, "log")
        data = self.fits[0]._data.on_host().parts
        return Chart(_core.fit_chart(data, models, kind, str(x_label), log))

    def to_frame(self) -> Any:
        """Return a pandas DataFrame with one row for each family."""
        import pandas as pd

        names = ("family", "parameters", *_STATISTICS, "status", "message")
        rows = [[getattr(each, name) for name in names] for each in self.fits]
        return pd.DataFrame(rows, columns=names).set_index("family")

    def __repr__(self) -> str:
        lines = [f"{place}. {each._summary()}" for place, each in enumerate(self.fits, 1)]
        lines += [f"skipped {family}: {reason}" for family, reason in self.skipped.items()]
        lines += dict.fromkeys(each.note for each in self.fits if each.note)
        return "\n  ".join([f"<Ranking: {self.warning or ''}".rstrip(), *lines]) + ">"

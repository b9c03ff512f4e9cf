"""The results of fits and rankings."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kullback import _core, _options
from kullback._chart import Chart
from kullback._data import DataSets
from kullback._formulas import DefinedFamily, engine_name
from kullback._host_arrays import Doubles, doubles
from kullback._model import Model
from kullback._model_jobs import FitJob
from kullback._options import Target
from kullback._residence import Residence
from kullback._results import Batch, Result, figure
from kullback._tables import BY_PARAMETER

if TYPE_CHECKING:
    from kullback._core import FitSpec, ModelOptions

Number = TypeVar("Number")
Estimate = TypeVar("Estimate")
Text = TypeVar("Text")

_STATISTICS = dict.fromkeys(["divergence", "sample_size", *_core.fit_statistics])


class Quantile(NamedTuple):
    """A quantile of a fitted model, and the ends of its profile-likelihood interval."""

    value: Any
    lower: Any
    upper: Any


class GoodnessOfFit(NamedTuple):
    """A test's statistic, and the share of data sets drawn from the fit that reach it."""

    statistic: Any
    p_value: Any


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
    _covariances: dict[str, dict[str, Any]]
    """Of each parameter with each earlier one."""
    _asked: tuple[tuple[tuple[str, float], ...], int | None, str, int | None]
    """What was fixed, the number of bins, the device and the threads."""
    _rounded = False

    def _request(self) -> tuple[ModelOptions, dict[str, float]]:
        """The options and the fixed parameters."""
        if "_asked" not in vars(self):
            raise ValueError("kullback 0.1.0 did not save which parameters were fixed: fit again")
        # In a ranking, other families' parameters may have been fixed too.
        fixed = {name: value for name, value in self._asked[0] if name in self.parameters}
        return (self.measure, self.base, self.truncate, self._asked[1]), fixed

    def _target(self, device: str | None = None, threads: int | None = None) -> Target:
        usual = Target(*self._asked[2:])
        return Target(device or usual.device, usual.threads if threads is None else threads)

    def _covariance(self) -> Doubles:
        options, fixed = self._request()
        if "_covariances" not in vars(self):
            job = FitJob(options, fixed, self.confidence)
            self._covariances = job.run(self._data, self.family, self._target())["_covariances"]
        held = {*fixed, *_core.given_parameters(engine_name(self.family))}
        names = list(self.parameters)
        sets = () if self._data.size is None else (self._data.size,)
        matrix = np.empty((*sets, len(names), len(names)))
        for j, later in enumerate(names):
            error = np.array(self.standard_errors[later], float)
            matrix[..., j, j] = 0 if later in held else error * error
            for i, name in enumerate(names[:j]):
                entry = self._covariances.get(later, {}).get(name)
                matrix[..., i, j] = matrix[..., j, i] = np.array(entry, float)
        return matrix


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

    @property
    def covariance(self) -> Doubles | None:
        """Of the `parameters`, in their order; None if none has a standard error.

        A fixed parameter has zeros, and another that has no standard error has NaN.
        """
        has_errors = any(error is not None for error in self.standard_errors.values())
        return self._covariance() if has_errors else None

    def _spec(self, confidence: float | None = None) -> FitSpec:
        options, fixed = self._request()
        level = self.confidence if confidence is None else _options.number(confidence, "confidence")
        known = [(name, value) for name, value in self.parameters.items() if value is not None]
        return (
            self._data.on_host().parts[0],
            engine_name(self.family),
            options,
            list(fixed.items()),
            level,
            str(self.status),
            known,
            self.model._spec(),
            math.nan if self.sample_size is None else self.sample_size,
            math.nan if self.log_likelihood is None else self.log_likelihood,
            self._rounded,
        )

    def quantile(
        self,
        p: ArrayLike,
        *,
        confidence: float | None = None,
        device: str | None = None,
        threads: int | None = None,
    ) -> Quantile:
        """Return the model's quantile with its profile-likelihood interval, in the shape of `p`.

        The level, the device and the threads are the fit's unless they are given. Without a
        likelihood there is no interval.

        >>> import kullback as kb
        >>> waits = kb.fit([3, 1, 12, 7, 4, 2, 9, 5], "exponential")
        >>> print("{:.1f} ({:.1f} to {:.1f})".format(*waits.quantile(0.99)))
        24.8 (13.3 to 54.2)
        """
        shares, spec = doubles(p, "p"), self._spec(confidence)
        found = _core.fit_quantile(spec, shares.ravel(), self._target(device, threads).placement())
        if shares.ndim == 0:
            return Quantile(*(None if math.isnan(each) else each for each in found.tolist()))
        return Quantile(*found.reshape(3, *shares.shape))

    def bootstrap(
        self, n: int, seed: int = 0, *, device: str | None = None, threads: int | None = None
    ) -> FitBatch:
        """Draw `n` data sets like this one from the model, and return their fits.

        >>> import kullback as kb
        >>> kb.fit([3, 1, 12, 7, 4, 2, 9, 5], "exponential").bootstrap(1000)
        <FitBatch: exponential, kl in nats; 1000 data sets, 1000 converged>
        """
        size, seed, spec = _options.positive_integer(n, "n"), _options.seed(seed), self._spec()
        target = self._target(device, threads)
        first = DataSets([_core.bootstrap_data(spec, seed, 0, 1)], size)
        job = FitJob(*self._request(), self.confidence)
        table = job.table(Residence(first, {}), size, self.family)
        found = table.filled(
            lambda into: _core.bootstrap_into(spec, seed, into, target.placement())
        )
        found["_drawn_from"] = self, seed
        return FitBatch(job.described(found, first, self.family, target))

    def test(
        self,
        statistic: str = "ad",
        n: int = 999,
        seed: int = 0,
        *,
        device: str | None = None,
        threads: int | None = None,
    ) -> GoodnessOfFit:
        """Test whether the family fits, against `n` data sets that are drawn and fitted.

        The statistic is Kolmogorov and Smirnov's "ks", Cramér and von Mises's "cvm" or Anderson
        and Darling's "ad", which gives the tails most weight.

        >>> import kullback as kb
        >>> kb.fit([21, 19, 22, 20, 23, 18, 21.5, 20.5], "exponential").test("ks").p_value < 0.01
        True
        """
        name, spec = _options.text(statistic, "statistic"), self._spec()
        plan = _options.positive_integer(n, "n"), _options.seed(seed)
        found = _core.test(spec, name, *plan, self._target(device, threads).placement())
        return GoodnessOfFit(*(None if math.isnan(each) else each for each in found))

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

    @property
    def covariance(self) -> Doubles:
        """A matrix for each data set, in host memory."""
        return self._on_host()._covariance()

    def quantile(self, p: ArrayLike, *, confidence: float | None = None) -> Quantile:
        """Return each fit's `quantile`, as arrays with a leading axis of data sets."""
        shares = doubles(p, "p")
        found = np.full((3, len(self), shares.size), np.nan)
        for row, each in enumerate(self):
            if each.status != "failed":
                found[:, row] = each.quantile(shares.ravel(), confidence=confidence)
        return Quantile(*found.reshape(3, len(self), *shares.shape))

    def test(self, statistic: str = "ad", n: int = 999, seed: int = 0) -> GoodnessOfFit:
        """Return each fit's `test`, as arrays, with NaN for data that has none."""
        found = np.full((2, len(self)), np.nan)
        refusals = []
        for row, each in enumerate(self):
            try:
                found[:, row] = np.array(each.test(statistic, n, seed), float)
            except ValueError as error:  # noqa: PERF203
                refusals.append(error)
        if refusals and len(refusals) == len(self):
            raise refusals[0]
        return GoodnessOfFit(*found)

    def _data_at(self, row: int) -> DataSets:
        if "_drawn_from" not in vars(self):
            return super()._data_at(row)
        # A bootstrap keeps no data, but can draw it again, a few data sets at a time.
        source, seed = vars(self)["_drawn_from"]
        count = min(max(2**16 // self._data.parts[0][1].size, 1), len(self))
        first = row - row % count
        block = self._cache.get("drawn")
        if block is None or block[0] != first:
            part = _core.bootstrap_data(source._spec(), seed, first, count)
            block = self._cache["drawn"] = first, DataSets([part], count)
        return block[1].single(row - first)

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

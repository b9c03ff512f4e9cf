"""A family at one choice of its parameters."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from kullback import _core, _options
from kullback._formulas import engine_name
from kullback._host_arrays import Doubles, doubles

if TYPE_CHECKING:
    from kullback._core import ModelSpec


@dataclass(frozen=True)
class Model:
    """A distribution, renormalised over the closed range `truncate` if there is one.

    >>> import kullback as kb
    >>> kb.Model("binomial", {"n": 2, "p": 0.5}).pmf([0, 1, 2]).round(12)
    array([0.25, 0.5 , 0.25])
    """

    family: str
    parameters: dict[str, float]
    truncate: _options.Truncation | None = None

    def _spec(self) -> ModelSpec:
        parameters = _options.named_numbers(self.parameters, "parameters")
        return engine_name(self.family), parameters, _options.closed_range(self.truncate)

    def _evaluate(self, function: Callable[[ModelSpec, Doubles], Doubles], x: ArrayLike) -> Any:
        points = doubles(x, "x")
        return function(self._spec(), points.ravel()).reshape(points.shape)[()]

    def pdf(self, x: ArrayLike) -> Any:
        """Return the density, or the PMF of a discrete family, in the shape of `x`."""
        return self._evaluate(_core.pdf, x)

    pmf = pdf

    def cdf(self, x: ArrayLike) -> Any:
        """Return P(X <= x), in the shape of `x`."""
        return self._evaluate(_core.cdf, x)

    def to_scipy(self) -> Any:
        """Return the same distribution as a frozen `scipy.stats` one.

        Where SciPy lacks the family or the model is truncated, it is a generic SciPy distribution
        on this model's PMF or density and CDF.

        >>> import kullback as kb
        >>> print(kb.Model("gamma", {"shape": 3, "rate": 2}).to_scipy().mean())
        1.5
        """
        from kullback._scipy import frozen

        return frozen(self)

"""A family at one choice of its parameters."""

from __future__ import annotations

import math
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kullback import _core, _options
from kullback._catalogue import families
from kullback._formulas import DefinedFamily, engine_name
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

    def _evaluate(
        self, function: Callable[[ModelSpec, Doubles], Doubles], x: ArrayLike, name: str = "x"
    ) -> Any:
        points = doubles(x, name)
        return function(self._spec(), points.ravel()).reshape(points.shape)[()]

    def pdf(self, x: ArrayLike) -> Any:
        """Return the density, or the PMF of a discrete family, in the shape of `x`."""
        return self._evaluate(_core.pdf, x)

    pmf = pdf

    def logpdf(self, x: ArrayLike) -> Any:
        """Return the logarithm of `pdf`, which does not underflow."""
        return self._evaluate(_core.logpdf, x)

    logpmf = logpdf

    def cdf(self, x: ArrayLike) -> Any:
        """Return P(X <= x), in the shape of `x`."""
        return self._evaluate(_core.cdf, x)

    def quantile(self, p: ArrayLike) -> Any:
        """Return the least x with P(X <= x) >= p, in the shape of `p`.

        >>> import kullback as kb
        >>> kb.Model("poisson", {"lambda": 3}).quantile([0.5, 0.99])
        array([3., 8.])
        """
        return self._evaluate(_core.quantile, p, "p")

    def sample(self, size: int | tuple[int, ...], seed: int | None = None) -> NDArray[Any]:
        """Return an array of independent draws, which are integers if the family is discrete.

        Without a `seed`, each call gives new ones.

        >>> import kullback as kb
        >>> kb.Model("poisson", {"lambda": 3}).sample((2, 5), seed=1).shape
        (2, 5)
        """
        lengths = size if isinstance(size, tuple | list) else (size,)
        shape = [_options.integer(length, "size") for length in lengths]
        if min(shape, default=0) < 0 or math.prod(shape) >= 2**63:
            raise ValueError(f"size must be the shape of an array, not {size!r}")
        seed = secrets.randbits(64) if seed is None else _options.seed(seed)
        draws = _core.sample(self._spec(), math.prod(shape), seed).reshape(shape)
        family = self.family if isinstance(self.family, DefinedFamily) else families()[self.family]
        # A heavy tail can outgrow the integers.
        fit_integers = family.discrete and np.abs(draws).max(initial=0) < 2.0**63
        return draws.astype(np.int64) if fit_integers else draws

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

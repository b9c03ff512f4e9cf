"""Prints the near-minimax coefficients in kernels/math and in the JS and logit terms.

Needs mpmath. Each fit is Lawson's reweighted least squares on Chebyshev points.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import mpmath as mp  # type: ignore[import-untyped]

mp.mp.dps = 60
POINTS = 100


def fit(
    name: str,
    low: float,
    high: float,
    target: Callable[[Any], Any],
    basis: Callable[[Any], list[Any]],
) -> None:
    points = [
        low + (high - low) * mp.sin(mp.pi * (i + 0.5) / (2 * POINTS)) ** 2 for i in range(POINTS)
    ]
    rows = mp.matrix([basis(x) for x in points])
    wanted = mp.matrix([target(x) for x in points])
    weights = [mp.mpf(1)] * POINTS
    for _ in range(6):
        weighted = rows.T * mp.diag(weights)
        solution = mp.lu_solve(weighted * rows, weighted * wanted)
        errors = [abs(error) for error in rows * solution - wanted]
        weights = [w * error / max(errors) for w, error in zip(weights, errors, strict=True)]
    print(f"{name}, error {float(max(errors)):.1e}:", [float(c) for c in solution])


def powers(degree: int, x: Any) -> list[Any]:
    return [x**k for k in range(degree + 1)]


def js_basis(degree: int, v: Any) -> list[Any]:
    smooth = powers(degree, v)[1:]
    return smooth + [power * mp.log(v, 2) for power in smooth]


def exp2_basis(x: Any) -> list[Any]:
    """Over 2^x, which makes the error relative."""
    return [power / 2**x for power in powers(5, x)[1:]]


def atanh_remainder(z: Any) -> Any:
    s = mp.sqrt(z)
    return 2 * (mp.atanh(s) - s) / s**3


def js_shape(v: Any) -> Any:
    s = mp.sqrt(1 - v)
    return ((1 + s) * mp.log1p(s) + (1 - s) * mp.log1p(-s)) / (4 * s * s) - mp.log(2) / 2


def normal_tail(degree: int) -> None:
    """P(Z > z) = exp(-z^2 / 2) u P(1 - 9 u) with u = 1 / (z + 4.5), to an absolute error."""

    def weight(z: Any) -> Any:
        # The floor keeps the far tail's first digits right, and so its sign.
        return mp.exp(-z * z / 2) + mp.mpf("1e-12")

    def distance(t: Any) -> Any:
        return 9 / (1 - t) - 4.5

    def target(t: Any) -> Any:
        z = distance(t)
        return mp.ncdf(-z) * mp.exp(z * z / 2) * weight(z)

    def basis(t: Any) -> list[Any]:
        z = distance(t)
        return [power * weight(z) / (z + 4.5) for power in powers(degree, t)]

    fit("normal tail", -1, 0.9, target, basis)


def main() -> None:
    for name, remainder, log, js in (("float", 2, 6, 4), ("double", 6, 15, 8)):
        fit(f"{name} atanh", 0, 0.0401, atanh_remainder, partial(powers, remainder))
        fit(f"{name} log2", -0.5, 0.5, lambda t: mp.log(t + 1.5, 2), partial(powers, log))
        fit(f"{name} js", 0, 1, js_shape, partial(js_basis, js))
    fit("table log2", -1 / 33, 1 / 33, lambda r: mp.log(1 + r, 2), lambda r: powers(6, r)[1:])
    fit("float exp2, less 1", -0.5, 0.5, lambda x: 1 - 2**-x, exp2_basis)
    fit("float logit kl", -0.25, 0.25, lambda d: (d + mp.expm1(-d)) / d**2, partial(powers, 3))
    normal_tail(13)


if __name__ == "__main__":
    main()

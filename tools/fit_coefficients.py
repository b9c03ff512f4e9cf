"""Prints the near-minimax coefficients of kernels/math/logarithms.hpp and kernels/measures/js.hpp.

Needs mpmath. Each fit is Lawson's reweighted least squares on Chebyshev points.
"""

from collections.abc import Callable

import mpmath as mp  # type: ignore[import-untyped]

mp.mp.dps = 60


def fit(
    name: str,
    low: float,
    high: float,
    target: Callable[[mp.mpf], mp.mpf],
    basis: Callable[[mp.mpf], list[mp.mpf]],
) -> None:
    count = 100
    points = [
        low + (high - low) * mp.sin(mp.pi * (i + 0.5) / (2 * count)) ** 2
        for i in range(count)
    ]
    rows = mp.matrix([basis(x) for x in points])
    wanted = mp.matrix([target(x) for x in points])
    weights = [mp.mpf(1)] * count
    for _ in range(6):
        weighted = mp.matrix(
            [[w * b for b in row] for w, row in zip(weights, rows.tolist())]
        ).T
        solution = mp.lu_solve(weighted * rows, weighted * wanted)
        errors = [abs(error) for error in rows * solution - wanted]
        weights = [w * error / max(errors) for w, error in zip(weights, errors)]
    print(
        f"{name}, error {float(max(errors)):.1e}:",
        ", ".join(repr(float(c)) for c in solution),
    )


def powers(x: mp.mpf, first: int, last: int) -> list[mp.mpf]:
    return [x**k for k in range(first, last + 1)]


def atanh_remainder(z: mp.mpf) -> mp.mpf:
    s = mp.sqrt(z)
    return 2 * (mp.atanh(s) - s) / s**3


def js_shape(v: mp.mpf) -> mp.mpf:
    s = mp.sqrt(1 - v)
    return ((1 + s) * mp.log1p(s) + (1 - s) * mp.log1p(-s)) / (4 * s * s) - mp.log(
        2
    ) / 2


def main() -> None:
    for name, remainder, log, js in (("float", 2, 6, 4), ("double", 6, 15, 8)):
        fit(
            f"{name} atanh",
            0,
            0.0401,
            atanh_remainder,
            lambda z, n=remainder: powers(z, 0, n),
        )  # type: ignore[misc]
        fit(
            f"{name} log2",
            -0.5,
            0.5,
            lambda t: mp.log(t + 1.5, 2),
            lambda t, n=log: powers(t, 0, n),
        )  # type: ignore[misc]
        fit(
            f"{name} js",
            0,
            1,
            js_shape,
            lambda v, n=js: (
                powers(v, 1, n) + [x * mp.log(v, 2) for x in powers(v, 1, n)]
            ),
        )  # type: ignore[misc]


if __name__ == "__main__":
    main()

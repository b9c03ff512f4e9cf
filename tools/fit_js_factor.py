"""Prints the coefficients of the JS factor in kernels/measures/js_by_roots.hpp.

The factor is a JS term over (sqrt p - sqrt q)^2, as a function of r = q / p for q <= p. Its
relative error is levelled by Lawson's reweighted least squares. Needs mpmath.
"""

from collections.abc import Callable

import mpmath as mp  # type: ignore[import-untyped]

mp.mp.dps = 60
POINTS = 150


def factor(r: mp.mpf) -> mp.mpf:
    term = (mp.log(2 / (1 + r)) + r * mp.log(2 * r / (1 + r))) / 2
    return term / (1 - mp.sqrt(r)) ** 2


def level(name: str, root: int, basis: Callable[[mp.mpf], list[mp.mpf]]) -> None:
    """Fits the factor by `basis` of r^(1 / root)."""
    roots = [mp.sin(mp.pi * (i + 0.5) / (2 * POINTS)) ** 2 for i in range(POINTS)]
    rows = mp.matrix([[b / factor(x**root) for b in basis(x)] for x in roots])
    ones = mp.ones(POINTS, 1)
    weights = mp.eye(POINTS)
    for _ in range(30):
        weighted = (weights * rows).T
        solution = mp.lu_solve(weighted * rows, weighted * ones)
        errors = [abs(error) for error in rows * solution - ones]
        weights = mp.diag([weights[i, i] * errors[i] / max(errors) for i in range(POINTS)])
    print(f"{name}, error {float(max(errors)):.1e}:", ", ".join(repr(float(c)) for c in solution))


if __name__ == "__main__":
    level("float", 4, lambda x: [(x - 0.5) ** k for k in range(7)])
    level(
        "double",
        2,
        lambda x: [x**k for k in range(10)] + [-2 * mp.log(x) * x**k for k in range(2, 7)],
    )

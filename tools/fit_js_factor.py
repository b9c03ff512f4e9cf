"""Prints the coefficients of the JS factor in kernels/pairs/direct_form.hpp.

The factor is a JS term over (sqrt p - sqrt q)^2, as a polynomial in (q / p)^power - 1/2 for q <= p.
Its relative error is levelled by Lawson's reweighted least squares.
"""

import numpy as np
import numpy.typing as npt
from numpy.polynomial import chebyshev


def factor(ratio: npt.NDArray[np.longdouble]) -> npt.NDArray[np.float64]:
    s = (1 - ratio) / (1 + ratio)
    apart = (np.log(2 / (1 + ratio)) + ratio * np.log(2 * ratio / (1 + ratio))) / 2
    close = sum(s ** (2 * k) / (2 * k * (2 * k - 1)) for k in range(1, 25)) * (1 + ratio) / 2
    squared_gap = ((1 - ratio) / (1 + np.sqrt(ratio))) ** 2
    return np.asarray(np.where(s < 0.3, close, apart) / squared_gap, dtype=np.float64)


def main() -> None:
    points = -np.cos(np.pi * (np.arange(600) + 0.5) / 600)
    for name, root, degree in (("float", 4, 6), ("double", 8, 23)):
        wanted = factor(((points + 1) / 2).astype(np.longdouble) ** root)
        basis = chebyshev.chebvander(points, degree) / wanted[:, None]
        weights = np.ones(len(points))
        for _ in range(200):
            scale = np.sqrt(weights)
            series = np.linalg.lstsq(basis * scale[:, None], scale)[0]
            errors = np.abs(basis @ series - 1)
            weights *= errors / (weights @ errors)
        powers = chebyshev.cheb2poly(series.astype(np.longdouble)) * 2.0 ** np.arange(degree + 1)
        print(f"{name}, error {errors.max():.1e}:", ", ".join(repr(float(c)) for c in powers))


if __name__ == "__main__":
    main()

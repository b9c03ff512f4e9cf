"""Samples made into histograms."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from kullback import _core, _options
from kullback._data import Bins, Counts
from kullback._host_arrays import doubles, require_memory


def histogram(
    sample: ArrayLike, reference: ArrayLike, bins: ArrayLike | None = None
) -> tuple[Counts | Bins, Counts | Bins]:
    """Count two samples in the same bins, as `kullback compare` does.

    Whole numbers that span fewer than 100 get a bin each. Others get equal bins, as many as the
    square root of the smaller sample's size. `bins` may give their number, or their edges.

    >>> import kullback as kb
    >>> kb.histogram([3, 5, 3], [4, 6])[0]
    Counts(values=[3., 4., 5., 6.], counts=[2., 0., 1., 0.])
    """
    samples = [doubles(sample, "sample"), doubles(reference, "reference")]
    edges = doubles(bins, "bins") if bins is not None and np.ndim(bins) else None
    if any(each.ndim != 1 for each in samples) or (edges is not None and edges.ndim != 1):
        raise ValueError("histogram: each sample, and any edges, must have one axis")
    count = None if bins is None or edges is not None else _options.positive_integer(bins, "bins")
    require_memory((3, count or 0), "float64", advice="Use fewer bins")
    values, ends, counts = _core.bin_samples(
        samples, count, None if edges is None else edges.tolist()
    )
    p, q = (Bins(ends, row) if ends.size else Counts(values, row) for row in counts.reshape(2, -1))
    return p, q

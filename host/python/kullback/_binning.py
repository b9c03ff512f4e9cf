"""Samples made into histograms."""

from __future__ import annotations

from collections import Counter
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kullback import _core, _options
from kullback._data import Bins, Counts
from kullback._host_arrays import doubles, is_pandas
from kullback._labels import is_missing

_ARROW = ("__arrow_c_stream__", "__arrow_c_array__")


def _observations(sample: Any, name: str) -> Any:
    """Numbers with NaN for those that are missing, or else a list of labels with None."""
    if is_pandas(sample) and sample.ndim == 1 and sample.dtype.kind not in "biuf":
        values = sample.to_numpy(dtype=object, na_value=None)
    elif isinstance(sample, list | tuple) or any(hasattr(sample, each) for each in _ARROW):
        values = np.asarray(sample)
        # NumPy would spell a NaN among texts.
        values = np.asarray(sample, dtype=object) if values.dtype.kind == "U" else values
    else:
        values = sample
    if isinstance(values, np.ndarray) and values.dtype.kind in "OUTM" and values.ndim == 1:
        labels = [None if is_missing(each) else each for each in values.tolist()]
        if not all(each is None or isinstance(each, int | float) for each in set(labels)):
            return labels
        values = np.array(labels, dtype=float)
    numbers = doubles(values, name)
    if numbers.ndim != 1:
        raise ValueError(f"histogram: {name} must have one axis, not shape {numbers.shape}")
    return numbers


def histogram(sample: Any, reference: Any, bins: ArrayLike = 10) -> tuple[Any, Any]:
    """Count two samples in the same bins, as `kullback compare` does.

    Text, and numbers with few values that mostly repeat, get a bin for each value. Other numbers
    get at most `bins` bins, cut at the reference's quantiles; or `bins` may be the edges. The
    results are `Counts` or `Bins`, or dicts if there is text or a missing value, whose bin is None.

    >>> import kullback as kb
    >>> kb.histogram([3, 5, 3], [4, 5, 5])[0]
    Counts(values=[3., 4., 5.], counts=[2., 0., 1.])
    """
    samples = [_observations(sample, "sample"), _observations(reference, "reference")]
    edges = doubles(bins, "bins") if np.ndim(bins) else None
    if edges is not None and edges.ndim != 1:
        raise ValueError("histogram: the edges must have one axis")
    count = 0 if edges is not None else _options.positive_integer(bins, "bins")
    if not all(map(len, samples)):
        raise ValueError("histogram: a sample has no observations")

    gaps = [None if isinstance(each, list) else np.isnan(each) for each in samples]
    if any(each is None for each in gaps):
        if edges is not None or not all(each is None or each.all() for each in gaps):
            raise ValueError("histogram: text cannot be counted with numbers, or between edges")
        p, q = (Counter(e if isinstance(e, list) else [None] * len(e)) for e in samples)
        return {key: p[key] for key in p | q}, {key: q[key] for key in p | q}

    if edges is None and any(
        str(getattr(e, "dtype", "")).lower() == "float32" for e in (sample, reference)
    ):
        # 0.1 is one value in both precisions.
        samples = [each.astype(np.float32).astype(float) for each in samples]
    present = [each[~np.isnan(each)] for each in samples]
    # A side with nothing but gaps takes the bins of the other.
    seen = [each for each in present if each.size]
    if not seen:
        return {None: len(samples[0])}, {None: len(samples[1])}
    values, ends, counts = _core.bin_samples(seen, count, None if edges is None else edges.tolist())
    counted = iter(counts.reshape(len(seen), -1))
    rows = [next(counted) if each.size else np.zeros(counts.size) for each in present]
    missing = [len(whole) - len(part) for whole, part in zip(samples, present, strict=True)]
    if not any(missing):
        first, second = (Bins(ends, row) if ends.size else Counts(values, row) for row in rows)
        return first, second
    keys = [*values.tolist(), *(f"[{low}, {high})" for low, high in pairwise(ends.tolist())), None]
    left, right = (
        dict(zip(keys, [*row.tolist(), gap], strict=True))
        for row, gap in zip(rows, missing, strict=True)
    )
    return left, right

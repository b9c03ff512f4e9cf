"""Random sparse rows of counts."""

from typing import Any

import numpy as np
from scipy import sparse


def documents(rows: int, bins: int, length: int, zipf: bool) -> Any:
    """Each has about `length` different words, drawn by Zipf's law or uniformly."""
    random = np.random.default_rng()
    # Zipf's law repeats words, so more are drawn.
    mean = length * (np.interp(length, [10, 100, 1000], [1.05, 1.3, 1.75]) if zipf else 1)
    starts = np.append(0, (1 + random.poisson(mean - 1, rows)).cumsum())
    if zipf:
        limits = np.cumsum(1 / np.arange(1, bins + 1))
        ranks = np.searchsorted(limits, random.uniform(0, limits[-1], starts[-1]))
        words = np.random.default_rng(0).permutation(bins)[ranks]  # One vocabulary for all.
    else:
        words = random.integers(bins, size=starts[-1])
    arrays = np.ones(len(words)), words.astype(np.int32), starts.astype(np.int32)
    counts = sparse.csr_array(arrays, (rows, bins))
    counts.sum_duplicates()
    return counts

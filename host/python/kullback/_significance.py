"""Tests that tell a divergence between counts from sampling noise."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from kullback import _histograms, _matching, _options, _significance_jobs
from kullback._host_arrays import doubles
from kullback._options import Target


@dataclass(frozen=True, eq=False)
class Significance:
    """Each field has an entry for each pair, in the kind of array that `divergence` gives."""

    divergence: Any
    noise_floor: Any
    """The divergence to expect if both rows came from one distribution."""
    lower: Any
    """A one-sided 95% limit on the true divergence."""
    p_value: Any
    q_value: Any
    """Benjamini and Hochberg's, over the whole call."""

    def compute(self, **options: Any) -> Significance:
        """Compute the fields of a call on Dask arrays, in one pass over the data."""
        import dask

        return Significance(*dask.compute(*vars(self).values(), **options))

    def to_frame(self) -> Any:
        """Return a pandas DataFrame with a row for each pair."""
        import pandas as pd

        fields = vars(self.compute() if hasattr(self.p_value, "dask") else self)
        shape, index = tuple(self.p_value.shape), getattr(self.p_value, "index", None)
        if len(shape) > 1:
            index = pd.MultiIndex.from_product(list(map(range, shape)))
        return pd.DataFrame({k: np.ravel(doubles(v, k)) for k, v in fields.items()}, index)

    def _repr_html_(self) -> str | None:
        if hasattr(self.p_value, "dask"):
            return None
        try:
            return str(self.to_frame()._repr_html_())
        except ImportError:
            return None


def significance(
    p: Any,
    q: Any,
    measure: str = "js",
    *,
    model: bool = False,
    pseudocount: float = 0.0,
    seed: int = 0,
    base: float | None = None,
    axis: int = -1,
    device: str = "auto",
    threads: int | None = None,
) -> Significance:
    """Test, for each pair of rows of whole counts, whether they came from one distribution.

    Args:
        p: The counts of independent observations.
        q: Those of another sample. It broadcasts, and is matched, as in `divergence`.
        measure: A name from `measures()`. The p-value is the same for all.
        model: Whether `q` is a known distribution, which may be fractional, and not a sample.
        pseudocount: Smooths the divergence, and leaves the p-value as it is.
        seed: For the few tables whose p-value is simulated.

    The other arguments are those of `divergence`.

    >>> import kullback as kb
    >>> kb.significance([[52, 48], [70, 30]], [1, 1], model=True).p_value.round(3)
    array([0.69, 0.  ])
    """
    test = _significance_jobs.Test(
        _options.scoring(measure, base, pseudocount),
        _options.flag(model, "model"),
        _options.seed(seed),
    )
    left, right = _histograms.read(axis, p=p, q=q)
    left, right = _matching.match_bins(left, right)
    right = _matching.match_rows(left, right)
    _histograms.require_equal_bins("significance", left, right)
    _histograms.check_pseudocount(test.score.pseudocount, left, right)
    if left.lazy or right.lazy:
        from kullback import _dask_arrays

        return Significance(
            *_dask_arrays.significance([left, right], test, Target(device, threads))
        )
    return Significance(*_significance_jobs.fields([left, right], test, Target(device, threads)))

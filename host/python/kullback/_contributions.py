"""Each bin's part of a divergence."""

from __future__ import annotations

import math
import sys
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from kullback import _core, _histograms, _libraries, _matching, _options
from kullback._histograms import Histograms
from kullback._host_arrays import doubles, is_pandas, require_memory
from kullback._options import Scoring
from kullback._places import restated

if TYPE_CHECKING:
    from kullback._core import Doubles


def matched(p: Histograms, q: Histograms, score: Scoring) -> list[Histograms]:
    """The two arguments on common bins and rows, as float64 arrays of NumPy."""
    left, right = (
        replace(each, values=doubles(each.values, each.name), library=_libraries.NUMPY, lazy=False)
        for each in map(_histograms.as_dense, (p, q))
    )
    left, right = _matching.match_bins(left, right, score.logits)
    pair = [left, _matching.match_rows(left, right)]
    _histograms.require_equal_bins("contributions", *pair)
    return pair


def terms(pair: list[Histograms], score: Scoring) -> Doubles:
    """With the bins on the last axis."""
    shape, bins = _histograms.result_shape(pair), pair[0].bin_count
    require_memory((*shape, bins), "float64", advice="Pass fewer rows at a time")
    result = np.empty((*shape, bins))
    rows = math.prod(shape)
    p, q = (
        np.broadcast_to(np.moveaxis(each.values, each.axis, -1), result.shape).reshape(rows, bins)
        for each in pair
    )
    try:
        _core.contributions(p, q, result.reshape(rows, bins), score)
    except ValueError as error:
        raise restated(error, {each.name: each for each in pair}, shape) from None
    return result


def contributions(
    p: Any,
    q: Any,
    measure: str = "kl",
    *,
    base: float | None = None,
    axis: int = -1,
    pseudocount: float = 0.0,
    logits: bool | Literal["p", "q"] = False,
    temperature: float = 1.0,
) -> Any:
    """Return each bin's part of D(p || q). The arguments are those of `divergence`.

    None is negative, and they sum to the divergence, or to the square of a distance. The result is
    a float64 array with the inputs' broadcast shape, or for labels a pandas object or a dict.

    >>> import kullback as kb
    >>> kb.contributions([2, 1, 1, 0], [1, 1, 1, 1]).round(4)
    array([0.0966, 0.    , 0.    , 0.25  ])
    """
    score = _options.scoring(measure, base, pseudocount, logits, temperature)
    left, right = _histograms.read(axis, p=p, q=q)
    pair = matched(left, right, score)
    _histograms.check_pseudocount(score.pseudocount, *score.weights_among(pair))
    found = terms(pair, score)
    bins = pair[0].bins if pair[0].bins is not None else pair[1].bins
    if is_pandas(p) or is_pandas(q):
        pandas = sys.modules["pandas"]
        labels = (
            bins if bins is None or isinstance(bins, pandas.Index) else _matching.bin_keys(bins)
        )
        if found.ndim == 1:
            return pandas.Series(found, labels, name=score.measure)
        if found.ndim == 2:
            whole = [each.rows for each in pair if each.row_shape == found.shape[:1]]
            rows = next((each for each in whole if each is not None), None)
            table = pandas.DataFrame(found, rows, labels)
            return table if axis % 2 else table.T
    if isinstance(bins, list):
        columns = found.tolist() if found.ndim == 1 else np.moveaxis(found, -1, 0)
        return dict(zip(bins, columns, strict=True))
    return np.moveaxis(found, -1, axis)

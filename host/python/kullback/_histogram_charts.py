"""Charts of histograms against each other."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np

from kullback import (
    _contributions,
    _core,
    _histogram_jobs,
    _histograms,
    _libraries,
    _matching,
    _options,
)
from kullback._chart import Chart
from kullback._host_arrays import is_pandas, real_array
from kullback._options import Target


def _texts(labels: Any) -> list[str]:
    return [] if labels is None else [str(label) for label in labels]


def plot_comparison(
    p: Any,
    q: Any,
    measure: str = "kl",
    *,
    base: float | None = None,
    pseudocount: float = 0.0,
    logits: bool | Literal["p", "q"] = False,
    temperature: float = 1.0,
    names: tuple[str, str] = ("p", "q"),
) -> Chart:
    """Draw two histograms, and each bin's contribution to their divergence.

    `names` go in the legend. The other arguments are those of `divergence`.

    >>> import kullback as kb
    >>> kb.plot_comparison([5, 3, 2], [4, 4, 2], names=("today", "last week"))
    <Chart: show it in a notebook, or .save('chart.svg')>
    """
    score = _options.scoring(measure, base, pseudocount, logits, temperature)
    if isinstance(names, str) or len(names) != 2:
        raise ValueError(f"plot_comparison: names must be a pair, not {names!r}")
    first, second = _histograms.read(p=p, q=q)
    pair = _contributions.matched(first, second, score)
    if any(each.row_shape for each in pair):
        raise ValueError("plot_comparison: p and q must each be one histogram")
    total = _histogram_jobs.rowwise(pair, None, score, True, Target("cpu", None))

    keys = [] if pair[0].bins is None else _matching.bin_keys(pair[0].bins)
    keys = keys or ([] if pair[1].bins is None else _matching.bin_keys(pair[1].bins))
    ranges = None not in keys and any(_matching.is_binned(each.bins) for each in (first, second))
    ordered = ranges or all(isinstance(key, int | float) for key in keys)
    order = np.arange(pair[0].bin_count)
    if keys and ordered:
        order = np.array(sorted(range(len(keys)), key=keys.__getitem__))
        keys = [" to ".join(f"{end:.15g}" for end in np.ravel(keys[at])) for at in order]
    left, right = (
        np.exp((each.values - each.values.max()) / score.temperature)
        if is_logits
        else each.values + score.pseudocount
        for each, is_logits in zip(pair, score.logits, strict=True)
    )
    drawn = left[order], right[order], _contributions.terms(pair, score)[order]
    ordered = ordered and not logits
    unit = _core.unit_of(score.measure, score.base)
    p_name, q_name = _texts(names)
    labels = _texts(keys)
    return Chart(
        _core.comparison_chart(*drawn, labels, ordered, p_name, q_name, total, score.measure, unit)
    )


def plot_pairwise(
    matrix: Any, measure: str = "kl", *, base: float | None = None, cluster: bool = False
) -> Chart:
    """Draw a result of `pairwise` as a heat map. `measure` and `base` label its scale.

    `cluster` orders the rows and columns of a square matrix by average linkage.

    >>> import kullback as kb
    >>> matrix = kb.pairwise([[5, 3], [4, 4], [1, 7]], measure="js")
    >>> "js" in kb.plot_pairwise(matrix, "js").svg
    True
    """
    values = real_array(matrix, "matrix")
    if values.ndim != 2:
        raise ValueError(f"plot_pairwise: matrix must have two axes, not shape {values.shape}")
    values = _libraries.NUMPY.cast(values, _libraries.precision([values]))
    rows, columns = matrix.axes if is_pandas(matrix) else (None, None)
    unit = _core.unit_of(_options.text(measure, "measure"), _options.logarithm_base(base))
    return Chart(
        _core.matrix_chart(
            values, _texts(rows), _texts(columns), measure, unit, _options.flag(cluster, "cluster")
        )
    )

"""Divergence and entropy, row by row."""

from __future__ import annotations

from typing import Any

from kullback import _histogram_jobs, _histograms, _matching, _options
from kullback._core import plain_divergence, plain_entropy
from kullback._histograms import Histograms
from kullback._options import Target


def divergence(
    p: Any,
    q: Any,
    measure: str = "kl",
    *,
    base: float | None = None,
    axis: int = -1,
    pseudocount: float = 0.0,
    logits: bool = False,
    device: str = "auto",
    threads: int | None = None,
) -> Any:
    """Return D(p || q) for each pair of histograms, in the caller's kind of array.

    Args:
        p: The data: non-negative weights, which are divided by their sum along `axis`.
        q: The model. It broadcasts against `p`; pandas objects and dicts are matched by label.
        measure: A name from `measures()`.
        base: Of the logarithm. None gives nats, and 2 gives bits.
        axis: The axis of bins. A vector is one histogram whatever the axis.
        pseudocount: Added to every bin of both sides before normalising.
        logits: Whether the rows hold logits or log-probabilities. -inf is an empty bin.
        device: "auto", "cpu", "cuda", "cuda:N" or "reference".
        threads: CPU threads for this call; see `set_threads`.

    >>> import kullback as kb
    >>> kb.divergence([[1, 1], [1, 3], [0, 5]], [1, 3]).round(4)
    array([0.1438, 0.    , 0.2877])
    """
    if axis == -1 and threads is None:
        try:
            value = plain_divergence(p, q, measure, base, pseudocount, logits, device)
        except TypeError:
            value = None  # The general path converts the option, or says what is wrong with it.
        if value is not None:
            if pseudocount:
                _histograms.check_pseudocount(pseudocount, Histograms("p", p), Histograms("q", q))
            return value

    score = _options.scoring(measure, base, pseudocount)
    logits = _options.flag(logits, "logits")
    left, right = _histograms.read(axis, p=p, q=q)
    left, right = _matching.match_bins(left, right, logits)
    right = _matching.match_rows(left, right)
    _histograms.require_equal_bins("divergence", left, right)
    _histograms.check_pseudocount(0 if logits else score.pseudocount, left, right)
    if left.lazy or right.lazy:
        from kullback import _dask_arrays

        return _dask_arrays.rowwise([left, right], score, logits, Target(device, threads))
    return _histogram_jobs.rowwise([left, right], score, logits, Target(device, threads))


def entropy(
    p: Any,
    *,
    base: float | None = None,
    axis: int = -1,
    logits: bool = False,
    device: str = "auto",
    threads: int | None = None,
) -> Any:
    """Return the entropy of each histogram. The arguments are those of `divergence`.

    >>> import kullback as kb
    >>> kb.entropy([[1, 1, 1, 1], [2, 2, 0, 0]], base=2).round(12)
    array([2., 1.])
    """
    score = _options.scoring("entropy", base, 0)
    logits = _options.flag(logits, "logits")
    plain = p is not None and axis == -1 and threads is None
    if plain and (value := plain_entropy(p, score.base, logits, str(device))) is not None:
        return value
    arguments = _histograms.read(axis, p=p)
    if arguments[0].lazy:
        from kullback import _dask_arrays

        return _dask_arrays.rowwise(arguments, score, logits, Target(device, threads))
    return _histogram_jobs.rowwise(arguments, score, logits, Target(device, threads))

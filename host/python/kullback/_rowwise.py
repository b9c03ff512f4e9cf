"""Divergence and entropy, row by row."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from kullback import _core, _histograms, _labels, _options
from kullback._core import plain_divergence, plain_entropy
from kullback._histograms import Histograms, Workspace
from kullback._options import Scoring, Target
from kullback._places import restated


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
            return value

    score = _options.scoring(measure, base, pseudocount)
    left, right = _histograms.read(axis, p=p, q=q)
    left, right = _labels.match_bins(left, right, bool(logits))
    right = _labels.match_rows(left, right)
    _histograms.require_equal_bins("divergence", left, right)
    if left.lazy or right.lazy:
        from kullback import _dask_arrays

        return _dask_arrays.rowwise([left, right], score, bool(logits), Target(device, threads))
    return compute([left, right], score, bool(logits), Target(device, threads))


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
    plain = p is not None and axis == -1 and threads is None
    if plain and (value := plain_entropy(p, score.base, bool(logits), str(device))) is not None:
        return value
    arguments = _histograms.read(axis, p=p)
    if arguments[0].lazy:
        from kullback import _dask_arrays

        return _dask_arrays.rowwise(arguments, score, bool(logits), Target(device, threads))
    return compute(arguments, score, bool(logits), Target(device, threads))


def result_shape(arguments: list[Histograms]) -> tuple[int, ...]:
    p, q = arguments[0].row_shape, arguments[-1].row_shape
    try:
        return p if p == q else np.broadcast_shapes(p, q)
    except ValueError:
        raise ValueError(
            f"divergence: the shapes do not match: p has {p} rows, which do not broadcast "
            f"against the {q} of q"
        ) from None


def compute(arguments: list[Histograms], score: Scoring, logits: bool, target: Target) -> Any:
    """The entropy of one argument, or the divergence of two."""
    shape = result_shape(arguments)
    space = Workspace(arguments)
    where = target.placement(space.library.stream)
    p, *q = ((space.input(each), each.axis) for each in arguments)
    result = space.library.empty(shape, space.dtype)
    out = space.output(result)
    try:
        if q:
            _core.divergence(p, q[0], out, *score, logits, where)
        else:
            _core.entropy(p, out, score.base, logits, where)
    except ValueError as error:
        raise restated(error, {each.name: each for each in arguments}, shape) from None

    for each in arguments:
        if each.rows is not None and shape == each.row_shape and isinstance(result, np.ndarray):
            return sys.modules["pandas"].Series(result, each.rows, name=score.measure, copy=False)
    return space.library.finish(result)

"""Divergence and entropy, row by row."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from kullback import _histogram_jobs, _histograms, _libraries, _matching, _model_pairs, _options
from kullback._core import plain_divergence, plain_entropy
from kullback._histograms import Histograms
from kullback._options import Scoring, Target


def _framework_of(given: Sequence[Any], check: bool) -> Any:
    """The module that makes the call an operation of PyTorch or JAX, where it must be one."""
    torch, jax = sys.modules.get("torch"), sys.modules.get("jax")
    for each in given:
        if torch is not None and isinstance(each, torch.Tensor):
            import kullback._torch as operators

            return operators if operators.is_tracked(given) else None
    for each in given if jax is not None else ():
        # On a GPU, only JAX can order its later work after a call that does not wait.
        if isinstance(each, sys.modules["jax"].Array) and (
            isinstance(each, sys.modules["jax"].core.Tracer)
            or not (check or _libraries.is_at_hand(each))
        ):
            import kullback._jax as callbacks

            return callbacks
    return None


def _rowwise(
    given: tuple[Any, ...], mask: Any, axis: int, score: Scoring, check: bool, target: Target
) -> Any:
    """The entropy of one argument, or the divergence of two."""
    if check is not True and check is not False:
        check = _options.flag(check, "check")
    if isinstance(given[0], _model_pairs.KINDS) or isinstance(given[-1], _model_pairs.KINDS):
        return _model_pairs.compare(given, mask, axis, score, target)
    if framework := _framework_of(given if mask is None else (*given, mask), check):
        return framework.rowwise(given, mask, axis, score, check, target)
    if axis == -1 and (found := _histogram_jobs.directly(given, mask, score, check, target)):
        return found[0]

    arguments = _histograms.read(axis, **dict(zip("pq", given, strict=False)))
    if len(arguments) == 2:
        left, right = _matching.match_bins(arguments[0], arguments[1], score.logits)
        arguments = [left, _matching.match_rows(left, right)]
        _histograms.require_equal_bins("divergence", *arguments)
        _histograms.check_pseudocount(score.pseudocount, *score.weights_among(arguments))
    rows = None if mask is None else _histograms.read_mask(mask, arguments)
    if any(each.lazy for each in arguments) or (rows is not None and rows.lazy):
        from kullback import _dask_arrays

        return _dask_arrays.rowwise(arguments, rows, score, check, target)
    return _histogram_jobs.rowwise(arguments, rows, score, check, target)


def _is_plain(p: Any, axis: int, temperature: float, mask: Any, check: bool, threads: Any) -> bool:
    """Whether the call may be one for the engine's shortest way in."""
    usual = mask is None and check is True and threads is None
    return type(p) is np.ndarray and usual and axis == -1 and temperature == 1


def divergence(
    p: Any,
    q: Any,
    measure: str = "kl",
    *,
    base: float | None = None,
    axis: int = -1,
    pseudocount: float = 0.0,
    logits: bool | Literal["p", "q"] = False,
    temperature: float = 1.0,
    mask: Any = None,
    check: bool = True,
    device: str = "auto",
    threads: int | None = None,
) -> Any:
    """Return D(p || q) for each pair of histograms, in the caller's kind of array.

    PyTorch and JAX can differentiate it by either side, compile it and map it. Two models or fits
    give the divergence between those distributions, to a relative 1e-9.

    Args:
        p: The data: non-negative weights, which are divided by their sum along `axis`.
        q: The model. It broadcasts against `p`; pandas objects and dicts are matched by label.
        measure: A name from `measures()`, or one with a parameter, as "js:0.1" or "renyi:2".
        base: Of the logarithm. None gives nats, and 2 gives bits.
        axis: The axis of bins. A vector is one histogram whatever the axis.
        pseudocount: Added to every bin of weights before normalising.
        logits: Whether the rows hold logits or log-probabilities, or "p" or "q" if only that
            side's do. -inf is an empty bin.
        temperature: Divides the logits. The result is not multiplied by its square.
        mask: Of the result's shape. Where it is false the row is not read, and its result and
            gradient are 0.
        check: If False, a bad row gives NaN and a call on device arrays does not wait. Traced and
            captured calls always behave so.
        device: "auto", "cpu", "cuda", "cuda:N" or "reference".
        threads: CPU threads for this call; see `set_threads`.

    >>> import kullback as kb
    >>> kb.divergence([[1, 1], [1, 3], [0, 5]], [1, 3]).round(4)
    array([0.1438, 0.    , 0.2877])
    """
    if _is_plain(p, axis, temperature, mask, check, threads):
        try:
            value = plain_divergence(p, q, measure, base, pseudocount, logits, device)
        except TypeError:
            value = None  # The general path converts the option, or says what is wrong with it.
        if value is not None:
            if pseudocount:
                _histograms.check_pseudocount(pseudocount, Histograms("p", p), Histograms("q", q))
            return value
    score = _options.scoring(measure, base, pseudocount, logits, temperature)
    return _rowwise((p, q), mask, axis, score, check, Target(device, threads))


def entropy(
    p: Any,
    *,
    base: float | None = None,
    axis: int = -1,
    logits: bool | Literal["p"] = False,
    temperature: float = 1.0,
    mask: Any = None,
    check: bool = True,
    device: str = "auto",
    threads: int | None = None,
) -> Any:
    """Return the entropy of each histogram, or of a model. The arguments are as in `divergence`.

    >>> import kullback as kb
    >>> kb.entropy([[1, 1, 1, 1], [2, 2, 0, 0]], base=2).round(12)
    array([2., 1.])
    """
    score = _options.scoring("entropy", base, 0.0, logits, temperature)
    if score.q_logits and not score.p_logits:
        raise ValueError("entropy has no q: logits must be True or False")
    if (
        _is_plain(p, axis, temperature, mask, check, threads)
        and (value := plain_entropy(p, score.base, score.p_logits, str(device))) is not None
    ):
        return value
    score = Scoring(
        "cross_entropy", score.base, 0.0, score.p_logits, score.p_logits, score.temperature
    )
    return _rowwise((p,), mask, axis, score, check, Target(device, threads))

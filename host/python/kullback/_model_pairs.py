"""Divergences between models, and their entropies."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from kullback import _core
from kullback._fit_results import Fit, FitBatch
from kullback._labels import positions_of
from kullback._model import Model
from kullback._options import Scoring, Target

KINDS = Model, Fit, FitBatch


def _of_models(given: Sequence[Model | Fit], score: Scoring, target: Target) -> float:
    specs = [(each if isinstance(each, Model) else each.model)._spec() for each in given]
    if len(specs) == 1:
        return _core.model_entropy(specs[0], score.base, target.placement())
    return _core.model_divergence(specs[0], specs[1], score.measure, score.base, target.placement())


def _paired(given: Sequence[Any]) -> Iterator[tuple[Any, ...]]:
    """Two batches are matched by label where both have labels, in the order of the first."""
    batches = [each for each in given if isinstance(each, FitBatch)]
    p, q = batches[0], batches[-1]
    sides = [each if isinstance(each, FitBatch) else [each] * len(p) for each in given]
    if p is not q and p.labels is not None and q.labels is not None:
        fits = list(q)
        sides[1] = [fits[at] for at in positions_of(list(p.labels), list(q.labels), ("p", "q"))]
    elif len(p) != len(q):
        raise ValueError(f"p has {len(p)} fits, but q has {len(q)}")
    return zip(*sides, strict=True)


def compare(given: Sequence[Any], mask: Any, axis: int, score: Scoring, target: Target) -> Any:
    """The entropy of one argument, or the divergence of two. A batch gives an array."""
    for name, each in zip("pq", given, strict=False):
        if not isinstance(each, KINDS):
            raise ValueError(
                f"{name} must be a model or a fit, as the other side is, not "
                f"{type(each).__name__}; to hold data against a model, use sweep or fit"
            )
    unusual = score.pseudocount or any(score.logits) or score.temperature != 1
    if unusual or mask is not None or axis != -1:
        raise ValueError(
            "models take no axis, pseudocount, logits, temperature or mask: those are for histograms"
        )
    if not any(isinstance(each, FitBatch) for each in given):
        return np.float64(_of_models(given, score, target))
    return np.array(
        [
            math.nan
            if any(isinstance(each, Fit) and each.status == "failed" for each in row)
            else _of_models(row, score, target)
            for row in _paired(given)
        ]
    )

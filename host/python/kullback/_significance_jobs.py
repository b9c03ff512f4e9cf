"""The test of matched counts as the engine runs it, whole or on one chunk."""

from __future__ import annotations

import sys
from typing import Any, NamedTuple

import numpy as np

from kullback import _core
from kullback._histograms import Histograms, Workspace, as_dense, result_shape
from kullback._options import Scoring, Target
from kullback._places import restated

FIELDS = 5


class Test(NamedTuple):
    score: Scoring
    model: bool
    seed: int


def stacked(arguments: list[Histograms], test: Test, target: Target, q_values: bool) -> Any:
    """An array whose first axis runs over the fields of a `Significance`."""
    arguments = [as_dense(each) for each in arguments]
    shape, space = result_shape(arguments), Workspace(arguments, "float64")
    where = target.placement(space.library.stream)
    p, q = ((space.input(each), each.axis) for each in arguments)
    table = space.library.empty((FIELDS, *shape), "float64")
    try:
        _core.significance(
            p, q, space.output(table), test.score, test.model, test.seed, q_values, where
        )
    except ValueError as error:
        raise restated(error, {each.name: each for each in arguments}, shape) from None
    return table


def fields(arguments: list[Histograms], test: Test, target: Target) -> list[Any]:
    arguments = [as_dense(each) for each in arguments]
    table = stacked(arguments, test, target, q_values=True)
    for each in arguments:
        if (
            each.rows is not None
            and table.shape[1:] == each.row_shape
            and type(table) is np.ndarray
        ):
            return [sys.modules["pandas"].Series(row, each.rows, copy=False) for row in table]
    library = Workspace(arguments, "float64").library
    return [library.finish(library.row(table, at)) for at in range(FIELDS)]


def q_values(p_values: Histograms, target: Target) -> Any:
    """Of a vector."""
    space = Workspace([p_values], "float64")
    result = space.library.empty(tuple(p_values.values.shape), "float64")
    where = target.placement(space.library.stream)
    _core.q_values(space.input(p_values), space.output(result), where)
    return result

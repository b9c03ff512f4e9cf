"""A sweep's candidates."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from numpy.typing import ArrayLike

from kullback import _core, _host_arrays, _options
from kullback._libraries import resident_doubles

Axes = dict[str, Any]
"""Each parameter's values, in host or GPU memory, or the text of its range."""


def read_axes(grid: Mapping[str, ArrayLike]) -> Axes:
    if not isinstance(grid, Mapping):
        raise ValueError("sweep: the grid must map each parameter's name to its values")
    axes: Axes = {}
    for name, given in grid.items():
        _options.text(name, "a parameter")
        values = given if isinstance(given, str) else resident_doubles(given, f"grid[{name!r}]")
        if not isinstance(values, str) and values.ndim > 1:
            raise ValueError(f"sweep: grid[{name!r}] must have one axis, not shape {values.shape}")
        axes[name] = values
    return axes


def on_host(axes: Axes) -> Axes:
    return {n: v if isinstance(v, str) else _host_arrays.doubles(v, n) for n, v in axes.items()}


def for_engine(axes: Axes) -> _core.Axes:
    return [(n, None, v) if isinstance(v, str) else (n, v, None) for n, v in axes.items()]


def make_grid(axes: Axes, paired: bool) -> _core.Grid:
    return _core.Grid(for_engine(axes), paired)


def grid_shape(axes: Axes, grid: _core.Grid, paired: bool) -> tuple[int, ...]:
    if paired:
        return (grid.count,)
    sized = zip(axes.values(), grid.sizes(), strict=True)
    return tuple(size for values, size in sized if isinstance(values, str) or values.ndim)

"""The arguments of a row-wise call that PyTorch or JAX traces, of which only shapes are known."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from kullback._options import integer

Shape = tuple[Any, ...]


def named(arguments: Sequence[Any]) -> list[tuple[str, Any]]:
    """p, or p and q. PyTorch 2.6 cannot trace a zip of unequal lengths."""
    return [("pq"[place], each) for place, each in enumerate(arguments)]


def with_bins_last(xp: Any, arrays: Sequence[Any], axis: int) -> list[Any]:
    """p, or p and q, with equally many axes and their bins on the last. `xp` is their library."""
    ndim = max(1, arrays[0].ndim, arrays[-1].ndim)
    if not -ndim <= integer(axis, "axis") < ndim:
        raise ValueError(f"axis {axis} is out of range for arrays with {ndim} axes")
    from_end = axis % ndim - ndim
    moved = []
    for name, array in named(arrays):
        shape = tuple(array.shape)
        if not shape:
            raise ValueError(f"{name} must be a histogram or an array of them, not a scalar")
        if len(shape) > 1 and from_end != -1:
            if len(shape) < -from_end:
                raise ValueError(f"{name} has shape {shape}: no axis {axis}")
            array = xp.moveaxis(array, from_end, -1)
        elif axis == -1 and shape[-1] == 1 and any(size > 1 for size in shape):
            raise ValueError(one_bin_message(name, shape))
        moved.append(array if len(shape) == ndim else array[(None,) * (ndim - len(shape))])
    return moved


def one_bin_message(name: str, shape: Shape) -> str:
    return (
        f"{name} has shape {shape}, so each histogram would have one bin: if its column is the "
        "histogram, flatten it or pass axis=0"
    )


def result_shape(p: Any, q: Any) -> Shape:
    """For arrays from `with_bins_last`, where q may be None."""
    rows = tuple(p.shape[:-1])
    if q is None:
        return rows
    if p.shape[-1] != q.shape[-1]:
        raise ValueError(
            f"divergence: the shapes do not match: p has {p.shape[-1]} bins, "
            f"but q has {q.shape[-1]}"
        )
    pairs = list(zip(rows, q.shape[:-1], strict=True))
    if any(left != right and left != 1 and right != 1 for left, right in pairs):
        raise ValueError(broadcast_message(rows, tuple(q.shape[:-1])))
    return tuple(right if left == 1 else left for left, right in pairs)


def broadcast_message(p: Shape, q: Shape) -> str:
    return (
        f"divergence: the shapes do not match: p has {p} rows, which do not broadcast against the "
        f"{q} of q"
    )


def check_mask(mask: Any, shape: Shape) -> None:
    if tuple(mask.shape) != shape:
        raise ValueError(
            f"mask must have the result's shape, {shape}, not {tuple(mask.shape)}: it leaves out "
            "whole rows. To empty single bins, give them a weight of 0 or a logit of -inf"
        )

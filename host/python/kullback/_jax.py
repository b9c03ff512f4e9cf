"""`divergence` and `entropy` inside JAX's programs, on its own buffers and stream."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental.buffer_callback import buffer_callback

from kullback import _core, _libraries, _traced
from kullback._host_arrays import real_array
from kullback._options import Scoring, Target

if TYPE_CHECKING:
    from kullback._core import Placement

Sides = tuple[bool, bool]


def _placement(target: Target, context: Any, buffer: Any) -> Placement:
    return target.placement(None if _libraries.is_at_hand(buffer) else context.stream)


def _enqueued(run: Callable[..., None], results: Any, *arguments: Any) -> Any:
    """Have JAX call run(context, results, *arguments). The engine broadcasts what vmap adds."""
    return buffer_callback(run, results, vmap_method="expand_dims")(*arguments)


def _forward(score: Scoring, target: Target, by: Sides, p: Any, q: Any, mask: Any) -> Any:
    def run(context: Any, results: Any, p: Any, q: Any, mask: Any) -> None:
        out, saved = results
        where = _placement(target, context, out)
        _core.rowwise(out, p, q, mask, score, False, where, -1, -1, saved, by)

    shape = _traced.result_shape(p, q)
    dtype = jax.dtypes.canonicalize_dtype(_libraries.precision([p] if q is None else [p, q]))
    saved = jax.ShapeDtypeStruct((*shape, _core.saved_words), np.int32) if any(by) else None
    return _enqueued(run, (jax.ShapeDtypeStruct(shape, dtype), saved), p, q, mask)


def _backward(score: Scoring, target: Target, kept: Any, upstream: Any) -> tuple[Any, ...]:
    wanted, p, q, saved = kept
    by = wanted[0] is not None, wanted[1] is not None
    if not any(by) or isinstance(upstream, jax.custom_derivatives.SymbolicZero):
        return None, None, None

    def run(context: Any, results: Any, p: Any, q: Any, saved: Any, upstream: Any) -> None:
        where = _placement(target, context, p)
        _core.rowwise_backward(results[0], results[1], p, q, saved, by, upstream, score, where)

    # One that will be summed over a broadcast is not rounded to its input's type before.
    shape = (*upstream.shape, p.shape[-1])
    results = [
        jax.ShapeDtypeStruct(shape, each.dtype if each.shape == shape else upstream.dtype)
        if is_wanted
        else None
        for each, is_wanted in zip((p, q), by, strict=True)
    ]
    gradients = _enqueued(run, results, p, q, saved, upstream)
    return *map(_summed_like, gradients, (p, q)), None


def _summed_like(gradient: Any, array: Any) -> Any:
    if gradient is None or gradient.shape == array.shape:
        return gradient
    axes = [axis for axis, size in enumerate(array.shape) if size != gradient.shape[axis]]
    return gradient.sum(axes, keepdims=True).astype(array.dtype)


@functools.lru_cache(maxsize=64)
def _operation(score: Scoring, target: Target) -> Any:
    """Kept, so that JAX compiles it once for each shape."""
    # A wrong option must fail now, as it does outside a trace, and not within the program.
    one = np.ones(1)
    _core.rowwise(np.empty(()), one, one, None, score, True, Target("cpu", 1).placement())
    target.placement()

    def keeping(p: Any, q: Any, mask: Any) -> tuple[Any, Any]:
        by = p.perturbed, q is not None and q.perturbed
        p, q, mask = (each if each is None else each.value for each in (p, q, mask))
        result, saved = _forward(score, target, by, p, q, mask)
        # Only arrays are kept as data, so the sides go in the structure.
        return result, ([() if each else None for each in by], p, q, saved)

    operation = jax.custom_vjp(lambda *given: _forward(score, target, (False, False), *given)[0])
    operation.defvjp(keeping, functools.partial(_backward, score, target), symbolic_zeros=True)
    return jax.jit(operation)


def _as_array(value: Any, name: str) -> Any:
    array = value if isinstance(value, jax.Array) else jnp.asarray(real_array(value, name))
    if jnp.iscomplexobj(array):
        raise ValueError(f"{name} must hold real numbers, not {array.dtype}")
    return array if _libraries.element_of(array.dtype) is not None else array.astype(np.float32)


def rowwise(
    arguments: Sequence[Any], mask: Any, axis: int, score: Scoring, check: bool, target: Target
) -> Any:
    """Rows are never checked."""
    arrays = [_as_array(each, name) for name, each in _traced.named(arguments)]
    p, q, *_ = *_traced.with_bins_last(jnp, arrays, axis), None
    shape = _traced.result_shape(p, q)
    if mask is not None:
        mask = _as_array(mask, "mask")
        _traced.check_mask(mask, shape)
    return _operation(score, Target(str(target.device), target.threads))(p, q, mask)

"""`divergence` and `entropy` as PyTorch operators, which importing this module registers."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor

from kullback import _core, _libraries, _traced
from kullback._histograms import Histograms
from kullback._host_arrays import check_tensor, real_array
from kullback._options import Scoring, Target
from kullback._places import restated


def _is_transformed() -> bool:
    """Whether torch.func or forward-mode differentiation is at work."""
    forward_mode = torch.autograd.forward_ad._current_level >= 0
    return bool(forward_mode or torch._C._are_functorch_transforms_active())


def is_tracked(tensors: Sequence[Any]) -> bool:
    """Whether PyTorch must see the call: for a gradient, a trace or a transform."""
    if torch.compiler.is_compiling():
        return True
    for each in tensors:
        if type(each) is Tensor:
            if each.requires_grad:
                return True
        elif isinstance(each, Tensor) and not hasattr(each, "get_mask"):
            return True
    return bool(
        torch.overrides.has_torch_function(tensors[:1])
        or _is_transformed()
        or torch._C._is_tracing()
    )


def _results(p: Tensor, q: Tensor | None) -> tuple[Tensor, Tensor]:
    shape = _traced.result_shape(p, q)
    dtype = getattr(torch, _libraries.precision([p] if q is None else [p, q]))
    saved = p.new_empty((*shape, _core.saved_words), dtype=torch.int32)
    return p.new_empty(shape, dtype=dtype), saved


def _gradients(
    p: Tensor, q: Tensor | None, upstream: Tensor, wanted: Sequence[bool]
) -> list[Tensor]:
    """One that will be summed over a broadcast is not rounded to its input's type before."""
    shape = (*upstream.shape, p.shape[-1])
    return [
        each.new_empty(shape, dtype=each.dtype if each.shape == shape else upstream.dtype)
        if each is not None and is_wanted
        else p.new_empty(0)
        for each, is_wanted in zip((p, q), wanted, strict=True)
    ]


def _described(device: str, threads: int | None, *tensors: Any) -> tuple[list[Any], Any]:
    """The tensors as the engine takes them, and where it is to run."""
    first = next(each for each in tensors if each is not None)
    library = _libraries.Torch(first, first.get_device() if first.is_cuda else None)
    described = [each if each is None else library.in_place(each, None) for each in tensors]
    return described, Target(device, threads).placement(library.stream)


@torch.library.custom_op("kullback::rowwise", mutates_args=())  # type: ignore[untyped-decorator]
def _forward(
    p: Tensor,
    q: Tensor | None,
    mask: Tensor | None,
    by_p: bool,
    by_q: bool,
    check: bool,
    measure: str,
    base: float | None,
    pseudocount: float,
    p_logits: bool,
    q_logits: bool,
    temperature: float,
    device: str,
    threads: int | None,
) -> tuple[Tensor, Tensor]:
    """The divergence, or without q the entropy, and what its gradient by either side needs."""
    result, saved = _results(p, q)
    (out, left, right, rows, kept), where = _described(device, threads, result, p, q, mask, saved)
    score = Scoring(measure, base, pseudocount, p_logits, q_logits, temperature)
    try:
        _core.rowwise(out, left, right, rows, score, check, where, -1, -1, kept, (by_p, by_q))
    except ValueError as error:
        arguments = {"p": Histograms("p", p), "q": Histograms("q", q)}
        raise restated(error, arguments, tuple(result.shape)) from None
    return result, saved


@torch.library.custom_op("kullback::rowwise_backward", mutates_args=())  # type: ignore[untyped-decorator]
def _backward(
    p: Tensor,
    q: Tensor | None,
    saved: Tensor,
    upstream: Tensor,
    by_p: bool,
    by_q: bool,
    measure: str,
    base: float | None,
    pseudocount: float,
    p_logits: bool,
    q_logits: bool,
    temperature: float,
    device: str,
    threads: int | None,
) -> tuple[Tensor, Tensor]:
    """The gradients by p and q, with a row for each result. One that is not wanted is empty."""
    by = by_p, by_q
    of_p, of_q = _gradients(p, q, upstream, by)
    (out_p, out_q, left, right, kept, weights), where = _described(
        device, threads, of_p if by_p else None, of_q if by_q else None, p, q, saved, upstream
    )
    score = Scoring(measure, base, pseudocount, p_logits, q_logits, temperature)
    _core.rowwise_backward(out_p, out_q, left, right, kept, by, weights, score, where)
    return of_p, of_q


def _keep(ctx: Any, inputs: Sequence[Any], output: Sequence[Tensor]) -> None:
    p, q, _, _, _, _, *ctx.options = inputs
    ctx.save_for_backward(p, q, output[1])


def _differentiate(backward: Any, ctx: Any, upstream: Tensor, _: Any) -> tuple[Any, ...]:
    *inputs, saved = ctx.saved_tensors
    wanted = list(ctx.needs_input_grad[:2])
    found = backward(*inputs, saved, upstream, *wanted, *ctx.options)
    gradients = [
        gradient.sum_to_size(each.shape).to(each.dtype) if is_wanted else None
        for each, gradient, is_wanted in zip(inputs, found, wanted, strict=True)
    ]
    return *gradients, *[None] * (4 + len(ctx.options))


def _batch_first(info: Any, dims: Sequence[int | None], tensors: Sequence[Any]) -> list[Any]:
    return [
        each
        if each is None
        else each.expand(info.batch_size, *each.shape)
        if dim is None
        else each.movedim(dim, 0)
        for each, dim in zip(tensors, dims, strict=False)
    ]


def _forward_batched(info: Any, dims: Any, *arguments: Any) -> Any:
    return _forward(*_batch_first(info, dims, arguments[:3]), *arguments[3:]), (0, 0)


def _backward_batched(info: Any, dims: Any, *arguments: Any) -> Any:
    found = _backward(*_batch_first(info, dims, arguments[:4]), *arguments[4:])
    return found, tuple(0 if is_wanted else None for is_wanted in arguments[4:6])


_forward.register_fake(lambda p, q, *_: _results(p, q))
_backward.register_fake(lambda p, q, _, upstream, *by: tuple(_gradients(p, q, upstream, by[:2])))
_forward.register_autograd(partial(_differentiate, _backward), setup_context=_keep)
_forward.register_vmap(_forward_batched)
_backward.register_vmap(_backward_batched)


class _Backward(torch.autograd.Function):  # type: ignore[misc]
    generate_vmap_rule = True
    forward = staticmethod(lambda *arguments: _backward(*arguments))
    setup_context = staticmethod(lambda ctx, inputs, output: None)


class _Forward(torch.autograd.Function):  # type: ignore[misc]
    """torch.func refuses an operator's own derivative, and forward mode would take it for 0."""

    generate_vmap_rule = True
    forward = staticmethod(lambda *arguments: _forward(*arguments))
    setup_context = staticmethod(_keep)
    backward = staticmethod(partial(_differentiate, _Backward.apply))


def _beside(first: Tensor, value: Any, name: str) -> Tensor:
    """An argument as a tensor of a type that is read in place, on the device of `first`."""
    if not isinstance(value, Tensor):
        given = value if torch.compiler.is_compiling() else real_array(value, name).copy()
        return torch.as_tensor(given, device=first.device)
    check_tensor(value, name, differentiable=True)
    if value.device.type not in ("cpu", "cuda"):
        raise ValueError(f"{name} must be on the CPU or a CUDA device, not on {value.device}")
    if value.device != first.device:
        raise ValueError(f"{name} is on {value.device}, but another argument is on {first.device}")
    return value.float() if value.is_floating_point() and value.element_size() == 1 else value


def rowwise(
    arguments: Sequence[Any], mask: Any, axis: int, score: Scoring, check: bool, target: Target
) -> Tensor:
    first = next(each for each in (*arguments, mask) if isinstance(each, Tensor))
    tensors = [_beside(first, each, name) for name, each in _traced.named(arguments)]
    p, q, *_ = *_traced.with_bins_last(torch, tensors, axis), None
    shape = _traced.result_shape(p, q)
    if mask is not None:
        mask = _beside(first, mask, "mask").detach()
        _traced.check_mask(mask, shape)
    compiling = torch.compiler.is_compiling()
    transformed = not compiling and _is_transformed()
    # A transform can hide that a tensor requires gradients.
    by = [
        each is not None and torch.is_grad_enabled() and (transformed or each.requires_grad)
        for each in (p, q)
    ]
    options = *by, check and not compiling, *score, str(target.device), target.threads
    return (_Forward.apply if transformed else _forward)(p, q, mask, *options)[0]

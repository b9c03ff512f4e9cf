"""Gradients and compiled calls in PyTorch. The GPU check runs these on a card too."""

import os
from functools import partial

import numpy as np
import pytest
import torch

import kullback as kb
from autograd import FORMULAS, Exact, pairs

DEVICE = os.environ.get("KULLBACK_ARRAY_DEVICE", "cpu")


def tensors(*arrays, dtype=torch.float32):
    return [torch.tensor(each, dtype=dtype, device=DEVICE, requires_grad=True) for each in arrays]


def ours(measure, p, q, **options):
    if measure == "entropy":
        return kb.entropy(p, **options)
    return kb.divergence(p, q, measure, **options)


def assert_holds(measure, p, q, **options):
    exact, found = Exact(measure, p, q, **options), ours(measure, p, q, **options)
    found.sum().backward()
    exact.assert_result(found)
    for side, tensor in zip("p" if measure == "entropy" else "pq", (p, q), strict=False):
        assert tensor.grad.dtype == tensor.dtype
        exact.assert_gradient(side, tensor.grad)


@pytest.mark.parametrize("measure", FORMULAS)
@pytest.mark.parametrize("bins", [7, 5003])
def test_gradients_of_logits_and_weights_on_distant_and_close_rows(measure, bins):
    p, q = pairs(bins)
    assert_holds(measure, *tensors(p, q), logits=True, temperature=2)
    assert_holds(measure, *tensors(np.exp(p), np.exp(q)), logits=False)
    # Autograd's own error hides the bound in float64 on closer rows.
    assert_holds(measure, *tensors(p[:2], q[:2], dtype=torch.float64), logits=True)
    if measure != "entropy":
        assert_holds(measure, *tensors(np.exp(p), q), logits="q", temperature=0.5)


@pytest.mark.parametrize("teacher", [torch.bfloat16, torch.float16, torch.float32])
@pytest.mark.parametrize("student", [torch.bfloat16, torch.float16])
def test_short_types_give_float32_results_and_gradients_of_their_own(teacher, student):
    p, q = pairs(5003, (1, 0.1))
    (p,), (q,) = tensors(p, dtype=teacher), tensors(q, dtype=student)
    assert kb.divergence(p, q, logits=True).dtype == torch.float32
    assert_holds("kl", p, q, logits=True)


def loss_of(teacher, student, mask, measure="kl"):
    tokens = kb.divergence(teacher, student, measure, logits=True, temperature=2, mask=mask)
    return tokens.sum() / mask.sum()


@pytest.mark.parametrize("measure", ["kl", "js"])
@pytest.mark.parametrize("kind", [torch.bool, torch.int64, torch.float32])
def test_masked_rows_of_shifted_logits_may_hold_anything(measure, kind):
    p, q = (each.reshape(2, 4, -1) for each in pairs(2501, [1] * 8))
    p[..., 2400:], q[..., 2400:] = -np.inf, -1e9
    mask = torch.tensor([[1, 1, 0], [1, 0, 1]], device=DEVICE).to(kind)
    p[0, 2], q[1, 1], q[:, 3] = np.nan, np.inf, np.nan
    teacher, student = tensors(p, q)
    loss = loss_of(teacher.detach()[:, :-1], student[:, :-1], mask, measure)
    (4 * loss).backward()
    kept = mask.bool()
    seen = [each[:, :-1][kept][:, :2400] for each in (teacher, student, student.grad)]
    exact = Exact(measure, *seen[:2], temperature=2)
    assert loss.item() == pytest.approx(exact.result.mean().item(), rel=1e-5)
    exact.assert_gradient("q", seen[2])
    assert student.grad.count_nonzero() == seen[2].count_nonzero()


def test_broadcasts_axes_and_lists():
    p, q = pairs(9)
    many, one = tensors(p, q[0])
    assert_holds("js", many, one, logits=True)
    columns, model = tensors(p.T, q.T)
    kb.divergence(columns, model, axis=0, logits=True).sum().backward()
    Exact("kl", p, q).assert_gradient("q", model.grad.T)
    (model,) = tensors(q[0])
    kb.divergence([1] * 9, model, logits="q").backward()
    Exact("kl", np.ones(9), q[0], "q").assert_gradient("q", model.grad)


def test_an_empty_batch():
    p, q = tensors(np.ones((0, 3, 5)), np.ones((1, 5)))
    found = kb.divergence(p, q, mask=torch.ones(0, 3, device=DEVICE))
    found.sum().backward()
    assert (found.shape, p.grad.shape, q.grad.tolist()) == ((0, 3), (0, 3, 5), [[0] * 5])


def test_a_bad_row_is_named_or_gives_nan():
    p, q = pairs(9)
    q[2, 4] = np.nan
    p, q = (each.reshape(2, 2, 9) for each in tensors(p, q))
    for student in q, q.detach():
        with pytest.raises(ValueError, match=r"q has a NaN at row \(1, 0\), bin 4"):
            kb.divergence(p.detach(), student, logits=True)
    found = kb.divergence(p, q, logits=True, check=False)
    (gradient,) = torch.autograd.grad(found.sum(), q)
    assert found.isnan().tolist() == gradient.isnan().all(-1).tolist() == [[0, 0], [1, 0]]


def test_what_cannot_be_differentiated_is_refused():
    p, q = tensors(*pairs(9))
    (gradient,) = torch.autograd.grad(kb.divergence(p, q, logits=True).sum(), q, create_graph=True)
    with pytest.raises(RuntimeError, match="no autograd formula"):
        gradient.sum().backward()
    with pytest.raises(NotImplementedError, match="jvp"):
        torch.func.jvp(partial(kb.entropy, logits=True), (p,), (q,))
    with pytest.raises(ValueError, match="temperature must be a number, and gets no gradient"):
        kb.divergence(p, q, logits=True, temperature=torch.tensor(2.0, requires_grad=True))
    with pytest.raises(
        ValueError, match=r"mask must have the result's shape, \(4,\), not \(4, 9\)"
    ):
        kb.divergence(p, q, logits=True, mask=p > 0)
    with pytest.raises(ValueError, match="p has 9 bins, but q has 8"):
        kb.divergence(p, q[:, 1:], logits=True)


@pytest.mark.parametrize("entropy", [False, True])
def test_opcheck(entropy):
    p, q = tensors(*pairs(9), dtype=torch.bfloat16)
    kb.entropy(p, logits=True)
    mask = torch.tensor([True, False, True, True], device=DEVICE)
    by, options = [True, not entropy], ("cross_entropy", None, 0.0, True, True, 2.0, "auto", None)
    arguments = p, None if entropy else q[:1].detach().requires_grad_(), mask, *by, True, *options
    torch.library.opcheck(torch.ops.kullback.rowwise, arguments)
    result, saved = torch.ops.kullback.rowwise(*arguments)
    inputs = [each if each is None else each.detach() for each in (*arguments[:2], saved, result)]
    torch.library.opcheck(torch.ops.kullback.rowwise_backward, (*inputs, *by, *options))


def test_compiles_whole_for_any_batch_and_temperature():
    def loss(p, q, mask, temperature):
        options = {"logits": True, "temperature": temperature, "mask": mask}
        return (kb.divergence(p, q, **options) - kb.entropy(q, **options) / 2).sum() / mask.sum()

    # Inductor takes a minute to build its first kernel for a CPU.
    compiled = torch.compile(
        loss, fullgraph=True, backend="aot_eager" if DEVICE == "cpu" else "inductor"
    )
    for rows, temperature in (4, 2), (3, 1.5), (5, 0.5):
        p, q = tensors(*pairs(40, [1] * rows), dtype=torch.bfloat16)
        mask = torch.arange(rows, device=DEVICE) != 1
        found, expected = (call(p.detach(), q, mask, temperature) for call in (compiled, loss))
        torch.testing.assert_close(found, expected)
        torch.testing.assert_close(*(torch.autograd.grad(each, q) for each in (found, expected)))
    assert compiled(p * np.nan, q, mask, 2).isnan()


def test_vmap_and_jacobians():
    p, q = tensors(*pairs(9))
    exact = Exact("kl", p[0].expand(4, 9), q)
    found = torch.vmap(lambda row: kb.divergence(p[0].detach(), row, logits=True))(q)
    found.sum().backward()
    exact.assert_result(found)
    exact.assert_gradient("q", q.grad)
    jacobian = torch.autograd.functional.jacobian(lambda x: kb.divergence(p[0], x, logits=True), q)
    exact.assert_gradient("q", jacobian.sum(0))
    call = partial(kb.divergence, p[0].detach(), logits=True)
    exact.assert_gradient("q", torch.vmap(torch.func.grad(call))(q))
    exact.assert_gradient("q", torch.func.jacrev(call)(q).sum(0))

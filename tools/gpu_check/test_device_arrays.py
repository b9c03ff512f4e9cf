"""Real PyTorch, JAX and CuPy arrays on a real card. A rehearsal takes the first two on the CPU.

The tests of gradients and compiled calls are imported, to run on the card too.
"""

import os

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
os.environ["KULLBACK_ARRAY_DEVICE"] = "cpu" if "KULLBACK_REHEARSE" in os.environ else "cuda"

import jax
import numpy as np
import pytest
import torch

import kullback as kb
from test_jax import *  # noqa: F403
from test_torch import *  # noqa: F403

REHEARSAL = "KULLBACK_REHEARSE" in os.environ
P, Q = np.random.default_rng(3).uniform(0.01, 1, (2, 67, 45)).astype(np.float32)


def with_cupy(array):
    import cupy

    return cupy.asarray(array)


def to_host(array):
    return array.cpu().numpy() if isinstance(array, torch.Tensor) else np.array(array.tolist())


MAKERS = {
    "torch": lambda array: torch.as_tensor(array, device="cpu" if REHEARSAL else "cuda"),
    "jax": lambda array: jax.device_put(array, jax.devices("cpu" if REHEARSAL else "gpu")[0]),
    **({} if REHEARSAL else {"cupy": with_cupy}),
}
CALLS = {
    "divergence": kb.divergence,
    "strided": lambda p, q, **options: kb.divergence(p[:, ::2], q[:, ::2], "js", **options),
    "pairwise": kb.pairwise,
    "nearest": lambda p, q, **options: kb.nearest(p, q, 5, **options)[0],
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
def test_the_result_is_the_callers_kind_of_array_on_its_device(make, call):
    p = make(P)
    found = call(p, make(Q), device="cuda" if REHEARSAL else "auto")
    assert type(found) is type(p)
    assert found.device == p.device
    np.testing.assert_allclose(to_host(found), call(P, Q, device="reference"), rtol=1e-4)


@pytest.mark.skipif(REHEARSAL, reason="needs arrays on a card")
@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
def test_sweeps_and_fits_leave_their_results_on_the_card(make):
    counts = np.random.default_rng(4).negative_binomial(3, 0.3, (67, 45)).astype(np.float32)
    rates = np.linspace(1, 9, 99, dtype=np.float32)
    for call in (
        lambda rows, _: kb.fit(rows[:, ::2], "poisson").parameters["lambda"],
        lambda rows, _: kb.fit(kb.Counts(range(45), rows), "negative_binomial").aic,
        lambda rows, grid: kb.sweep(rows, "poisson", {"lambda": grid}).best_index,
        lambda rows, grid: kb.sweep(rows[0], "poisson", {"lambda": grid}, "js").divergences,
    ):
        rows = make(counts)
        found = call(rows, make(rates))
        assert type(found) is type(rows)
        np.testing.assert_allclose(to_host(found), call(counts, rates), rtol=1e-5)


@pytest.mark.skipif(REHEARSAL, reason="needs PyTorch's graphs")
def test_a_loss_and_its_gradient_replay_from_a_cuda_graph():
    teacher, student = torch.randn(2, 5, 50257, device="cuda", dtype=torch.bfloat16)
    student.requires_grad_()

    def step():
        loss = kb.divergence(teacher, student, logits=True).mean()
        return loss, *torch.autograd.grad(loss, student)

    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        captured = step()
    teacher.normal_()
    graph.replay()
    torch.testing.assert_close(captured, step(), rtol=0, atol=0)


@pytest.mark.skipif(REHEARSAL, reason="needs PyTorch's streams")
def test_an_unchecked_call_returns_while_the_stream_is_busy():
    p, slow = MAKERS["torch"](P), torch.ones(8192, 8192, device="cuda")
    expected = kb.entropy(p)
    for _ in range(9):
        slow = slow @ slow
    found = kb.entropy(p, check=False)
    assert not torch.cuda.current_stream().query()
    assert torch.equal(found, expected)


@pytest.mark.skipif(REHEARSAL, reason="needs arrays on a card")
def test_jax_moves_nothing_to_the_host():
    p, q = MAKERS["jax"](P), MAKERS["jax"](Q)
    gradient = jax.jit(jax.grad(lambda p, q: kb.divergence(p, q, logits=True).sum(), 1))
    with jax.transfer_guard("disallow"):
        found = gradient(p, q)
    np.testing.assert_allclose(found, jax.nn.softmax(q) - jax.nn.softmax(p), atol=1e-7)


@pytest.mark.skipif(REHEARSAL, reason="needs PyTorch's streams")
def test_work_waits_for_what_the_callers_stream_still_has_to_write():
    p, q = MAKERS["torch"](P), MAKERS["torch"](Q)
    late, slow = torch.ones_like(p), torch.ones(8192, 8192, device="cuda")
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(5):
            slow = slow @ slow
        late.copy_(p)
        found = to_host(kb.divergence(late, q))
    np.testing.assert_allclose(found, kb.divergence(P, Q, device="reference"), rtol=1e-4)

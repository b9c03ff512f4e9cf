"""Real PyTorch, JAX and CuPy arrays on a real card. A rehearsal takes the first two on the CPU."""

import os

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"

import jax
import numpy as np
import pytest
import torch

import kullback as kb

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

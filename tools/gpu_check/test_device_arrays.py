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

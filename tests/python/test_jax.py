"""Calls under JAX's jit, grad and vmap. The GPU check runs these on a card too."""

import os
from functools import partial

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import kullback as kb
from autograd import FORMULAS, Exact, pairs

DEVICE = jax.devices(os.environ.get("KULLBACK_ARRAY_DEVICE", "cpu"))[0]


def arrays(*values, dtype=np.float32):
    return [jax.device_put(np.asarray(each).astype(dtype), DEVICE) for each in values]


def summed(measure, p, q, **options):
    if measure == "entropy":
        return kb.entropy(p, **options).sum()
    return kb.divergence(p, q, measure, **options).sum()


@pytest.mark.parametrize("measure", FORMULAS)
@pytest.mark.parametrize("logits", [True, False])
def test_gradients_on_distant_and_close_rows(measure, logits):
    p, q = arrays(*(each if logits else np.exp(each) for each in pairs(2503)))
    found = jax.jit(jax.grad(partial(summed, measure, logits=logits), (0, 1)))(p, q)
    for side, gradient in zip("p" if measure == "entropy" else "pq", found, strict=False):
        assert gradient.device == DEVICE
        Exact(measure, p, q, logits).assert_gradient(side, gradient)


def test_a_masked_loss_of_bfloat16():
    teacher, student = pairs(2503)
    student[1] = np.nan
    p, q = arrays(teacher, student, dtype=jnp.bfloat16)
    (mask,) = arrays([1, 0, 1, 1], dtype=bool)
    call = partial(summed, "kl", p, logits=True, temperature=2, mask=mask)
    exact = Exact("kl", p[mask], q[mask], temperature=2)
    for transform in jax.value_and_grad(call), jax.jit(jax.value_and_grad(call)):
        loss, gradient = transform(q)
        assert (loss.dtype, gradient.dtype) == (jnp.float32, jnp.bfloat16)
        assert loss == pytest.approx(exact.result.sum().item(), rel=1e-5)
        exact.assert_gradient("q", gradient[mask])
        assert not gradient[1].any()
    assert call(q) == loss


def test_vmap_over_any_argument_and_jacobians():
    p, q = arrays(*pairs(9))
    call = partial(kb.divergence, measure="js", logits=True)
    exact = Exact("js", p, q)
    exact.assert_result(jax.vmap(call, (1, 0))(p.T, q))
    exact.assert_gradient("q", jax.vmap(jax.grad(call, 1))(p, q))
    exact.assert_gradient("p", jax.jacrev(call)(p, q).sum(0))
    exact.assert_result(jax.vmap(lambda row: call(p, row))(q).diagonal())
    exact.assert_result(jax.vmap(lambda mask: call(p, q, mask=mask))(jnp.eye(4) > 0).sum(0))
    exact.assert_result(jax.jit(partial(call, axis=0))(p.T, q.T))
    shared = jax.grad(lambda row: jax.vmap(call, (0, None))(p, row).sum())(q[0])
    np.testing.assert_allclose(shared, Exact("js", p, q[0]).by["q"], atol=1e-6)
    np.testing.assert_allclose(jax.grad(lambda row: call(p, row).sum())(q[0]), shared, atol=1e-6)


def test_float64_integers_and_empty_batches():
    with jax.enable_x64(True):
        p, q = arrays(*pairs(9, (1, 0.1)), dtype=np.float64)
        Exact("kl", p, q).assert_gradient("p", jax.grad(partial(summed, "kl", logits=True))(p, q))
    (counts,) = arrays([[2, 2], [1, 3]], dtype=np.int32)
    found = jax.jit(lambda rows: kb.divergence(rows, [1, 3]))(counts)
    np.testing.assert_allclose(found, [np.log(4 / 3) / 2, 0], rtol=1e-6)
    (none,) = arrays(np.ones((0, 5)))
    assert jax.jit(jax.grad(partial(summed, "kl")))(none, none).shape == (0, 5)


def test_a_traced_bad_row_gives_nan_and_a_wrong_option_fails_at_once():
    (rows,) = arrays([[1, 1], [1, -1]])
    for call in jax.jit(kb.entropy), partial(kb.entropy, check=False):
        assert jnp.isnan(call(rows)).tolist() == [False, True]
    with pytest.raises(ValueError, match="unknown measure"):
        jax.jit(lambda p: kb.divergence(p, p, "kullback"))(rows)
    with pytest.raises(ValueError, match="temperature must be a number"):
        jax.jit(lambda p, t: kb.entropy(p, logits=True, temperature=t))(rows, 2.0)

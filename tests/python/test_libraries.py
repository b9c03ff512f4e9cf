"""PyTorch and JAX arrays on the CPU."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import torch

import kullback as kb
from kullback import _libraries
from support import assert_within_bound, histograms, tensor_as_from_cupy

P, Q = histograms(6, 11, dtype=np.float32), histograms(6, 11, seed=1, dtype=np.float32)


def every_result(p, q):
    return [
        kb.divergence(p, q),
        kb.divergence(p[0], q[0]),
        kb.divergence(p.T, Q[0], axis=0),
        kb.entropy(p),
        kb.pairwise(p, q),
        *kb.nearest(p, q, 2),
        *kb.NearestIndex(q).search(p[0], 2),
    ]


def assert_results_are(kind, p, q):
    for found, expected in zip(every_result(p, q), every_result(P, Q), strict=True):
        assert isinstance(found, kind)
        np.testing.assert_array_equal(np.asarray(found), expected)
        assert np.asarray(found).dtype.kind == expected.dtype.kind


def test_tensors_give_tensors():
    assert_results_are(torch.Tensor, torch.from_numpy(P), torch.from_numpy(Q))


def test_jax_arrays_give_jax_arrays():
    assert_results_are(jax.Array, jnp.asarray(P), jnp.asarray(Q))


def test_the_route_that_jax_takes_on_a_gpu(monkeypatch):
    def through_dlpack(array, name):
        return _libraries.DeviceJax(array, None)

    monkeypatch.setattr(_libraries, "_foreign_library", through_dlpack)
    assert_results_are(jax.Array, jnp.asarray(P), jnp.asarray(Q))
    assert_within_bound(kb.entropy(jnp.array([7, 7])), np.log(2))
    assert jnp.empty(()) == 0


@pytest.mark.parametrize(
    ("convert", "result"),
    [
        (lambda a: torch.tensor(a, dtype=torch.bfloat16), torch.float32),
        (lambda a: torch.tensor(a, dtype=torch.float16), torch.float32),
        (lambda a: torch.tensor(a, dtype=torch.float64), torch.float64),
        (torch.tensor, torch.float64),
        (lambda a: (torch.tensor(a) * -1j).conj().imag, torch.float32),
        (lambda a: jnp.array(a, jnp.bfloat16), jnp.float32),
        (jnp.array, jnp.float32),
    ],
)
def test_element_types(convert, result):
    found = kb.divergence(convert([2, 2]), convert([1, 3]))
    assert found.dtype == result
    assert_within_bound(found, np.log(4 / 3) / 2)


def test_jax_keeps_float64_where_it_is_enabled():
    with jax.enable_x64(True):
        assert kb.entropy(jnp.array([1, 3])).dtype == jnp.float64


def test_jax_before_0_8_has_its_64_bit_switch_elsewhere(monkeypatch):
    monkeypatch.setattr("jax.experimental.enable_x64", jax.enable_x64, raising=False)
    monkeypatch.delattr(jax, "enable_x64")
    assert _libraries.DeviceJax(jnp.ones(2), None).empty((2,), "float64").dtype == jnp.float64


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("steps", [(-1, 1), (1, -1), (-2, -3)])
def test_negative_strides_as_cupy_exports_them(dtype, steps, monkeypatch):
    def results(p, q):
        return [kb.divergence(p, q, threads=1), kb.pairwise(p, q), *kb.nearest(p, q, 2)]

    def export(_, array, stream):
        tensor_as_from_cupy(capsule := array.__dlpack__())
        return capsule

    p, q = (each.astype(dtype)[:: steps[0], :: steps[1]] for each in (P, Q))
    expected = results(p, q)
    monkeypatch.setattr(_libraries.Library, "export", export)
    np.testing.assert_equal(results(p, q), expected)


def test_out_may_be_a_tensor_but_not_an_input_or_a_jax_array():
    p = torch.from_numpy(P.copy())
    out = torch.empty(6, 6)
    assert kb.pairwise(p, Q, out=out) is out
    np.testing.assert_array_equal(out, kb.pairwise(P, Q))
    with pytest.raises(ValueError, match="overlap"):
        kb.pairwise(p, out=p[:, :6])
    with pytest.raises(ValueError, match="written"):
        kb.pairwise(P, out=jnp.zeros((6, 6)))


def test_gradients_are_never_cut_silently():
    tracked = torch.ones(2, 3, requires_grad=True)
    for call in kb.nearest, kb.pairwise, lambda t: kb.fit(t[0], "normal"):
        with pytest.raises(ValueError, match=r"requires gradients.*detach\(\)"):
            call(tracked)
    with pytest.raises(ValueError, match="detach"):
        kb.entropy(list(tracked))
    with pytest.raises(ValueError, match=r"outside jax\.jit"):
        jax.jit(kb.pairwise)(jnp.ones((2, 3)))


@pytest.mark.parametrize(
    ("tensor", "message"),
    [
        (torch.ones(2, dtype=torch.complex64), "real numbers"),
        (torch.ones(2, device="meta"), "meta tensor"),
    ],
)
def test_unreadable_tensors_are_refused(tensor, message):
    with pytest.raises(ValueError, match=message):
        kb.entropy(tensor)
    with pytest.raises(ValueError, match=message):
        kb.fit(tensor, "normal")


def test_fits_take_tensors_and_jax_arrays():
    expected = kb.fit(P[0], "gamma").parameters
    assert kb.fit(torch.from_numpy(P[0]), "gamma").parameters == expected
    assert kb.fit(jnp.asarray(P[0]), "gamma").parameters == expected


def test_an_object_with_only_dlpack_gives_numpy():
    class Exporter:
        def __dlpack__(self, **options):
            return P.__dlpack__(**options)

        def __dlpack_device__(self):
            return P.__dlpack_device__()

    np.testing.assert_array_equal(kb.entropy(Exporter()), kb.entropy(P), strict=True)


def test_the_documented_torch_equivalents():
    target, logits = torch.from_numpy(P).double(), torch.from_numpy(Q).double()
    loss = torch.nn.functional.kl_div(
        logits.log_softmax(-1), target.softmax(-1), reduction="batchmean"
    )
    assert_within_bound(kb.divergence(target, logits, logits=True).mean(), loss)
    loss = torch.nn.functional.cross_entropy(logits, target.softmax(-1))
    assert_within_bound(kb.divergence(target, logits, "cross_entropy", logits=True).mean(), loss)

import ctypes
from types import FunctionType

import numpy as np
import pytest

import kullback as kb
from support import CALLS, assert_within_bound, histograms, run_code

P, Q = histograms(9, 37), histograms(9, 37, seed=1)
GPUS = sum(each.name.startswith("cuda:") for each in kb.devices())
two_gpus = pytest.mark.skipif(GPUS < 2, reason="needs two GPUs")


def every_result(p, q, **options):
    return [
        kb.pairwise(p, q, **options),
        kb.pairwise(p, measure="js", **options),
        kb.divergence(p, q, **options),
        kb.divergence(p[0], q[0], "js", **options),
        kb.divergence(p[:3, None], q[::-1], **options),
        kb.divergence(p, Q[0].astype(p.dtype), **options),
        kb.entropy(p, axis=0, **options),
        *kb.nearest(p, q, 3, **options),
        *kb.NearestIndex(q, **options).search(p[2], 3),
    ]


def assert_match_the_reference(results, dtype):
    p, q = (each.astype(dtype) for each in (P, Q))
    expected = every_result(p, q, device="reference")
    for at, (found, exact) in enumerate(zip(results, expected, strict=True)):
        assert found.dtype == exact.dtype
        assert_within_bound(found, exact, pairwise=at < 2)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_host_arrays_on_the_gpu(dtype):
    assert_match_the_reference(every_result(P.astype(dtype), Q.astype(dtype), device="cuda"), dtype)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_device_arrays_give_device_arrays(dtype, cupy):
    results = every_result(cupy.asarray(P, dtype), cupy.asarray(Q, dtype))
    assert_match_the_reference([each.get() for each in results], dtype)


def test_work_follows_what_is_queued_on_the_producers_stream(cupy):
    source, p = cupy.asarray(P), cupy.asarray(Q)
    with cupy.side_stream():
        p.enqueue_copy_from(source)
        assert_within_bound(kb.entropy(p).get(), kb.entropy(P))


def test_integers_out_and_errors_on_the_device(cupy):
    assert_within_bound(kb.entropy(cupy.asarray([5, 5])).get(), np.log(2))
    p, out = cupy.asarray(P), cupy.empty((9, 9), np.float64)
    assert kb.pairwise(p, Q, out=out) is out
    assert_within_bound(out.get(), kb.pairwise(P, Q), pairwise=True)
    with pytest.raises(ValueError, match=r"out must be .* on cuda:0"):
        kb.pairwise(p, out=np.empty((9, 9)))
    with pytest.raises(ValueError, match=r"p has a negative.* row 1, bin 0"):
        kb.entropy(cupy.asarray([[1.0, 2.0], [-1.0, 2.0]]))
    with pytest.raises(ValueError, match="on cuda:0, but the device is cpu"):
        kb.entropy(p, device="cpu")


def test_an_unchecked_call_on_any_types_only_enqueues(cupy):
    p, q, mask = P.astype(np.float16), Q.astype(np.float32), np.arange(9) % 3
    q[:2] = np.nan
    options = {"logits": True, "temperature": 2, "check": False}
    arrays = [cupy.asarray(each) for each in (p, q, mask)]
    waits = getattr(ctypes.CDLL(None), "gpusimCounter", lambda _: 0)
    if not isinstance(waits, FunctionType):
        waits.restype = ctypes.c_double
    with cupy.side_stream():
        before = waits(b"waits")
        found = kb.divergence(*arrays[:2], mask=arrays[2], **options)
        assert waits(b"waits") == before
        exact = kb.divergence(p, q, mask=mask, device="reference", **options)
        assert_within_bound(found.get(), exact)


def test_gradients_of_host_tensors_on_the_gpu():
    torch = pytest.importorskip("torch")
    p, q = (torch.tensor(each, dtype=torch.float32, requires_grad=True) for each in (P, Q))
    found, exact = (
        torch.autograd.grad(kb.divergence(p, q, "js", logits="q", device=device).sum(), (p, q))
        for device in ("cuda", "reference")
    )
    torch.testing.assert_close(found, exact)


def test_a_read_only_array_is_read_but_never_written(cupy):
    p, out = cupy.asarray(P), cupy.empty((9, 9), np.float64)
    p.read_only = out.read_only = True
    assert_within_bound(kb.entropy(p).get(), kb.entropy(P))
    with pytest.raises(ValueError, match="out cannot be written in place"):
        kb.pairwise(p, out=out)


def test_sweeps_and_fits(cupy):
    swept = kb.sweep(cupy.asarray(CALLS), "poisson", {"lambda": "4:16:0.1"}, device="cuda")
    assert (swept.device, swept.best) == ("cuda:0", {"lambda": 10.7})
    assert swept.divergence == pytest.approx(0.104792159232172, rel=1e-10)
    data = kb.Counts(range(5), [[30, 12, 9, 7, 8], [9, 9, 5, 3, 4]])
    on_gpu, on_cpu = (kb.fit(data, "negative_binomial", device=name) for name in ("cuda", "cpu"))
    assert on_gpu.device == "cuda:0"
    assert on_gpu.parameters["r"] == pytest.approx(on_cpu.parameters["r"])


def test_dask_chunks_stay_on_the_device(cupy, monkeypatch):
    dask, da = pytest.importorskip("dask"), pytest.importorskip("dask.array")

    def chunked(rows):
        meta = cupy.empty((0, 0), rows.dtype)
        return da.from_array(rows, (4, -1)).map_blocks(cupy.asarray, meta=meta)

    def results(p, q):
        return [kb.pairwise(p, q), kb.divergence(p, q), kb.entropy(p), *kb.nearest(p, q, 5)]

    with monkeypatch.context() as patch:
        patch.delattr(cupy.ndarray, "get")
        lazy = results(chunked(P), chunked(Q))
        found = dask.compute(*(list(each.to_delayed().ravel()) for each in lazy))
    for at, (blocks, expected) in enumerate(zip(found, results(P, Q), strict=True)):
        places = da.core.slices_from_chunks(lazy[at].chunks)
        for block, place in zip(blocks, places, strict=True):
            assert isinstance(block, cupy.ndarray)
            assert_within_bound(block.get(), expected[place], pairwise=at == 0)


def test_a_memory_limit_holds_on_the_gpu():
    kb.set_memory_limit(8000)
    try:
        assert_match_the_reference(every_result(P, Q, device="cuda"), np.float64)
        with pytest.raises(RuntimeError, match="memory limit of 8000"):
            kb.sweep(CALLS, "poisson", {"lambda": np.linspace(4, 16, 10_000)}, device="cuda")
    finally:
        kb.set_memory_limit(None)


@two_gpus
def test_a_second_gpu_keeps_its_arrays(cupy):
    with cupy.cuda.Device(1):
        p = cupy.asarray(P)
    found = kb.divergence(p, Q)
    assert (found.device, cupy.current_device()) == (1, 0)
    assert_within_bound(found.get(), kb.divergence(P, Q))
    with pytest.raises(ValueError, match="p is on cuda:1, but q is on cuda:0"):
        kb.divergence(p, cupy.asarray(Q))


@two_gpus
def test_each_dask_worker_takes_its_own_gpu():
    pytest.importorskip("distributed")
    code = """
        from distributed import Client, LocalCluster
        import kullback as kb
        options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
        with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
            swept = kb.sweep([1, 2, 6], "poisson", {"lambda": "1:9:1"}, client=client)
            print(swept.device, swept.best)

            # Dask-CUDA's workers see their own GPU first.
            def add_plugin(dask_worker):
                plugin = type("Plugin", (), {"__module__": "dask_cuda.plugins"})
                dask_worker.plugins["affinity"] = plugin()

            client.run(add_plugin)
            print(kb.sweep([1, 2, 6], "poisson", {"lambda": "1:9:1"}, client=client).device)
    """
    assert run_code(code) == "cuda:0, cuda:1 {'lambda': 3.0}\ncuda:0\n"

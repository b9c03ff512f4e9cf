"""Dask arrays, and a cluster of worker processes on the loopback address."""

import os
import signal
import time

import dask
import dask.array as da
import numpy as np
import pytest
from distributed import Client, LocalCluster

import kullback as kb
from support import CALLS, assert_within_bound, histograms

P, Q = histograms(23, 12), histograms(23, 12, seed=1)
CHUNKINGS = [(-1, -1), (5, 5), ((1, 0, 20, 2), -1), (2, -1)]


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster, set_as_default=False) as connected,
    ):
        yield connected


def test_tasks_differ_without_the_keywords_whose_meaning_dask_has_changed(monkeypatch):
    def map_blocks(*arguments, usual=da.map_blocks, **options):
        assert not {"token", "name"} & set(options)
        return usual(*arguments, **options)

    monkeypatch.setattr(da, "map_blocks", map_blocks)
    p = da.from_array(P, 5)
    lazy = [call(p, p, name) for call in (kb.divergence, kb.pairwise) for name in ("kl", "js")]
    assert len({each.name for each in lazy}) == 4


@pytest.mark.parametrize("chunks", CHUNKINGS)
def test_arrays_agree_with_the_direct_call_for_any_chunking(chunks, client):
    p, q = da.from_array(P, chunks), da.from_array(Q, (7, 4))

    def results(p, q):
        return [
            kb.divergence(p, q, "js", base=2, pseudocount=0.1),
            kb.divergence(p, Q[0], logits=True),
            kb.divergence(P[:3, None], q),
            kb.divergence(p[0], q[0]),
            kb.entropy(p, axis=0),
            kb.pairwise(p, q),
            kb.pairwise(p, measure="js"),
        ]

    lazy = results(p, q)
    computed = dask.compute(*lazy, scheduler=client)
    for at, (array, found, direct) in enumerate(zip(lazy, computed, results(P, Q), strict=True)):
        assert isinstance(array, da.Array)
        assert (array.shape, array.dtype) == (direct.shape, direct.dtype)
        assert_within_bound(found, direct, pairwise=at >= 5)


@pytest.mark.parametrize("chunks", CHUNKINGS)
@pytest.mark.parametrize("database", [None, Q[np.arange(23) % 4]], ids=["own", "copies"])
def test_nearest_has_global_indices_and_ties_go_to_the_lower(chunks, database):
    queries = P[np.arange(23) % 6]
    lazy = None if database is None else da.from_array(database, chunks)
    values, indices = dask.compute(*kb.nearest(da.from_array(queries, chunks), lazy, k=7))
    direct = kb.nearest(queries, database, k=7)
    np.testing.assert_array_equal(indices, direct.indices, strict=True)
    assert_within_bound(values, direct.values)


def test_float32_one_query_and_no_rows():
    p = da.from_array(P.astype(np.float32), 5)
    assert kb.pairwise(p).dtype == kb.pairwise(p).compute().dtype == np.float32
    assert kb.nearest(P[8], p, k=1).indices.compute().tolist() == [8]
    assert kb.nearest(p[:0], p, k=2).indices.compute().shape == (0, 2)
    assert kb.entropy(p[:0]).compute().shape == (0,)


def test_calls_are_lazy_but_options_are_checked_at_once():
    unreadable = da.from_delayed(dask.delayed(pytest.fail)("computed"), (9, 4), np.float64)
    for call in kb.divergence, kb.pairwise, kb.nearest:
        options = {"k": 1} if call is kb.nearest else {}
        call(unreadable, unreadable, **options)
        with pytest.raises(ValueError, match="kll"):
            call(unreadable, unreadable, measure="kll", **options)
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        kb.entropy(unreadable[unreadable[:, 0] > 0])


def test_an_error_names_the_global_row():
    spoiled = Q.copy()
    spoiled[17, 9] = -1
    bad = da.from_array(spoiled, 5)
    for lazy, name in [
        (kb.divergence(P, bad), "q"),
        (kb.entropy(bad), "p"),
        (kb.pairwise(P, bad), "q"),
        (kb.pairwise(bad), "p"),
        (kb.nearest(P, bad).values, "database"),
        (kb.nearest(bad).values, "queries"),
    ]:
        with pytest.raises(ValueError, match=f"{name} has a negative.* row 17, bin 9"):
            lazy.compute()
    with pytest.raises(ValueError, match=r"row \(0, 17\), bin 9"):
        kb.divergence(P[:4, None], bad[None]).compute()


@pytest.mark.parametrize(
    ("grid", "paired"),
    [
        ({"r": "1:90/7log", "mean": "8:14:0.25"}, False),
        ({"mean": np.linspace(8, 14, 30), "r": [5, 3000, 900]}, False),
        ({"r": 50, "mean": [9, 10.5, 3, 10.5, 10.5, 20]}, False),
        ({"r": np.geomspace(1, 90, 11), "mean": "8:13:0.5"}, True),
        ({"r": 50, "mean": 9}, False),
    ],
)
def test_a_sweep_splits_its_candidates(grid, paired, client):
    direct = kb.sweep(CALLS, "negative_binomial", grid, "js", paired=paired, top=4)
    shared = kb.sweep(CALLS, "negative_binomial", grid, "js", paired=paired, top=4, client=client)
    assert shared.top.indices.tolist() == direct.top.indices.tolist()
    assert (shared.best, shared.best_index) == (direct.best, direct.best_index)
    assert (shared.on_edge, shared.candidates) == (direct.on_edge, direct.candidates)
    assert shared.divergences == pytest.approx(direct.divergences, rel=1e-10, abs=1e-11)


def test_a_bad_candidate_is_named_as_in_the_direct_call(client):
    grid = {"lambda": [*range(1, 38), -4, 5]}
    with pytest.raises(ValueError, match="-4") as direct:
        kb.sweep(CALLS, "poisson", grid)
    with pytest.raises(ValueError, match="-4") as shared:
        kb.sweep(CALLS, "poisson", grid, client=client)
    assert str(shared.value) == str(direct.value)


def test_batches_split_their_data_sets(client):
    counts = np.random.default_rng(3).multinomial(80, [0.4, 0.2, 0.15, 0.1, 0.15], size=9)
    counts[2], counts[8] = 0, [0, 0, 3, 10, 3]
    groups = {f"hour {first}": CALLS[first : first + 20] for first in range(0, 100, 20)}
    for data in kb.Counts(range(5), counts), groups:
        for call in (
            lambda **where: kb.fit(data, "negative_binomial", **where),  # noqa: B023
            lambda **where: kb.sweep(data, "poisson", {"lambda": "1:20:1"}, **where),  # noqa: B023
        ):
            assert call(client=client).to_frame().equals(call().to_frame())


def hold_once(block, folder):
    """The first task to arrive leaves its process's id in the folder, and waits to be killed."""
    try:
        (folder / "victim").symlink_to(str(os.getpid()))
    except FileExistsError:
        return block
    time.sleep(600)
    raise AssertionError("the worker was not killed")


def test_the_answer_is_the_same_when_a_worker_is_killed_mid_job(client, tmp_path):
    database = da.from_array(Q, (3, -1))
    held = database.map_blocks(hold_once, tmp_path, meta=database._meta)
    job = client.compute(kb.nearest(P, held, k=5).indices)
    while not (tmp_path / "victim").is_symlink():
        assert not job.done()
        time.sleep(0.02)

    os.kill(int(os.readlink(tmp_path / "victim")), signal.SIGKILL)

    np.testing.assert_array_equal(job.result(timeout=120), kb.nearest(P, Q, k=5).indices)


def test_workers_compile_a_defined_family_themselves(client):
    family = kb.define("a^x / gamma(x + 1)^b", {"a": (0, None), "b": (0, None)}, discrete=True)
    grid, rows = {"a": "5:20:0.5", "b": "0.5:1.5:0.1"}, CALLS.reshape(4, -1)
    shared, alone = (kb.sweep(CALLS, family, grid, client=each) for each in (client, None))
    np.testing.assert_array_equal(shared.divergences, alone.divergences)
    assert (shared.model, shared.on_edge) == (alone.model, alone.on_edge)
    assert kb.fit(rows, family, client=client)[3].model == kb.fit(rows[3], family).model

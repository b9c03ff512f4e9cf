"""Limits on memory: the user's, and the system's."""

import numpy as np
import pytest

import kullback as kb
from support import CALLS, assert_within_bound, histograms, run_code


def test_a_limit_changes_no_answer():
    rows = histograms(200, 16)
    matrix, near = kb.pairwise(rows), kb.nearest(rows)
    kb.set_memory_limit(50_000)
    try:
        assert_within_bound(kb.pairwise(rows), matrix, pairwise=True)
        np.testing.assert_array_equal(kb.nearest(rows).indices, near.indices)
        found = kb.NearestIndex(rows).search(rows, 11)
        np.testing.assert_array_equal(found.indices[:, 1:], near.indices)
        with pytest.raises(RuntimeError, match="raise the memory limit"):
            kb.pairwise(histograms(2, 50_000))
    finally:
        assert kb.set_memory_limit(None) == 50_000
    with pytest.raises(ValueError, match="positive number of bytes"):
        kb.set_memory_limit(0)


def test_what_cannot_fit_is_refused_with_its_size():
    rows = np.broadcast_to(np.ones(4, np.float32), (10**6, 4))
    with pytest.raises(MemoryError, match=r"4,000.00 GB.*memory-mapped"):
        kb.pairwise(rows)
    with pytest.raises(MemoryError, match=r"6,000.00 GB.*smaller k"):
        kb.nearest(rows, k=500_000)
    with pytest.raises(MemoryError, match=r"8,000.00 GB.*keep_divergences=False"):
        kb.sweep(CALLS, "negative_binomial", {"r": "1:99/1000000", "mean": "1:20/1000000"})
    with pytest.raises(MemoryError, match=r"8,000.00 GB.*one type"):
        kb.pairwise(np.broadcast_to(1, (10**6, 10**6)), np.ones((1, 10**6)))
    with pytest.raises(ValueError, match=r"4e\+03 GB.*use nearest"):
        kb.NearestIndex(np.broadcast_to(np.float32(1), (10**6, 10**6)))


def test_mapped_arrays_of_ten_times_the_cap(tmp_path):
    code = """
        import resource
        import numpy as np
        from numpy.lib.format import open_memmap
        import kullback as kb

        kb.set_threads(1)
        rows = open_memmap("rows.npy", "w+", np.float32, (41_000, 1024))
        rows[:] = 1
        rows[:, 0] += np.arange(len(rows))
        with open("/proc/self/status") as status:
            used = next(int(line.split()[1]) for line in status if line.startswith("VmData"))
        resource.setrlimit(resource.RLIMIT_DATA, (1024 * (used + 16 * 1024),) * 2)

        print(kb.divergence(rows, rows[9], device="cpu").argmin())
        print(*kb.nearest(rows[::10_000], rows, 1, device="cpu").indices.ravel())
        print(*kb.pairwise(rows[:8], rows, device="cpu").argmin(axis=1))
        out = open_memmap("out.npy", "w+", np.float32, (6500, 6500))
        kb.pairwise(rows[:6500, :2], out=out, device="cpu")
        print(f"{out[-1, 0]:.3f}")
    """
    assert run_code(code, cwd=tmp_path) == "9\n0 10000 20000 30000 40000\n0 1 2 3 4 5 6 7\n0.692\n"
    for file in tmp_path.iterdir():
        file.unlink()

"""Threads, signals, forks and imports."""

import os
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import kullback as kb
from support import CALLS, histograms, run_code

# Repeated rows: hours of work in little memory.
ENDLESS = np.broadcast_to(histograms(1 << 20), (1 << 22, 1 << 20))
WIDE = histograms(3000, 2048)
LONG_CALLS = {
    "divergence": lambda: kb.divergence(ENDLESS, ENDLESS, device="cpu"),
    "broadcast": lambda: kb.divergence(WIDE[:, None], WIDE, "js", device="reference"),
    "pairwise": lambda: kb.pairwise(WIDE, WIDE[::-1], "js", device="reference"),
    "nearest": lambda: kb.nearest(WIDE, device="reference"),
    "sweep": lambda: kb.sweep(
        CALLS,
        "negative_binomial",
        {"r": "1:9/1000000", "p": "0.1:0.9/1000000"},
        "js",
        keep_divergences=False,
        device="cpu",
    ),
}


@pytest.mark.parametrize("call", LONG_CALLS)
def test_ctrl_c_stops_a_call_that_would_run_for_hours(call):
    # The timer is a Python thread, so it fires only if the call has released the GIL.
    timer = threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT))
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        timer.start()
        with pytest.raises(KeyboardInterrupt):
            LONG_CALLS[call]()
    finally:
        timer.join()
        signal.signal(signal.SIGINT, previous)
    for device in "cpu", "reference":
        assert kb.entropy([1, 0], device=device) == 0


def test_a_signal_handler_may_call_the_library():
    def handler(*_):
        raise TimeoutError(kb.entropy([1, 0], device="cpu"))

    previous = signal.signal(signal.SIGALRM, handler)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.1)
        with pytest.raises(TimeoutError, match=r"^0\.0$"):
            LONG_CALLS["divergence"]()
    finally:
        signal.signal(signal.SIGALRM, previous)


def test_calls_from_several_threads_agree_with_serial_ones():
    index = kb.NearestIndex(histograms(500, 40, seed=99))

    def work(seed):
        p, q = histograms(100 + seed, 40, seed=seed), histograms(100 + seed, 40, seed=seed + 50)
        time.sleep(0)
        return [
            kb.divergence(p, q),
            kb.divergence(p[0], q[0]),
            kb.pairwise(p, q),
            index.search(p).values,
            kb.fit(p.ravel(), "weibull").divergence,
        ]

    with ThreadPoolExecutor(6) as pool:
        together = list(pool.map(work, range(24)))
    np.testing.assert_equal(together, [work(seed) for seed in range(24)])


def test_the_interpreter_exits_cleanly_while_a_daemon_thread_is_calling():
    code = """
        import threading
        import numpy as np
        import kullback as kb
        started = threading.Event()
        def work(rows=np.ones((100, 50))):
            while kb.pairwise(rows).size:
                started.set()
        threading.Thread(target=work, daemon=True).start()
        print(started.wait())
    """
    assert run_code(code) == "True\n"


THREADS_USED = """
    import os
    import numpy as np
    import kullback as kb
    p = np.ones((4000, 1000))
    before = len(os.listdir("/proc/self/task"))
    def threads(**options):
        kb.divergence(p, p, device="cpu", **options)
        return len(os.listdir("/proc/self/task")) - before + 1
"""


def test_the_thread_count_follows_the_environment_the_setting_and_the_call():
    code = """
    print(threads(), kb.set_threads(4), threads(), threads(threads=5), kb.set_threads(None))
    """
    printed = run_code(THREADS_USED + code, env=os.environ | {"OMP_NUM_THREADS": "3"})
    assert printed.split() == ["3", "None", "4", "5", "4"]


def test_the_thread_count_follows_the_affinity_mask():
    environment = {key: value for key, value in os.environ.items() if key != "OMP_NUM_THREADS"}
    pin = "\n    import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])"
    assert run_code(pin + THREADS_USED + "    print(threads())", env=environment) == "1\n"


@pytest.mark.parametrize(
    "parent",
    [
        "import kullback, torch; torch.ones(1 << 22).exp().sum(); work()",
        "import torch; torch.ones(1 << 22).exp().sum(); work()",
        "import torch; torch.ones(1 << 22).exp().sum()",
    ],
    ids=["kullback first", "torch first", "kullback only in the child"],
)
def test_a_forked_child_finishes_after_the_parent_used_openmp(parent):
    code = f"""
        import multiprocessing
        import numpy as np
        def work():
            import kullback as kb
            return kb.entropy(np.ones((4000, 1024)), base=2, device="cpu").mean()
        {parent}
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(pool.apply_async(work).get(timeout=60))
    """
    assert float(run_code(code, env=os.environ | {"OMP_NUM_THREADS": "2"})) == pytest.approx(10)


def test_a_child_forked_during_a_search_can_search():
    code = """
        import os, signal, threading
        import numpy as np
        import kullback as kb
        rows = np.random.default_rng(0).random((4000, 64))
        index = kb.NearestIndex(rows, device="cpu")
        searcher = threading.Thread(target=index.search, args=(rows,))
        searcher.start()
        while searcher.is_alive() and not index._lock.locked():
            pass
        if os.fork() == 0:
            signal.alarm(60)
            os._exit(int(index.search(rows[7], 1).indices[0]))
        print(os.waitstatus_to_exitcode(os.wait()[1]))
    """
    assert int(run_code(code)) == 7


def test_importing_and_calling_load_only_numpy_and_exit_quietly():
    code = """
        import os, sys
        os.dup2(1, 2)
        import numpy
        before = set(sys.modules)
        import kullback as kb
        index = kb.NearestIndex([[1, 2], [2, 1]])
        kb.divergence([1, 2], [2, 1]), kb.fit([1, 2, 2], "poisson").plot()
        print(*{name.partition(".")[0] for name in set(sys.modules) - before})
    """
    assert set(run_code(code).split()) - sys.stdlib_module_names <= {"kullback", "numpy"}

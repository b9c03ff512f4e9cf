"""Time whole `kullback` runs on large CSV files against `pandas.read_csv` alone.

Usage: read_csv.py PATH_TO_KULLBACK [--megabytes 1000] [--repeats 2] [--layouts wide ...]

Each contender is a fresh process on one thread, and reads from the page cache. Times are processor
time, user and system. That of pandas leaves out its import; that of kullback includes start-up and
the command's own work.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

PANDAS = """
import sys, time, pandas
start = time.process_time()
pandas.read_csv(sys.argv[1])
print(time.process_time() - start)
"""
BINS = 256
ROWS = 4000
SWEEP = ["sweep", "--family", "poisson", "--grid", "lambda=50:150:1"]

Block = tuple[str, list[str]]
rng = np.random.default_rng()


def counts(rows: int, bins: int) -> list[list[int]]:
    """Counts of one to five digits, in no pattern that a branch predictor could learn."""
    values: list[list[int]] = rng.lognormal(4, 2, (rows, bins)).astype(np.int64).tolist()
    return values


def bin_names(bins: int) -> str:
    return ",".join(f"b{index}" for index in range(bins))


def wide() -> Block:
    return bin_names(BINS), [",".join(map(str, row)) for row in counts(ROWS, BINS)]


def named() -> Block:
    rows = enumerate(counts(16 * ROWS, 16))
    return "shop," + bin_names(16), [f"s{i}," + ",".join(map(str, row)) for i, row in rows]


def shares() -> Block:
    rows = rng.dirichlet(np.ones(BINS), ROWS).tolist()
    return bin_names(BINS), [",".join(map(repr, row)) for row in rows]


def long() -> Block:
    rows = enumerate(counts(ROWS, BINS))
    return "shop,item,count", [f"s{i},b{j},{n}" for i, row in rows for j, n in enumerate(row)]


def column() -> Block:
    return "calls", [str(value) for value in rng.poisson(100, ROWS * BINS).tolist()]


LAYOUTS: dict[str, Callable[[], Block]] = {
    make.__name__: make for make in (wide, named, shares, long, column)
}


def write_file(path: Path, layout: str, size: int) -> None:
    header, lines = LAYOUTS[layout]()
    block = ("\n".join(lines) + "\n").encode()
    with path.open("wb") as file:
        file.write(header.encode() + b"\n")
        while file.tell() < size:
            file.write(block)


def run(command: list[str]) -> tuple[float, float, bytes]:
    """The processor seconds, the peak resident gigabytes and the output of a process."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout is not None
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{' '.join(command)} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9, output


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kullback")
    parser.add_argument("--megabytes", type=int, default=1000)
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--layouts", nargs="+", choices=LAYOUTS, default=list(LAYOUTS))
    options = parser.parse_args()
    for layout in options.layouts:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "data.csv")
            write_file(path, layout, options.megabytes * 10**6)
            job = SWEEP if layout == "column" else ["entropy"]
            ours, theirs = [], []
            for _ in range(options.repeats):
                ours.append(run([options.kullback, *job, str(path), "--threads", "1"])[:2])
                _, peak, seconds = run([sys.executable, "-c", PANDAS, str(path)])
                theirs.append((float(seconds), peak))
        (our_time, our_peak), (their_time, their_peak) = min(ours), min(theirs)
        print(
            f"{layout:7} kullback {our_time:5.2f} s {our_peak:5.2f} GB   "
            f"pandas {their_time:5.2f} s {their_peak:5.2f} GB   {their_time / our_time:.1f}x",
            flush=True,
        )


if __name__ == "__main__":
    main()

"""Runs the benchmarks, and writes the tables of docs/performance.md.

    python bench/run.py BUILD_FOLDER [WORD ...]

A word is a script of bench/peers, such as `sweeps`, or `suite` for the Google Benchmark programs.
With none, everything runs. `one-core` leaves out the runs on all cores.
"""

import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs" / "performance.md"
PEERS = "sweeps", "fits", "rowwise", "pairs"
RESULT = re.compile(r"  (.+?) +([\d.]+) ms +[\d.]+x +error (\S+)")


@dataclass
class Timing:
    name: str
    milliseconds: float
    error: str


def run_peers(script: str, build: Path, cores: set[int]) -> dict[str, list[Timing]]:
    """Each job's timings, ours first, as the script prints them."""
    environment = {**os.environ, "PYTHONPATH": str(build / "python")}
    # These would hold the peers' OpenBLAS to an older processor's kernels.
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        environment.pop(name, None)
    pinned = ["taskset", "--cpu-list", ",".join(map(str, cores))]
    command = [*pinned, sys.executable, str(ROOT / "bench" / "peers" / f"{script}.py")]
    jobs: dict[str, list[Timing]] = {}
    title = ""
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        for line in process.stdout or ():
            print(line, end="", flush=True)
            if match := RESULT.match(line):
                jobs.setdefault(title, []).append(Timing(match[1], float(match[2]), match[3]))
            else:
                title = line.strip()
    if process.returncode != 0:
        sys.exit(f"{script}.py failed")
    return jobs


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def table(jobs: dict[str, list[Timing]]) -> str:
    lines = ["| job | ms | error | each peer's time as a multiple of ours (and its error) |"]
    lines.append("| --- | ---: | --- | --- |")
    for title, (ours, *peers) in jobs.items():
        ratios = [
            f"{peer.name} {figure(peer.milliseconds / ours.milliseconds)} ({peer.error})"
            for peer in sorted(peers, key=lambda peer: peer.milliseconds)
        ]
        lines.append(
            f"| {title} | {figure(ours.milliseconds)} | {ours.error} | {', '.join(ratios)} |"
        )
    return "\n".join(lines)


def write_table(script: str, text: str) -> None:
    start, end = f"<!-- {script} -->", f"<!-- end of {script} -->"
    before, _, rest = PAGE.read_text().partition(start)
    PAGE.write_text(f"{before}{start}\n{text}\n{end}{rest.partition(end)[2]}")


def main() -> None:
    build, words = Path(sys.argv[1]).resolve(), set(sys.argv[2:])
    if unknown := words - {*PEERS, "suite", "one-core"}:
        sys.exit(f"unknown benchmark {unknown.pop()}: use suite, one-core or {', '.join(PEERS)}")
    chosen = words - {"one-core"} or {*PEERS, "suite"}
    cores = os.sched_getaffinity(0)
    for script in (each for each in PEERS if each in chosen):
        text = "One core:\n\n" + table(run_peers(script, build, {min(cores)}))
        if len(cores) > 1 and "one-core" not in words:
            text += f"\n\n{len(cores)} cores:\n\n" + table(run_peers(script, build, cores))
        write_table(script, text)
    if "suite" in chosen:
        for program in sorted(build.glob("bin/*_bench")):
            subprocess.run([program, "--benchmark_min_time=0.1"], check=True)


if __name__ == "__main__":
    main()

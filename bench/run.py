"""Runs the benchmarks, and writes the tables of docs/performance.md.

    python bench/run.py BUILD_FOLDER [WORD ...]

A word is a script of bench/peers, such as `sweeps`, or `suite` for the Google Benchmark programs.
With none, everything runs. `one-core` leaves out the runs on all cores and those held to AVX2.
"""

import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs" / "performance.md"
PEERS = (
    "sweeps",
    "fits",
    "censored",
    "bootstrap",
    "formulas",
    "rowwise",
    "logits",
    "pairs",
    "drift",
    "sparse_rows",
    "hard_inputs",
)
RESULT = re.compile(r"  (.+?) +([\d.]+) ms +[\d.]+x +error (\S+)")

# What holds each contender to AVX2, as on a processor that has no more.
AVX2_ONLY = {
    "KULLBACK_CPU": "avx2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "FAISS_OPT_LEVEL": "avx2",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma,+bmi,+bmi2",
    "NUMBA_CPU_NAME": "haswell",
    "OPENBLAS_CORETYPE": "Haswell",
    "XLA_FLAGS": "--xla_cpu_max_isa=AVX2",
}


@dataclass
class Timing:
    name: str
    milliseconds: float
    error: str


Jobs = dict[str, list[Timing]]


def run_peers(script: str, build: Path, cores: set[int], avx2: bool = False) -> Jobs:
    """Each job's timings, ours first, as the script prints them."""
    environment = {**os.environ, "PYTHONPATH": str(build / "python")}
    # These would hold the peers' OpenBLAS to an older processor's kernels.
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        environment.pop(name, None)
    environment |= AVX2_ONLY if avx2 else {}
    pinned = ["taskset", "--cpu-list", ",".join(map(str, cores))]
    command = [*pinned, sys.executable, str(ROOT / "bench" / "peers" / f"{script}.py")]
    jobs: Jobs = {}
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


def multiples(timings: list[Timing]) -> list[tuple[str, str]]:
    """Each peer's multiple of our time, and its error, the fastest first."""
    ours, *peers = timings
    return [
        (f"{peer.name} {figure(peer.milliseconds / ours.milliseconds)}", peer.error)
        for peer in sorted(peers, key=lambda peer: peer.milliseconds)
    ]


def table(jobs: Jobs, others: dict[str, Jobs]) -> str:
    """One core in full; for each other run, our time and the fastest peer."""
    rows = [["job", "ms (error)", "peers", *others], ["---"] * (3 + len(others))]
    for title, timings in jobs.items():
        peers = ", ".join(f"{multiple} ({error})" for multiple, error in multiples(timings))
        rows.append([title, f"{figure(timings[0].milliseconds)} ({timings[0].error})", peers])
        for other in others.values():
            fastest = [multiple for multiple, _ in multiples(other[title])[:1]]
            rows[-1].append("; ".join([f"{figure(other[title][0].milliseconds)} ms", *fastest]))
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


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
        jobs = run_peers(script, build, {min(cores)})
        others = {}
        if "one-core" not in words and len(cores) > 1:
            others[f"{len(cores)} cores"] = run_peers(script, build, cores)
        if "one-core" not in words and "avx512f" in Path("/proc/cpuinfo").read_text():
            others["AVX2"] = run_peers(script, build, {min(cores)}, avx2=True)
        write_table(script, table(jobs, others))
    if "suite" in chosen:
        for program in sorted(build.glob("bin/*_bench")):
            subprocess.run([program, "--benchmark_min_time=0.1"], check=True)


if __name__ == "__main__":
    main()

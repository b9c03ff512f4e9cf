"""Runs the benchmarks, and writes docs/benchmarks.md and the summary in docs/performance.md.

    python bench/run.py BUILD_FOLDER [WORD ...]

A word is a script of bench/peers, such as `sweeps`, or `suite` for the Google Benchmark programs;
or a setting: `one-core`, `avx2` or `all-cores`. With no word of a kind, all of that kind run.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import summary
import tables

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
SETTINGS = {"one-core": tables.ONE_CORE, "avx2": tables.AVX2, "all-cores": tables.ALL_CORES}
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


def run_peers(script: str, build: Path, setting: str) -> dict[str, tables.Job]:
    """The jobs by their titles, as the script prints them."""
    environment = {**os.environ, "PYTHONPATH": str(build / "python")}
    # These would hold the peers' OpenBLAS to an older processor's kernels.
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        environment.pop(name, None)
    command = [sys.executable, str(Path(__file__).parent / "peers" / f"{script}.py")]
    if setting == tables.AVX2:
        # Inductor's cache would hand code for one width of vector to the other, which overruns.
        environment |= AVX2_ONLY | {"TORCHINDUCTOR_CACHE_DIR": str(build / "inductor-avx2")}
        command = ["env", f"LD_PRELOAD={build}/lib/libhide_avx512.so", *command]
    if setting != tables.ALL_CORES:
        command = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0))), *command]
    jobs: dict[str, tables.Job] = {}
    title = ""
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        for line in process.stdout or ():
            print(line, end="", flush=True)
            if match := RESULT.match(line):
                timed = tables.Contender(match[3], {setting: float(match[2])})
                jobs.setdefault(title, {})[match[1]] = timed
            else:
                title = line.strip()
    if process.returncode != 0:
        sys.exit(f"{script}.py failed")
    return jobs


def record(script: str, jobs: dict[str, tables.Job], setting: str) -> None:
    """Keeps the times of the other settings, and the errors of the run on one core."""
    results = tables.read()
    for title, job in jobs.items():
        for name, timed in job.items():
            if before := results[script].get(title, {}).get(name):
                timed.milliseconds = before.milliseconds | timed.milliseconds
                timed.error = timed.error if setting == tables.ONE_CORE else before.error
    results[script] = jobs
    tables.write(results)


def main() -> None:
    build, words = Path(sys.argv[1]).resolve(), set(sys.argv[2:])
    known = [*PEERS, "suite", *SETTINGS]
    if unknown := words.difference(known):
        sys.exit(f"unknown benchmark {unknown.pop()}: use {', '.join(known)}")
    chosen = words.difference(SETTINGS) or {*PEERS, "suite"}
    settings = [each for word, each in SETTINGS.items() if word in words] or SETTINGS.values()
    for script in (each for each in PEERS if each in chosen):
        for setting in settings:
            record(script, run_peers(script, build, setting), setting)
    for path, text in summary.files(tables.read()).items():
        path.write_text(text)
    if "suite" in chosen:
        for program in sorted(build.glob("bin/*_bench")):
            subprocess.run([program, "--benchmark_min_time=0.1"], check=True)


if __name__ == "__main__":
    main()

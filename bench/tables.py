"""docs/benchmarks.md, which holds every measured time and is read back for a partial run."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

DOCS = Path(__file__).resolve().parent.parent / "docs"
PAGE = DOCS / "benchmarks.md"
ONE_CORE, AVX2, ALL_CORES = SETTINGS = "one core", "AVX2", "all cores"
OURS = "kullback"
PREFACE = """# Benchmarks

`./dev bench` writes this page. [Performance](performance.md) has the summary, the method and the
machine. A ratio is a contender's time over kullback's, so one below 1 is a loss. Each script says
what its error is.
"""


@dataclass
class Contender:
    error: str = ""
    milliseconds: dict[str, float] = field(default_factory=dict)
    """By setting."""


Job = dict[str, Contender]
Results = dict[str, dict[str, Job]]
"""By script, then by the job's title."""


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def ratio(job: Job, name: str, setting: str) -> float:
    return job[name].milliseconds[setting] / job[OURS].milliseconds[setting]


def markdown(header: list[str], rows: list[list[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])


def read() -> Results:
    results: Results = defaultdict(dict)
    for section in PAGE.read_text().split("\n## ")[1:]:
        script, *lines = section.splitlines()
        job: Job = {}
        for line in [each for each in lines if each.startswith("|")][2:]:
            title, name, error, *cells = (cell.strip() for cell in line.split("|")[1:-1])
            if title:
                job = results[script][title] = {}
            times = zip(SETTINGS, cells[::2], strict=True)
            job[name] = Contender(error, {at: float(ms.replace(",", "")) for at, ms in times if ms})
    return results


def cells_of(job: Job, name: str, setting: str) -> list[str]:
    if setting not in job[name].milliseconds:
        return ["", ""]
    multiple = "" if name == OURS else figure(ratio(job, name, setting))
    return [figure(job[name].milliseconds[setting]), multiple]


def write(results: Results) -> None:
    header = ["job", "contender", "error"]
    header += [cell for setting in SETTINGS for cell in (f"{setting}, ms", "ratio")]
    sections = [PREFACE]
    for script, jobs in sorted(results.items()):
        rows = [
            [title if name == OURS else "", name, contender.error]
            + [cell for setting in SETTINGS for cell in cells_of(job, name, setting)]
            for title, job in jobs.items()
            for name, contender in job.items()
        ]
        sections.append(f"## {script}\n\n`bench/peers/{script}.py`\n\n{markdown(header, rows)}")
    PAGE.write_text("\n".join(sections))

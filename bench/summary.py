"""The chart and the table that open docs/performance.md, from the times of docs/benchmarks.md."""

import math
from dataclasses import dataclass
from html import escape
from pathlib import Path

import tomllib

from tables import AVX2, DOCS, ONE_CORE, OURS, Job, Results, figure, markdown, ratio

START, END = "<!-- written by ./dev bench -->\n", "<!-- end -->"
WIDTH, LEFT, RIGHT, TOP, PITCH = 860, 430, 800, 64, 19
LEAST, MOST = 0.25, 1000


@dataclass
class Headline:
    words: str
    job: Job
    peers: list[str]

    def best(self, setting: str) -> tuple[str, float]:
        """The fastest peer, and its time over ours."""
        timed = [name for name in self.peers if setting in self.job[name].milliseconds]
        ratios = {name: ratio(self.job, name, setting) for name in timed}
        return min(ratios.items(), key=lambda each: each[1], default=("", math.nan))


def headlines(results: Results) -> list[Headline]:
    found = []
    for script, listed in tomllib.loads(Path(__file__).with_suffix(".toml").read_text()).items():
        for words, (title, *peers) in listed.items():
            job = results[script][title]
            found.append(Headline(words, job, peers or [name for name in job if name != OURS]))
    return found


def times(value: float) -> str:
    if math.isnan(value):
        return ""
    return f"{value:,.0f}×" if value >= 10 else f"{value:.1f}×"


def table(rows: list[Headline]) -> str:
    return markdown(
        ["job", "our time, ms", "best peer", "ratio", "under AVX2"],
        [
            [
                row.words,
                figure(row.job[OURS].milliseconds[ONE_CORE]),
                row.best(ONE_CORE)[0],
                *(times(row.best(setting)[1]) for setting in (ONE_CORE, AVX2)),
            ]
            for row in rows
        ],
    )


def pixel(value: float) -> float:
    share = math.log(min(max(value, LEAST), MOST) / LEAST) / math.log(MOST / LEAST)
    return round(LEFT + share * (RIGHT - LEFT), 1)


def text(x: float, y: float, words: str, anchor: str = "start", size: int = 12) -> str:
    place = f'x="{x}" y="{y}" font-size="{size}" text-anchor="{anchor}"'
    return f"<text {place}>{escape(words.replace('`', ''))}</text>"


def chart(rows: list[Headline]) -> str:
    title = "The best peer's time over kullback's, on one core"
    bottom = TOP + PITCH * len(rows)
    parts = [f'<path d="M0 0H{WIDTH}V{bottom + 12}H0z" fill="#fff"/>', text(16, 26, title, size=16)]
    for tick in 1, 2, 10, 100, 1000:
        colour = "#222" if tick == 1 else "#ccc"
        parts.append(f'<path d="M{pixel(tick)} {TOP - 4}V{bottom}" stroke="{colour}"/>')
        parts.append(text(pixel(tick), TOP - 10, f"{tick:,}×", "middle"))
    for at, row in enumerate(rows):
        y, value = TOP + PITCH * at, row.best(ONE_CORE)[1]
        colour = "#0072b2" if value >= 1 else "#d55e00"
        parts += [
            text(LEFT - 8, y + 12, row.words, "end"),
            f'<path d="M{pixel(1)} {y + 2}H{pixel(value)}v12H{pixel(1)}z" fill="{colour}"/>',
            text(pixel(max(value, 1)) + 5, y + 12, times(value)),
        ]
    size = f'width="{WIDTH}" height="{bottom + 12}" viewBox="0 0 {WIDTH} {bottom + 12}"'
    style = 'font-family="Helvetica,Arial,sans-serif" role="img"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} {style}>'
    return "\n".join([opening, f"<title>{title}</title>", *parts, "</svg>\n"])


def files(results: Results) -> dict[Path, str]:
    """What each file should hold."""
    rows, page = headlines(results), DOCS / "performance.md"
    before, _, rest = page.read_text().partition(START)
    return {
        page: before + START + table(rows) + rest[rest.index(END) :],
        DOCS / "images" / "speed.svg": chart(rows),
    }

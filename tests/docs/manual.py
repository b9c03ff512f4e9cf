"""The pages of the manual, and their fenced blocks. docs/contributing.md gives the rules."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("KULLBACK_BUILD", ROOT / "build" / "dev"))
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])

FENCE = re.compile(
    r"^(?: *<!-- run by: (?P<runners>[^\n]*) -->\n)?"
    r"(?P<indent> *)(?P<fence>`{3,}|~{3,})(?P<language>[^\n]*)\n"
    r"(?P<body>.*?)^(?P=indent)(?P=fence)$",
    re.MULTILINE | re.DOTALL,
)


@dataclass
class Block:
    page: Path
    line: int
    language: str
    body: str
    runners: list[str]
    """The scripts that run its commands, where the suite cannot."""
    output: str | None = None

    def __str__(self):
        return f"{self.page.name}:{self.line}"


def blocks_of(page):
    text, found, previous_end = page.read_text(), [], 0
    for match in FENCE.finditer(text):
        body = re.sub(f"(?m)^{match['indent']}", "", match["body"])
        follows = found and not text[previous_end : match.start()].strip()
        if follows and match["language"] == "text" and found[-1].language in ("cpp", "python"):
            found[-1].output = body
        else:
            line = text.count("\n", 0, match.start("body")) + 1
            runners = (match["runners"] or "").split()
            found.append(Block(page, line, match["language"], body, runners))
        previous_end = match.end()
    return found


def prose_of(page):
    return FENCE.sub("", page.read_text())


def assert_prints(printed, shown, where):
    """`...` in what the page shows stands for any text."""
    pattern = ".*".join(map(re.escape, shown.split("...")))
    assert re.fullmatch(pattern, printed, re.DOTALL), f"{where} prints\n{printed}\nand not\n{shown}"

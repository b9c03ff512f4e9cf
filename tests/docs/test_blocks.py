"""Every fenced block of the manual is run here, or by a script that the block names."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from manual import BUILD, PAGES, ROOT, assert_prints, blocks_of, prose_of

BLOCKS = [block for page in PAGES for block in blocks_of(page)]
RUN_HERE = ("console", "pycon", "python", "cpp")
INCLUDE = re.compile(r"^#include.*", re.MULTILINE)


def each_page_with(*languages):
    pages = sorted({block.page for block in BLOCKS if block.language in languages})
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def blocks_in(page, language):
    return [block for block in blocks_of(page) if block.language == language]


def run(*command, check=True):
    done = subprocess.run(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=300,
    )
    assert not check or done.returncode == 0, done.stdout
    return done.stdout


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """A folder with the examples, whose `./dev run` is the program that is already built."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "dev").write_text('#!/bin/sh\n[ "$1" = run ] && shift && exec kullback "$@"\n')
    (tmp_path / "dev").chmod(0o755)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{BUILD / 'bin'}:{Path(sys.executable).parent}", prepend=":")


def sessions_of(block):
    """Each command, with what the page shows under it."""
    before, *parts = re.split(r"^\$ ((?:.*\\\n)*.*)\n", block.body, flags=re.MULTILINE)
    assert not before, f"{block} does not start with '$ '"
    return list(zip(parts[::2], parts[1::2], strict=True))


@each_page_with("console")
@pytest.mark.usefixtures("checkout")
def test_commands_print_what_is_shown(page):
    for block in blocks_in(page, "console"):
        for command, shown in sessions_of(block):
            printed = run("bash", "-o", "pipefail", "-c", command, check=not shown)
            assert_prints(printed, shown, f"{block}: {command}")
            for chart in re.findall(r"--plot (\S+)", command):
                if (pictured := ROOT / "docs" / "images" / chart).exists():
                    assert Path(chart).read_text() == pictured.read_text(), f"redraw {pictured}"


@each_page_with("pycon", "python")
@pytest.mark.usefixtures("checkout")
def test_python_prints_what_is_shown(page):
    run(sys.executable, Path(__file__).with_name("python_blocks.py"), page)


@pytest.fixture(scope="module")
def cpp_program(tmp_path_factory):
    """One program, which runs the page that it is given. A form feed ends each block's output."""
    headers = {f"#include <{name}>" for name in ("iostream", "kullback/kullback.hpp", "vector")}
    body = ""
    for page in PAGES:
        blocks = blocks_in(page, "cpp")
        body += f'if (page == "{page.name}") {{\n'
        for block in blocks:
            headers.update(INCLUDE.findall(block.body))
            # Each scope stays open, so later blocks see its variables and may declare them anew.
            body += f'{{\n#line {block.line} "{page}"\n{INCLUDE.sub("", block.body)}'
            body += "std::cout << '\\f';\n"
        body += "}" * len(blocks) + "}\n"
    source = tmp_path_factory.mktemp("cpp") / "blocks.cpp"
    start = "int main(int, char** words) {\nconst std::string page = words[1];\n"
    source.write_text("\n".join([*sorted(headers), start + body + "}\n"]))
    program, libraries = source.with_suffix(""), BUILD / "lib"
    compiler = [os.environ.get("CXX", "c++"), *shlex.split(os.environ.get("CXXFLAGS", ""))]
    linking = [f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lkullback"]
    run(
        *compiler,
        "-std=c++20",
        "-Wfatal-errors",
        f"-I{ROOT / 'include'}",
        source,
        "-o",
        program,
        *linking,
    )
    return program


@each_page_with("cpp")
@pytest.mark.usefixtures("checkout")
def test_cpp_prints_what_is_shown(page, cpp_program):
    outputs = run(cpp_program, page.name).split("\f")[:-1]
    for block, printed in zip(blocks_in(page, "cpp"), outputs, strict=True):
        assert_prints(printed, block.output or "...", block)


def statements(text):
    """Lines without comments or spare spaces, with those that a backslash continues joined."""
    lines = text.replace("\\\n", " ").splitlines()
    return [words for line in lines if (words := " ".join(re.sub(r"(^|\s)#.*", "", line).split()))]


def left_to_scripts(block):
    if block.language == "console":
        return [command for command, _ in sessions_of(block) if command.startswith("./dev")]
    return [] if block.language in RUN_HERE else statements(block.body)


@pytest.mark.parametrize("block", filter(left_to_scripts, BLOCKS), ids=str)
def test_a_script_runs_what_the_suite_cannot(block):
    assert block.runners, f"nothing runs {block}: name its script, as in <!-- run by: PATH -->"
    script = "\n".join(statements("\n".join((ROOT / path).read_text() for path in block.runners)))
    for line in left_to_scripts(block):
        whole = rf"(?<![\w./-]){re.escape(line)}(?![\w./-])"
        assert re.search(whole, script), f"{block}: {' and '.join(block.runners)} lacks: {line}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_no_fence_is_left_open(page):
    assert not re.search(r"^ *(```|~~~)", prose_of(page), re.MULTILINE)

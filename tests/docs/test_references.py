"""What the manual names exists, and what exists is named."""

import re
import subprocess

import pytest

import kullback
from manual import BUILD, PAGES, ROOT, prose_of

FOLDERS = {folder.name for folder in ROOT.iterdir() if folder.is_dir()} - {"build", "dist"}

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def quoted(page):
    return " ".join(re.findall(r"`([^`]+)`", prose_of(page)))


def words_of(page):
    return set(re.findall(r"\w+", quoted(ROOT / "docs" / page)))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)(?:#([^)]*))?\)", prose_of(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@each_page
def test_files_and_dev_commands_exist(page):
    for word in quoted(page).split():
        if "/" in word and word.split("/")[0] in FOLDERS:
            assert any(ROOT.glob(word.rstrip("/").replace("NAME", "*"))), word
    for command in re.findall(r"\./dev ([a-z-]+)", page.read_text()):
        assert f"\n{command})" in (ROOT / "dev").read_text(), command


def test_the_readme_lists_every_page():
    listed = set(
        re.findall(r"^\| \[.*?\]\((docs/.*?)\)", prose_of(ROOT / "README.md"), re.MULTILINE)
    )
    assert listed == {f"docs/{page.name}" for page in ROOT.glob("docs/*.md")}


def test_the_changelog_starts_with_this_version():
    assert re.findall(r"\n## (\S+)", prose_of(ROOT / "CHANGELOG.md"))[0] == kullback.__version__


def test_the_command_line_page_has_every_command_and_option_and_no_other():
    def help_of(*command):
        return subprocess.check_output([BUILD / "bin" / "kullback", *command, "--help"], text=True)

    commands = re.findall(r"^  (\w+)", help_of(), re.MULTILINE)
    option = re.compile(r"--[a-z][a-z-]*")
    offered = set(option.findall(help_of() + "".join(map(help_of, commands))))
    assert set(commands) <= words_of("cli.md")
    assert set(option.findall(quoted(ROOT / "docs" / "cli.md"))) == offered


def test_the_python_page_has_every_public_name():
    assert set(kullback.__all__) <= words_of("python.md")


@pytest.mark.parametrize("header", sorted(ROOT.glob("include/kullback/*")), ids=lambda h: h.name)
def test_the_cpp_page_has_every_public_name(header):
    code = re.sub(r'//.*|#.*|".*?"|KULLBACK_API', "", header.read_text())
    code = re.sub(r"\n private:.*?\n};", "\n};", code, flags=re.DOTALL)
    code = re.sub(r"(?<=\))[ \w]*\{(\{[^{}]*\}|[^{}])*\}", ";", code)  # The bodies of functions.
    functions = re.findall(r"(?<![:\w])(\w+)\(", code)
    code = re.sub(r"\([^()]*\)|template <.*>", "()", code)
    types = re.findall(r"\b(?:struct|class|using) (\w+)(?![:\w])", code)
    fields = re.findall(r"(?<![:\w])(?<!= )([a-z]\w*)(?: =|[,;]\s)", code)
    keywords = {"bool", "const", "double", "noexcept", "operator"}
    assert {*functions, *types, *fields} - keywords <= words_of("cpp.md")

"""Includes point down the table of layers in docs/architecture.md, and imports one way too."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

from manual import ROOT, prose_of

ROWS = re.findall(
    r"^\| `([\w/.]+)` \|.*\|(.*)\|$", prose_of(ROOT / "docs" / "architecture.md"), re.MULTILINE
)
LAYERS = [folder for folder, _ in ROWS]
EVERYWHERE = {"include", "support"}


def layer_of(path):
    """The innermost folder of the table that holds it."""
    holders = [folder for folder in LAYERS if f"{path}/".startswith(f"{folder}/")]
    assert holders, f"{path} is in no layer"
    return max(holders, key=len)


def below(layer):
    names = re.findall(r"`([\w.]+)`", dict(ROWS)[layer])
    direct = {folder for folder in LAYERS if folder.rpartition("/")[2] in names}
    assert len(direct) == len(names), layer
    assert all(LAYERS.index(folder) > LAYERS.index(layer) for folder in direct), layer
    return direct


def test_each_layer_includes_only_what_the_table_allows():
    sources = [
        source
        for top in {layer.split("/")[0] for layer in LAYERS}
        for source in (ROOT / top).rglob("*")
        if source.suffix in (".hpp", ".cpp", ".cuh", ".cu")
    ]
    assert len(sources) > 100
    wrong = []
    for source in sources:
        layer = layer_of(str(source.relative_to(ROOT)))
        allowed = {layer} | below(layer) | (set() if layer in EVERYWHERE else EVERYWHERE)
        for header in re.findall(r'^#include "(.*)"', source.read_text(), re.MULTILINE):
            path = f"include/{header}" if header.startswith("kullback/") else header
            if (ROOT / path).exists() and layer_of(path) not in allowed:
                wrong.append(f"{source.relative_to(ROOT)} includes {header}")
    assert not wrong


def test_the_kernels_headers_include_no_host_code():
    allowed = {"array", "bit", "cmath", "concepts", "cstdint", "limits", "new", "numbers"}
    allowed |= {"string_view", "type_traits", "kullback/terms.hpp", "kullback/view.hpp"}
    allowed |= {"support/rounding.hpp"}
    headers = [
        each for name in ("models", "families") for each in (ROOT / "kernels" / name).rglob("*")
    ]
    assert len(headers) > 40
    for header in filter(Path.is_file, headers):
        included = re.findall(
            r'^#include [<"](?!kernels/)(.*)[>"]', header.read_text(), re.MULTILINE
        )
        assert set(included) <= allowed, header.name


def imported_by(module):
    """Every name of the package that it imports, in functions and for type checking too."""
    for node in ast.walk(ast.parse(module.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{module.name} has a relative import"
            own = node.module == "kullback"
            yield from (f"kullback.{alias.name}" if own else node.module for alias in node.names)


def test_the_python_package_has_no_import_cycle():
    modules = (ROOT / "host" / "python" / "kullback").glob("_[a-z]*.py*")
    imports = {f"kullback.{module.stem}": set(imported_by(module)) for module in modules}
    assert len(imports) > 20
    # A public name comes from the top of the package, which imports everything.
    used = set().union(*imports.values())
    assert {name for name in used if name.split(".")[0] == "kullback"} <= set(imports)
    TopologicalSorter(imports).prepare()


def test_the_readers_name_no_flag_of_the_command_line():
    sources = list((ROOT / "host" / "io").rglob("*.?pp"))
    assert len(sources) > 20
    assert not [each.name for each in sources if re.search(r'"[^"\n]*--[a-z].*"', each.read_text())]

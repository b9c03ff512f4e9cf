"""Includes point one way: as the table of layers in docs/architecture.md says, and down it."""

import re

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

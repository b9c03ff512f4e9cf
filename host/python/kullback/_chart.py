"""A drawn chart."""

from __future__ import annotations

import os
from dataclasses import dataclass


@dataclass(frozen=True, repr=False)
class Chart:
    """An SVG document, which a notebook shows inline."""

    svg: str

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the chart to a file whose name ends in .svg."""
        if not os.fspath(path).lower().endswith(".svg"):
            raise ValueError(f"a chart is SVG, so its file's name must end in .svg: {path}")
        with open(path, "w", encoding="utf-8") as file:
            file.write(self.svg)

    def _repr_svg_(self) -> str:
        return self.svg

    def __repr__(self) -> str:
        return "<Chart: show it in a notebook, or .save('chart.svg')>"

"""A drawn chart."""

from __future__ import annotations

import os
import shutil
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, repr=False)
class Chart:
    """An SVG document, which a notebook shows inline."""

    svg: str

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the chart to a file whose name ends in .svg. It appears whole or not at all."""
        if not os.fspath(path).lower().endswith(".svg"):
            raise ValueError(f"a chart is SVG, so its file's name must end in .svg: {path}")
        target = Path(os.path.realpath(path))
        if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
            # A pipe cannot be replaced, and a file that is read-only must not be.
            target.write_text(self.svg, encoding="utf-8")
            return
        draft = target.with_name(f".kullback-{os.urandom(6).hex()}")
        try:
            draft.write_text(self.svg, encoding="utf-8")
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        except OSError as error:
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        finally:
            draft.unlink(missing_ok=True)

    def _repr_svg_(self) -> str:
        return self.svg

    def __repr__(self) -> str:
        return "<Chart: show it in a notebook, or .save('chart.svg')>"

"""Runs the Python blocks of one page in order, in one namespace: python python_blocks.py PAGE"""

import contextlib
import doctest
import io
import sys
from pathlib import Path

from manual import assert_prints, blocks_of


def run(block, names):
    if block.language == "pycon":
        parser, runner = (
            doctest.DocTestParser(),
            doctest.DocTestRunner(optionflags=doctest.ELLIPSIS),
        )
        session = parser.get_doctest(block.body, {}, str(block), str(block.page), block.line - 1)
        session.globs = names
        result = runner.run(session, clear_globs=False)
        assert result.attempted > 0, f"{block} has no >>> line"
        assert result.failed == 0, block
    elif block.language == "python":
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(compile("\n" * (block.line - 1) + block.body, block.page, "exec"), names)
        assert_prints(printed.getvalue(), block.output or "...", block)


if __name__ == "__main__":
    shared = {"__name__": "__main__"}
    for each in blocks_of(Path(sys.argv[1])):
        run(each, shared)

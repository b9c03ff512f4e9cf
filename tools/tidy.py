"""Runs clang-tidy on each C++ source of a build once, and fails if it finds anything.

python tools/tidy.py BUILD_FOLDER
"""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def main() -> int:
    commands = json.loads(Path(sys.argv[1], "compile_commands.json").read_text())
    # A vector source has a command for each instruction set, and the last is the widest.
    chosen = {
        entry["file"]: entry
        for entry in commands
        if entry["file"].endswith(".cpp") and ROOT in Path(entry["file"]).parents
    }
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "compile_commands.json").write_text(json.dumps(list(chosen.values())))

        def passes(source: str) -> bool:
            # The commands are GCC's, and name warnings that Clang lacks.
            lenient = "--extra-arg=-Wno-unknown-warning-option"
            command = ["clang-tidy", "--quiet", lenient, "-p", folder, source]
            result = subprocess.run(command, capture_output=True, text=True, check=False)
            if result.returncode != 0:
                print(result.stdout or result.stderr, flush=True)
            return result.returncode == 0

        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            failed = list(pool.map(passes, chosen)).count(False)
    print(f"clang-tidy: {failed} of {len(chosen)} sources have findings")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())

"""Runs `mypy --strict` on the Python source, one project at a time. Tests are left out."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def mypy(*arguments: str | Path, search: str) -> bool:
    environment = {**os.environ, "MYPYPATH": search}
    return subprocess.run(["mypy", "--strict", *arguments], cwd=ROOT, env=environment).returncode == 0


def main() -> int:
    package = sorted((ROOT / "core/python/lazyplug").rglob("*.py"))
    # A stub hides the module beside it, so those modules are checked as scripts too.
    behind_stubs = [file for file in package if file.with_suffix(".pyi").exists()]
    results = [
        mypy("core/python/lazyplug", search=""),
        *(mypy(file, search="core/python") for file in behind_stubs),
        mypy("tools", search="core/python:tools/bench"),
        mypy("examples", search="core/python"),
    ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())

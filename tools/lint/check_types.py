"""Runs `mypy --strict` on the Python source, one project at a time. Tests are left out."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def mypy(*arguments: str | Path, search: str) -> bool:
    environment = {**os.environ, "MYPYPATH": search}
    return subprocess.run(["mypy", "--strict", *arguments], cwd=ROOT, env=environment).returncode == 0


def elsewhere(system: str) -> list[str]:
    """With a cache of its own, since mypy would discard that of another system."""
    return ["--platform", system, "--cache-dir", f".mypy_cache/{system}"]


def main() -> int:
    package = sorted((ROOT / "core/python/lazyplug").rglob("*.py"))
    # A stub hides the module beside it, so those modules are checked as scripts too.
    behind_stubs = [file for file in package if file.with_suffix(".pyi").exists()]
    results = [
        mypy("core/python/lazyplug", search=""),
        *(mypy("core/python/lazyplug", *elsewhere(system), search="") for system in ("win32", "darwin")),
        *(mypy(file, search="core/python") for file in behind_stubs),
        mypy("tools", search="core/python:tools/bench"),
        mypy("examples", search="core/python"),
    ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())

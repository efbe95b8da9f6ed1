"""A scratch copy of the package, and the processes that run against it. The user's files are only read."""

import contextlib
import itertools
import marshal
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from . import system

MIRRORED_LEVELS = 3


class Refusal(Exception):
    """The command cannot do its job. The text names the cause and the remedy."""


@dataclass
class Outcome:
    failure: str  # empty if it succeeded
    output: str
    errors: str
    answer: Any = None

    def explain(self) -> str:
        last = (self.errors or self.output).strip().splitlines()[-12:]
        return "\n  ".join([self.failure, *(line for line in last if "plugcheck_speedup" not in line)])

    def summary(self) -> str:
        last = (self.errors or self.output).strip().splitlines()[-1:]
        return ": ".join([self.failure, *last])


class Workspace:
    def __init__(self, folder: Path, package: str, setup: str, scratch: Path) -> None:
        self.package, self.setup, self.scratch = package, setup, scratch
        self.copy = mirror(folder, scratch / "tree")
        self.marker = scratch / "imported"
        self.originals: dict[str, bytes | None] = {}
        self.applied: dict[str, bytes] = {}
        self.serial = itertools.count(1)
        self.running: set[system.Group] = set()
        site = Path(__file__).parent.parent
        root = folder.parents[package.count(".")]
        arguments = package, str(self.copy), str(root), str(self.marker)
        (site / "sitecustomize.py").write_text(
            f"from plugcheck_speedup.probe.redirect import install\ninstall{arguments!a}\n"
        )
        self.environment = {
            **os.environ,
            **system.ENVIRONMENT,
            "PYTHONPATH": os.pathsep.join(filter(None, [str(site), os.environ.get("PYTHONPATH")])),
            "PYTHONPYCACHEPREFIX": str(scratch / "bytecode"),
            "PYTHONDONTWRITEBYTECODE": "",
            "PYTHONHASHSEED": "0",
            "PY_IGNORE_IMPORTMISMATCH": "1",  # pytest finds a test in the package, and imports its copy
        }

    def apply(self, files: dict[str, bytes]) -> None:
        """Makes the copy differ from the package in just these files."""
        for name in self.applied.keys() | files.keys():
            if self.applied.get(name) == files.get(name):
                continue
            path = self.copy / name
            original = self.originals.setdefault(name, path.read_bytes() if path.exists() else None)
            path.unlink(missing_ok=True)
            if (content := files.get(name, original)) is not None:
                path.write_bytes(content)
                stamp = 10**9 + next(self.serial)  # cached bytecode goes by whole seconds
                os.utime(path, (stamp, stamp))
        self.applied = files

    def run(self, command: list[str] | str, seconds: float | None) -> Outcome:
        with TemporaryFile(dir=self.scratch) as output, TemporaryFile(dir=self.scratch) as errors:
            group = system.Group(
                command,
                shell=isinstance(command, str),
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
            )
            self.running.add(group)
            try:
                status = group.child.wait(seconds)
                failure = system.describe_status(status) if status else ""
            except subprocess.TimeoutExpired:
                failure = f"it is still running after {seconds:g} s"
            finally:
                group.kill()
                self.running.discard(group)
                group.child.wait()
            texts = []
            for file in output, errors:
                file.seek(0)
                texts.append(file.read().decode(errors="backslashreplace"))
        return Outcome(failure, *texts)

    def probe(self, name: str, job: dict[str, Any], seconds: float | None) -> Outcome:
        asked, answered = (self.scratch / f"{next(self.serial)}.marshal" for _ in range(2))
        asked.write_bytes(marshal.dumps({"package": self.package, "setup": self.setup, **job}))
        start = f"__import__('plugcheck_speedup.probe.{name}', fromlist='_').main()"
        outcome = self.run([sys.executable, "-c", start, str(asked), str(answered)], seconds)
        if not outcome.failure and answered.exists():
            outcome.answer = marshal.loads(answered.read_bytes())
        elif not outcome.failure:
            outcome.failure = "it ends the process before it is through"
        for path in asked, answered:
            path.unlink(missing_ok=True)
        return outcome


def mirror(folder: Path, target: Path) -> Path:
    """Copies the package amid links to its neighbours, so that `$ORIGIN/../x.libs` resolves."""
    for level in reversed([folder, *folder.parents][: min(MIRRORED_LEVELS, len(folder.parents))]):
        target.mkdir()
        with contextlib.suppress(PermissionError):
            for neighbour in level.parent.iterdir():
                if neighbour != level:
                    system.link(target / neighbour.name, neighbour)
        target /= level.name

    def unwanted(parent: str, names: list[str]) -> list[str]:
        paths = [Path(parent, name) for name in names]
        loops = [
            path
            for path in paths
            if path.is_symlink() and path.parent.resolve().is_relative_to(path.resolve())
        ]
        special = [path for path in paths if not path.is_file() and not path.is_dir()]
        return ["__pycache__", ".git", *(path.name for path in loops + special)]

    try:
        shutil.copytree(folder, target, ignore=unwanted)
    except shutil.Error as error:
        source, _, cause = error.args[0][0]
        raise Refusal(
            f"cannot copy {source}: {cause}; make it readable, or set TMPDIR to a larger disk"
        ) from None
    for parent, _, files in os.walk(target):  # the original may be read-only
        for path in Path(parent), *(Path(parent, file) for file in files):
            path.chmod(path.stat().st_mode | (0o700 if path.is_dir() else 0o200))
    return target

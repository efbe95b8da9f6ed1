"""Measures, plans, verifies and reports. The job and the result are JSON; `package.cpp` is the other side."""

import re
import sys
import time
from collections import defaultdict
from dataclasses import asdict
from pathlib import Path
from typing import Any

from .checks import Checks
from .findings import review
from .observed import Observed, Use
from .patch.builder import Builder, Patch
from .patch.draft import line_edits
from .plan.needs import Needs
from .plan.planner import Planner
from .plan.registries import find_guards, find_subclassing
from .reading.marks import Mark, compile_marked, find_marks
from .reading.obstacles import READS_HINTS, Judge
from .reading.package import Package, python_files
from .reading.references import References
from .reading.sites import ModuleSites
from .search import Search
from .workspace import Refusal, Workspace

PROFILES = 3  # runs for the modules' times, the first of which also compiles
TIMINGS, TIMING_SECONDS = 7, 4.0  # at most, for the best time of a use; there are at least three
TRACE_SLOWDOWN = 10


class Speedup:
    def __init__(self, job: dict[str, Any], scratch: Path) -> None:
        self.job, self.started = job, time.monotonic()
        self.folder = Path(job["folder"]).resolve()
        self.uses = [
            Use(code, f"use {number}" if job["uses"][1:] else "the use")
            for number, code in enumerate(job["uses"], 1)
        ]
        self.name = name_package(self.folder, job["uses"])
        self.workspace = Workspace(self.folder, self.name, job["setup"], scratch)
        self.observed = Observed()

    def say(self, words: str) -> None:
        print(f"[{time.monotonic() - self.started:3.0f} s] {words}", file=sys.stderr, flush=True)

    def probe(self, use: Use, name: str, slowdown: int = 1, **job: Any) -> tuple[Any, list[str]]:
        outcome = self.workspace.probe(name, {"use": use.code, **job}, self.job["timeout"] * slowdown)
        if outcome.failure:
            remedy = "give a use that ends, or a larger --timeout"
            if "still running" not in outcome.failure:
                remedy = f"make it work with {sys.executable}, or name another interpreter with --python"
            what = "--setup" if 'File "<--setup>"' in outcome.errors else f"--use {use.code!r}"
            text = outcome.explain().replace(str(self.workspace.copy), self.job["folder"])
            raise Refusal(
                f"{what} fails{' while it is traced' * (name == 'trace')} before any edit: {text}\n{remedy}"
            )
        return outcome.answer, outcome.output.splitlines()

    def measure(self) -> None:
        for use in self.uses:
            self.say(f"measuring {use.name}")
            runs = [self.probe(use, "timing", profile=True) for _ in range(PROFILES)]
            if self.name not in runs[0][0]["own_ms"]:
                cause = "--setup imports it already" if self.name in runs[0][0]["preloaded"] else "it should"
                raise Refusal(f"--use {use.code!r} does not import {self.name}; {cause}")
            for timing, _ in runs:
                self.observed.add_timing(timing)
            use.ms = min(timing["ms"] for timing, _ in runs)
            outputs = [output for _, output in runs[1:]]
            if len(outputs[0]) != len(outputs[1]):
                raise Refusal(
                    f"--use {use.code!r} prints a different number of lines each time; make it repeatable"
                )
            use.output = [line if line == other else None for line, other in zip(*outputs, strict=True)]
            if None in use.output:
                self.say(
                    f"  {use.output.count(None)} of its lines differ from run to run, and are not compared"
                )

    def trace(self, package: Package) -> list[Mark]:
        marks = find_marks(package, set(self.observed.own_ms))
        marked = compile_marked(package, marks)
        files = {str(package.folder / module.source.path): name for name, module in package.modules.items()}
        starred = {m.imported(star)[:-2] for m in package.modules.values() for star in m.stars}
        for use in self.uses:
            self.say(f"tracing what {use.name} needs")
            trace, _ = self.probe(use, "trace", TRACE_SLOWDOWN, marked=marked, files=files, starred=starred)
            self.observed.add_trace(use, trace, marks)
        return marks

    def analyse(self, package: Package, marks: list[Mark]) -> Builder:
        beside = [path / name for path in self.folder.parents[:2] for name in ("tests", "test")]
        tests = [file for folder in beside for file, _ in python_files(folder, "")]
        references = References(package, self.observed, package.tests + tests)
        hints_read = any(READS_HINTS.search(module.source.text) for module in package.modules.values())
        self.observed.effects += find_subclassing(package, self.observed)
        effects, own_marks = defaultdict(list), defaultdict(list)
        for effect in self.observed.effects:
            effects[effect.mark or effect.actor].append(effect)
        for mark in (mark for mark in marks if mark in self.observed.mark_causes):
            own_marks[mark.module].append(mark)
        modules = {}
        for name, module in package.modules.items():
            sites = modules[name] = ModuleSites(module, self.observed, references, own_marks[module])
            if name in self.observed.loads:
                judge = Judge(sites, self.observed, references, hints_read)
                for site in sites.sites:
                    judge.judge(site, effects[site.mark or name])
        guards = find_guards(self.observed, references)
        needs = Needs(modules, self.observed, references)
        planner = Planner(needs, self.observed, self.uses, set(guards), self.job["accept"])
        for name in self.job["accept"]:
            if not any(f"{module}.".startswith(f"{name}.") for module in self.observed.loads):
                raise Refusal(
                    f"--accept {name} names no module that the uses load; give one that a finding names"
                )

        def fetches_submodule(module: str) -> bool:
            applied = self.workspace.applied
            self.workspace.apply({})
            job = {"check": "fetches_submodule", "module": module, "seconds": int(self.job["timeout"]) + 1}
            answer = self.workspace.probe("checks", job, None).answer
            self.workspace.apply(applied)
            return bool(answer)

        return Builder(planner, guards, fetches_submodule)

    def try_test(self, checks: Checks) -> None:
        self.say("running --test on the unchanged package")
        start = time.monotonic()
        if (outcome := checks.run_test()).failure:
            raise Refusal(f"--test fails before any edit: {outcome.explain()}\nleave out the tests that fail")
        if not self.workspace.marker.exists():
            raise Refusal(
                f"--test never imports the copy of {self.name} that gets the edits; "
                "it must import the package, and keep PYTHONPATH"
            )
        checks.test_seconds = 3 * (time.monotonic() - start) + self.job["timeout"]

    def best_time(self, use: Use, patch: Patch) -> dict[str, float]:
        self.workspace.apply(patch.files)
        runs: list[dict[str, Any]] = []
        start = time.monotonic()
        while len(runs) < 3 or (len(runs) < TIMINGS and time.monotonic() - start < TIMING_SECONDS):
            runs.append(self.probe(use, "timing", profile=False)[0])
        return {"ms": round(min(run["ms"] for run in runs), 1), "loaded": runs[-1]["loaded"]}

    def run(self) -> dict[str, Any]:
        self.measure()
        self.say("reading the package")
        package = Package(self.name, self.workspace.copy, set(self.observed.own_ms))
        for path, cause in package.unread.items():
            self.say(f"  {path} is left as it is: {cause}")
        builder = self.analyse(package, self.trace(package))
        checks = Checks(self.workspace, builder, self.job["test"], self.job["timeout"])
        if checks.test:
            self.try_test(checks)
        plan, patch = Search(builder, checks, self.say).run()
        self.say("timing")
        uses = []
        for use in self.uses:
            before = self.best_time(use, Patch(set()))
            uses.append(
                {
                    "use": use.code,
                    "before": before,
                    "after": self.best_time(use, patch) if patch.files else before,
                }
            )
        sources = {module.source.path: module.source for module in package.modules.values()}
        files = []
        for path, text in sorted(patch.texts.items()):
            old = sources.get(path)
            files.append(
                {"path": path, "old": old and old.text, "edits": line_edits(old.lines if old else [], text)}
            )
        findings = [asdict(finding) for finding in review(builder.planner, plan, patch)]
        return {"uses": uses, "files": files, "findings": findings}


def name_package(folder: Path, uses: list[str]) -> str:
    """A namespace package above it shows only in how the uses spell it."""
    name = folder.name
    for parent in folder.parents:
        longer = f"{parent.name}.{name}"
        dotted, outer = re.escape(longer), re.escape(parent.name)
        spelling = rf"(from|import)\s+([\w.]+\.)?{dotted}\b|from\s+{outer}\s+import\s+{re.escape(name)}\b"
        is_spelt = (
            parent.name.isidentifier()
            and parent.name != folder.name
            and any(re.search(spelling, use) for use in uses)
        )
        if not is_spelt and not (parent / "__init__.py").exists():
            break
        name = longer
    return name


def main(job: dict[str, Any], scratch: Path) -> dict[str, Any]:
    sys.setrecursionlimit(10_000)
    speedup = None
    try:
        speedup = Speedup(job, scratch)
        return speedup.run()
    except Refusal as refusal:
        return {"refusal": str(refusal)}
    except OSError as error:
        return {
            "refusal": f"{error}; the package must be readable, and TMPDIR must have room for a copy of it"
        }
    finally:
        for group in list(speedup.workspace.running) if speedup else ():
            group.kill()

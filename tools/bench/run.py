"""Writes docs/performance.md, or compares two builds. `tools/dev bench` sets up what the suites need."""

import argparse
import dataclasses
import importlib
import os
import platform
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from against import compare_builds
from harness import Comparison, Context, markdown_table, number

SOURCE_DIR = Path(__file__).resolve().parents[2]
PAGE = SOURCE_DIR / "docs/performance.md"
SCRATCH_DIR = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "lazyplug/bench"
FIRST_SUITES = [
    "startup",
    "calls",
    "first_tensor",
    "bundled_plugins",
    "whole_model",
    "python_package",
    "trajectory",
]
INTRODUCTION = """\
# Performance

`tools/dev bench` installs the peers, measures everything below and writes this page; `tools/dev bench SUITE`
does so for one section. Each row is one run in which both sides do the same work. The ratio is lazyplug's
cost over the peer's, so 1/5 is five times cheaper, and a target is the largest ratio allowed. Trust the
ratios more than the times. They move by about a tenth between runs, and more between CPUs, so one that
close to its target can fall on either side of it.
"""


def suite_names() -> list[str]:
    found = sorted(path.stem for path in (SOURCE_DIR / "tools/bench/suites").glob("[a-z]*.py"))
    return FIRST_SUITES + [name for name in found if name not in FIRST_SUITES]


def machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    flags = " with AVX-512" if "avx512f" in Path("/proc/cpuinfo").read_text() else ""
    system = platform.freedesktop_os_release()["PRETTY_NAME"]
    cores = len(os.sched_getaffinity(0))
    return f"{cores} cores of {model[1] if model else platform.machine()}{flags}, {system}"


def relation(ratio: float) -> str:
    return f"1/{number(1 / ratio)}" if ratio < 0.5 else f"{ratio:.2f}"


def row(comparison: Comparison) -> list[str]:
    limit = comparison.max_ratio
    return [
        comparison.work,
        f"{number(comparison.ours)} {comparison.unit}",
        comparison.peer_name,
        f"{number(comparison.peer)} {comparison.unit}",
        relation(comparison.ratio),
        "" if limit is None else f"{relation(limit)}, {'met' if comparison.met else '**missed**'}",
    ]


def run_suite(name: str, context: Context) -> str:
    suite = importlib.import_module(f"suites.{name}")
    results: Sequence[Comparison | str] = suite.run(context)
    header = ["Work", "lazyplug", "Peer", "Peer's", "Ratio", "Target"]
    parts = [
        f"## {suite.TITLE}",
        suite.METHOD,
        *(result for result in results if isinstance(result, str)),
        markdown_table(header, [row(result) for result in results if isinstance(result, Comparison)]),
        f"`tools/dev bench {name}`, on {machine()}.",
    ]
    return "\n\n".join(part.strip() for part in parts) + "\n"


def save(name: str, section: str) -> None:
    """Replaces one suite's section, and keeps the others."""
    old = re.split(r"^(?=## )", PAGE.read_text(), flags=re.M)[1:] if PAGE.exists() else []
    sections = {re.findall(r"`tools/dev bench (\w+)`, on", text)[-1]: text for text in old} | {name: section}
    ordered = [sections[suite].strip() + "\n" for suite in suite_names() if suite in sections]
    draft = PAGE.with_suffix(".part")
    draft.write_text("\n".join([INTRODUCTION, *ordered]))
    draft.replace(PAGE)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build-dir", type=Path, required=True)
    parser.add_argument("--torch-python", type=Path, required=True)
    parser.add_argument(
        "--against", type=Path, metavar="BUILD_DIR", help="compare with this build; write nothing"
    )
    parser.add_argument(
        "--rounds", type=int, default=4, help="with --against, the most runs of a suite on each build"
    )
    parser.add_argument("--only", default="", metavar="TEXT", help="run these scaling cases; write nothing")
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=", ".join(suite_names()))
    options = parser.parse_args()
    if unknown := set(options.suites) - set(suite_names()):
        parser.error(f"there is no suite {min(unknown)}; the suites are {', '.join(suite_names())}")
    # The scaling suite judges a build against itself, and an earlier commit may lack its program.
    names = options.suites or [name for name in suite_names() if name != "scaling" or not options.against]
    passed = True
    for name in names:
        print(f"==> {name}", file=sys.stderr)
        (SCRATCH_DIR / name).mkdir(parents=True, exist_ok=True)
        context = Context(
            SOURCE_DIR,
            options.build_dir.resolve(),
            Path(sys.executable),
            options.torch_python,
            SCRATCH_DIR / name,
            peers=not options.against,
            only=options.only,
        )
        if options.against:
            earlier = dataclasses.replace(context, build_dir=options.against.resolve())
            passed &= compare_builds(name, context, earlier, options.rounds)
        else:
            section = run_suite(name, context)
            print(section, flush=True)
            if not options.only:
                save(name, section)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())

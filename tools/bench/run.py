"""Runs the benchmark suites and writes docs/performance.md. `tools/dev bench` sets up what it needs."""

import argparse
import importlib
import os
import platform
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from harness import Comparison, Context, markdown_table, number

SOURCE_DIR = Path(__file__).resolve().parents[2]
PAGE = SOURCE_DIR / "docs/performance.md"
FIRST_SUITES = ["startup", "calls", "first_tensor", "bundled_plugins", "python_package", "trajectory"]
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build-dir", type=Path, required=True)
    parser.add_argument("--torch-python", type=Path, required=True)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=", ".join(suite_names()))
    options = parser.parse_args()
    if unknown := set(options.suites) - set(suite_names()):
        parser.error(f"there is no suite {min(unknown)}; the suites are {', '.join(suite_names())}")
    build_dir = options.build_dir.resolve()
    for name in options.suites or suite_names():
        print(f"==> {name}", file=sys.stderr)
        scratch_dir = build_dir.parent / "bench" / name
        scratch_dir.mkdir(parents=True, exist_ok=True)
        section = run_suite(
            name, Context(SOURCE_DIR, build_dir, Path(sys.executable), options.torch_python, scratch_dir)
        )
        print(section, flush=True)
        save(name, section)


if __name__ == "__main__":
    main()

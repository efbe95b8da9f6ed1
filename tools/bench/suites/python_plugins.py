"""Plugins in Python, against entry points and pluggy."""

import json
import shutil
import statistics
import subprocess
import time
from pathlib import Path

from harness import Comparison, Context

TITLE = "Plugins in Python"
METHOD = """\
A virtual environment holds 200 distributions, each with one plugin that has a manifest and an entry point,
and with its bytecode written. A fresh process lists all 200 and calls the best. The entry points carry their
priority in their names, so that only one is imported; pluggy imports all. No index or cache is used. Each
figure is the median of 41 runs, in turns. The warm call adds two floats, best of 2,000 rounds of 2,000;
its row is what the registry adds to the call of the function itself."""

COUNT = 200
MANIFEST = """\
[plugin]
name = "{name}"
version = "1.0.0"
description = "Adds two numbers"
python = "bench_plugins.{name}"

[provides."bench.adder/1"]
priority = {index}

[functions.add]
signature = "(a: float, b: float) -> float"

[functions.same]
signature = "(value: object, *, flag: bool = False) -> object"
"""
MODULE = """\
def add(a, b):
    return a + b + {index}

def same(value, *, flag=False):
    return value
"""
# Each leaves the plugins in `found`, and the best one's answer in `answer`.
PROGRAMS = {
    "lazyplug": """
import lazyplug
found = lazyplug.Registry([], discover="bench_plugins").providers("bench.adder/1")
answer = found[0].add(1.0, 2.0)
""",
    "`entry_points`": """
from importlib.metadata import entry_points
found = sorted(entry_points(group="bench"), key=lambda entry: entry.name, reverse=True)
answer = found[0].load().add(1.0, 2.0)
""",
    "pluggy": """
import pluggy
manager = pluggy.PluginManager("bench")
manager.load_setuptools_entrypoints("bench")
found = sorted(manager.list_name_plugin(), reverse=True)
answer = found[0][1].add(1.0, 2.0)
""",
}
TIMED = """\
import time
start = time.perf_counter()
{program}
print(time.perf_counter() - start)
assert len(found) == {count} and answer == {count} + 2
"""
WARM_CALLS = """
import json, timeit, lazyplug
import bench_plugins.p000 as module
proxy = lazyplug.Registry([], discover="bench_plugins").module("p000")
assert proxy.add(1.0, 2.0) == 3 and proxy.same(proxy, flag=True) is proxy
timers = [
    timeit.Timer("\\n".join([call] * 20), "f = function; x = []", globals={"function": getattr(owner, name)})
    for name, call in [("add", "f(1.0, 2.0)"), ("same", "f(x, flag=True)")]
    for owner in (proxy, module)
]
rounds = [[timer.timeit(100) / 2000 * 1e9 for timer in timers] for _ in range(2000)]
print(json.dumps([min(column) for column in zip(*rounds)]))
"""


def make_environment(context: Context) -> Path:
    """Returns its interpreter."""
    folder = context.scratch_dir / "venv"
    shutil.rmtree(folder, ignore_errors=True)
    subprocess.run([context.python, "-m", "venv", "--without-pip", folder], check=True)
    [site] = folder.glob("lib/python*/site-packages")
    for index in range(COUNT):
        name = f"p{index:03}"
        files = {
            f"bench_plugins/{name}/__init__.py": MODULE.format(index=index),
            f"bench_plugins/{name}/{name}.toml": MANIFEST.format(name=name, index=index),
            f"{name}-1.0.0.dist-info/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0.0\n",
            f"{name}-1.0.0.dist-info/entry_points.txt": f"[bench]\n{name} = bench_plugins.{name}\n",
        }
        for path, text in files.items():
            (site / path).parent.mkdir(parents=True, exist_ok=True)
            (site / path).write_text(text)
    (site / "lazyplug").symlink_to(context.build_dir / "python/lazyplug")
    (site / "pluggy").symlink_to(context.install("pluggy") / "pluggy")
    subprocess.run([context.python, "-m", "compileall", "-q", site / "bench_plugins"], check=True)
    return folder / "bin/python"


def milliseconds(python: Path, program: str) -> tuple[float, float]:
    """Of the whole process, and of the program in it."""
    start = time.perf_counter()
    inside = subprocess.check_output([python, "-I", "-c", TIMED.format(program=program, count=COUNT)])
    return (time.perf_counter() - start) * 1e3, float(inside) * 1e3


def run(context: Context) -> list[Comparison]:
    python = make_environment(context)
    rounds = [{name: milliseconds(python, program) for name, program in PROGRAMS.items()} for _ in range(42)]
    rows = []
    for part, work in enumerate(
        ["List 200 and call the best, whole process", "The same, once Python has started"]
    ):
        ms = {name: statistics.median(each[name][part] for each in rounds[1:]) for name in PROGRAMS}
        rows += [
            Comparison(work, ms["lazyplug"], "`entry_points`", ms["`entry_points`"], "ms", 1 / 3),
            Comparison(work, ms["lazyplug"], "pluggy", ms["pluggy"], "ms"),
        ]
    add, plain_add, same, plain_same = json.loads(subprocess.check_output([python, "-I", "-c", WARM_CALLS]))
    return [
        *rows,
        Comparison("Added to a warm call of two floats", add - plain_add, "the limit", 100, "ns", 1),
        Comparison("Added to one of an object and a keyword", same - plain_same, "the limit", 100, "ns", 1),
    ]

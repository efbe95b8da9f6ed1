"""Isolation, rescan and reload."""

import json
import os
import subprocess
import time

from harness import Comparison, Context

TITLE = "Isolation, rescan and reload"
METHOD = """\
The plugin's functions do no work. Each figure is the median of 15 rounds in which the two sides take turns,
or of 51 for a crash. The socket's round trip is one byte each way, to a forked process. A result is compared
with a copy into fresh memory, since it needs that too. A tenth more than the copies is allowed for the rest
of the call. Recovery runs from the call that kills the worker to the answer of the next, and its target is
5 ms more than the peer, which starts `true` and waits for it. The rescan is of 1,000 manifests that have not
changed."""

IN_PYTHON = """
import json, statistics, sys, timeit, lazyplug
from concurrent.futures import ProcessPoolExecutor
with ProcessPoolExecutor(1) as pool, lazyplug.Registry([sys.argv[1]], isolated=["living"]) as registry:
    sides = lambda: pool.submit(int).result(), registry.module("living").nothing
    rounds = [[timeit.timeit(side, number=200) / 200 * 1e6 for side in sides] for _ in range(15)]
print(json.dumps([statistics.median(side) for side in zip(*rounds)]))
"""


def run(context: Context) -> list[Comparison | str]:
    program, plugin = context.build_dir / "bin/bench_living", context.build_dir / "bench/living"
    if not program.exists():  # an earlier commit
        return []
    many = context.scratch_dir / "many"
    many.mkdir(exist_ok=True)
    for number in range(1000):
        (many / f"p{number}.toml").write_text(f'[plugin]\nname = "p{number}"\nversion = "1.0.0"\n')
    time.sleep(2)  # so that the index may trust their times
    subprocess.run([context.build_dir / "bin/plugcheck", "index", many], check=True, capture_output=True)
    us = json.loads(subprocess.check_output([program, plugin, many]))
    ms = {name: value / 1000 for name, value in us.items()}
    environment = os.environ | {"PYTHONPATH": str(context.build_dir / "python")}
    pool, ours = json.loads(
        subprocess.check_output([context.python, "-c", IN_PYTHON, plugin], env=environment)
    )
    return [
        Comparison("An empty isolated call", us["call"], "a socket's round trip", us["socket"], "µs", 2),
        Comparison("The same from Python", ours, "`ProcessPoolExecutor`", pool, "µs", 1 / 10),
        Comparison("A 64 MB argument", ms["take"], "one copy", ms["copy"], "ms", 1.1),
        Comparison("A 64 MB `mut` argument", ms["change"], "two copies", 2 * ms["copy"], "ms", 1.1),
        Comparison("A 64 MB result", ms["give"], "one copy", ms["fresh_copy"], "ms", 1.1),
        Comparison(
            "Recovery from a crash",
            ms["recover"],
            "an empty process",
            ms["process"],
            "ms",
            1 + 5 / ms["process"],
        ),
        Comparison("`Rescan`", ms["rescan"], "`Open` with an index", ms["open"], "ms"),
        Comparison("A warm call after `Reload`", us["moved"] * 1000, "one before", us["warm"] * 1000, "ns"),
    ]

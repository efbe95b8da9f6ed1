"""The bundled plugins against PyTorch and torchao, and what each costs to load."""

import json
import os
import platform
import subprocess
from pathlib import Path

from harness import Comparison, Context

TITLE = "The bundled plugins"
METHOD = """\
Both sides are called from Python in one process, on the same data, in turns; each figure is the best of
seven rounds, in CPU time for one thread and in elapsed time for two. Buffers are reused on both sides:
through `out=` where there is one, and otherwise by a `malloc` that keeps freed memory, on huge pages. That
speeds torchao up most, since it makes the most temporaries. torchao does not pack its int4 codes, and the
plugin does. The targets are for one thread on the CPU's best variant, and for the 1024 matmul on AVX2
too. The 2048 matmul is timed on a CPU with AMX, with that product switched on.
In the AVX2 rows, PyTorch and oneDNN
are held to AVX2 too, where oneDNN's int8 sums can saturate and the plugin's stay exact. A load is the
first in a fresh process, as the registry times it, best of nine."""

KEEP_MEMORY = "glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=8000000000:glibc.malloc.hugetlb=1"
ONLY_AVX2 = {
    "LAZYPLUG_CPU_DISABLE": "avx512f",
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
}
LOAD = """\
import lazyplug, sys
registry = lazyplug.Registry([lazyplug.plugin_dir()])
registry.preload(sys.argv[1:])
print(1000 * registry.loads()[0].cumulative_time)"""


def _output(context: Context, command: list[object], settings: dict[str, str]) -> str:
    environment = {k: v for k, v in os.environ.items() if not k.startswith("LAZYPLUG_")} | settings
    environment["PYTHONPATH"] = f"{context.build_dir / 'python'}:{context.scratch_dir / 'peers'}"
    return subprocess.check_output(list(map(str, command)), env=environment, text=True)


def _install_torchao(context: Context) -> None:
    context.install("--constraint", str(context.source_dir / "tests/peers/requirements.txt"), "torchao")


def _beside_torch(context: Context, label: str, threads: int, settings: dict[str, str]) -> list[Comparison]:
    command = [context.torch_python, context.source_dir / "tools/bench/kernels/beside_torch.py", threads]
    command += [] if context.peers else ["--alone"]
    lines = _output(context, command, {"GLIBC_TUNABLES": KEEP_MEMORY, **settings}).splitlines()
    return [
        Comparison(
            f"{row['work']} ({label})" if label else row["work"],
            row["ours"],
            row["peer_name"],
            row["peer"],
            "ms",
            1 / row["speedup"] if not label or (label == "AVX2" and "1024 x 1024" in row["work"]) else None,
        )
        for row in map(json.loads, lines)
    ]


def _load(context: Context, plugin: str) -> Comparison:
    best = min(float(_output(context, [context.python, "-c", LOAD, plugin], {})) for _ in range(9))
    return Comparison(f"Loading `{plugin}`", best, "a millisecond", 1.0, "ms", 0.5)


def run(context: Context) -> list[Comparison]:
    _install_torchao(context)
    rows = _beside_torch(context, "", 1, {}) + _beside_torch(context, "two threads", 2, {})
    if platform.machine() == "x86_64" and "avx512f" in Path("/proc/cpuinfo").read_text().split():
        rows += _beside_torch(context, "AVX2", 1, ONLY_AVX2)
    return rows + [_load(context, plugin) for plugin in ("float8", "quantization", "kernel", "autoquant")]

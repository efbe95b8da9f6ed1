"""What the Python package costs to import and to call through."""

import json
import os
import shutil
import subprocess

from harness import Comparison, Context

TITLE = "The Python package"
METHOD = """\
Imports are timed inside fresh interpreters, with bytecode cached, in turn, best of 15. The first result is
`from lazyplug.plugins.float8 import encode` and a call on 1,024 floats, with NumPy already imported; its peer
is that import of NumPy. Attribute reads and calls are the best of 40 interleaved rounds, after the plugin's
first call. Both sides of a call add two numbers in one library, and both release the GIL. ctypes gets its
integers without `argtypes`, which is its fastest way."""

ROUNDS = 15
STARTS = {
    "lazyplug": ("", "import lazyplug"),
    "lazy_loader": ("", "import lazy_loader"),
    "attach": (
        "table = {f'f{i}': f'p.m{i // 5}:f{i}' for i in range(100)}",
        "import lazyplug; lazyplug.attach(__name__, table)",
    ),
    "lazy_loader_attach": (
        "table = {f'm{i}': [f'f{5 * i + j}' for j in range(5)] for i in range(20)}",
        "import lazy_loader; lazy_loader.attach('p', submod_attrs=table)",
    ),
    "first_result": (
        "import numpy; x = numpy.ones(1024, 'float32')",
        "import lazyplug; from lazyplug.plugins.float8 import encode; assert encode(x)[0] == 0x38",
    ),
    "numpy": ("", "import numpy"),
}


def _python(context: Context, *args: object) -> str:
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("LAZYPLUG_", "PYTHON"))}
    environment["PYTHONPATH"] = str(context.build_dir / "python")
    command = [str(context.python), *map(str, args)]
    return subprocess.check_output(command, env=environment, cwd=context.scratch_dir, text=True)


def _start_times(context: Context) -> dict[str, float]:
    template = "from time import perf_counter as now\n{}\nstart = now()\n{}\nprint(1000 * (now() - start))"
    times: dict[str, list[float]] = {name: [] for name in STARTS}
    for _ in range(ROUNDS):
        for name, parts in STARTS.items():
            times[name].append(float(_python(context, "-c", template.format(*parts))))
    return {name: min(samples) for name, samples in times.items()}


def _call_times(context: Context) -> dict[str, float]:
    sources = context.source_dir / "tools/bench/python"
    shutil.copy(sources / "adder.toml", context.scratch_dir)
    compiler = [os.environ.get("CC", "cc"), "-O2", "-shared", "-fPIC", f"-I{context.source_dir}/core/include"]
    subprocess.run([*compiler, sources / "adder.c", "-o", context.scratch_dir / "libadder.so"], check=True)
    times: dict[str, float] = json.loads(_python(context, sources / "time_calls.py", context.scratch_dir))
    return times


def run(context: Context) -> list[Comparison]:
    ms, ns = _start_times(context), _call_times(context)
    return [
        Comparison("`import lazyplug`", ms["lazyplug"], "`import lazy_loader`", ms["lazy_loader"], "ms", 1),
        Comparison(
            "Import and `attach` 100 names", ms["attach"], "lazy_loader", ms["lazy_loader_attach"], "ms", 1
        ),
        Comparison(
            "Import to first float8 result", ms["first_result"], "`import numpy`", ms["numpy"], "ms", 0.1
        ),
        Comparison("Attribute read", ns["attribute"], "plain module", ns["plain_attribute"], "ns", 1.2),
        Comparison("Call with two ints", ns["ints"], "ctypes", ns["ctypes_ints"], "ns", 0.5),
        Comparison("Call with two floats", ns["floats"], "ctypes", ns["ctypes_floats"], "ns", 0.5),
    ]

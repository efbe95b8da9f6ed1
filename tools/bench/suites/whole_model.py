"""lazyplug.torch.quantize_ against PyTorch's own int8 layers, and against torchao."""

import json
import math
import os
import subprocess
from typing import Any

from harness import Comparison, Context

TITLE = "A whole model"
METHOD = """\
The model is `all-MiniLM-L6-v2` in `int8_dynamic`, on sentences of about 16 tokens. Both sides run in turns
in one process, with the system's `malloc`, and each time is the median. The error is one minus the mean
cosine of 32 embeddings with those of float32. The first answer is timed in a fresh process that has
PyTorch and the float model, from before the library's import to the end of one forward pass, best of three.
It is timed with MiniLM's linear layers alone, and in the real model, where `transformers` has already
imported much of what torchao needs. The import is timed after PyTorch's, best of five."""

IMPORT = """\
import time, torch
start = time.perf_counter()
{}
print(1000 * (time.perf_counter() - start))"""


def run(context: Context) -> list[Comparison]:
    peers = context.install("--requirement", str(context.source_dir / "tests/peers/requirements.txt"))
    environment = {k: v for k, v in os.environ.items() if not k.startswith("LAZYPLUG_")}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    environment["PYTHONPATH"] = f"{context.build_dir / 'python'}:{peers}"
    script = context.source_dir / "tools/bench/kernels/minilm.py"

    def result(*arguments: object) -> Any:
        command = [context.torch_python, "-W", "ignore", *arguments]
        return json.loads(subprocess.check_output(list(map(str, command)), env=environment).splitlines()[-1])

    rows = []
    peer = "`quantize_dynamic`"
    for threads, label in [(1, "one thread"), (2, "two threads")]:
        measured = result(script, "run", threads)
        for size, work in [("1", "One sentence"), ("32", "32 sentences")]:
            rows.append(
                Comparison(f"{work}, {label}", measured[size][0], peer, measured[size][1], "ms", 1 / 1.1)
            )
    ours, theirs = (1000 * error for error in measured["error"])
    rows.append(Comparison("The error", ours, peer, theirs, "thousandths", 1))

    for model, work in [
        ("layers", "The first answer, linear layers alone"),
        ("minilm", "The first answer, MiniLM"),
    ]:
        rounds = [
            (
                result(script, "first", "lazyplug", model),
                result(script, "first", "torchao", model) if context.peers else math.nan,
            )
            for _ in range(3)
        ]
        ours, theirs = map(min, zip(*rounds, strict=True))
        rows.append(Comparison(work, ours, "torchao", theirs, "ms", 1 / 10))
    for statement, target in [("import lazyplug.torch", 5), ("from lazyplug.torch import quantize_", None)]:
        importing = min(result("-c", IMPORT.format(statement)) for _ in range(5))
        rows.append(Comparison(f"`{statement}`", importing, "a millisecond", 1.0, "ms", target))
    return rows

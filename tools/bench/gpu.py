"""Times the CUDA libraries beside their peers, and prints a table. docs/reference/devices.md has the method.

Usage: gpu.py [WORD...], where words select the rows that contain one of them.
"""

import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import lazyplug
import torch  # type: ignore[import-not-found, unused-ignore]

from harness import Comparison, markdown_table
from run import row

ROUNDS = 9
CALLS = 40
SIDE = 8192
WORDS = sys.argv[1:] or [""]
float8, kernel, quantization = map(lazyplug.Registry().module, ["float8", "kernel", "quantization"])
Work = Callable[[], object]

FIRST_CALL = """
import time, torch
from gpu import float8, float8_rows
x = torch.randn(1024, 1024, device="cuda", dtype=torch.bfloat16)
torch.cuda.synchronize()
start = time.perf_counter()
{}
torch.cuda.synchronize()
print((time.perf_counter() - start) * 1e3)"""


def float8_rows(x: Any) -> tuple[Any, Any]:
    scale = (x.abs().amax(-1, keepdim=True).float() / 448).clamp(min=2**-126)
    return (x.float() / scale).clamp(-448, 448).to(torch.float8_e4m3fn), scale


def torchao_rows(x: Any) -> tuple[Any, Any]:
    from torchao.quantization import quant_primitives  # type: ignore[import-not-found, unused-ignore]

    scale = quant_primitives._choose_scale_float8(x, [1, SIDE], torch.float8_e4m3fn)
    return quant_primitives._quantize_affine_float8(x, scale, torch.float8_e4m3fn), scale


def microseconds(work: Work) -> float:
    """By the wall clock, until the GPU has finished."""
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(CALLS):
        work()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) / CALLS * 1e6


def compare(
    name: str, ours: Work, peer_name: str, peer: Work, goal: float | None = None
) -> Iterator[Comparison]:
    if any(word in f"{name} {peer_name}" for word in WORDS):
        rounds = [(microseconds(ours), microseconds(peer)) for _ in range(1 + ROUNDS)][1:]
        our_time, peer_time = map(statistics.median, zip(*rounds, strict=True))
        yield Comparison(name, our_time, peer_name, peer_time, "µs", goal)


def quantizers() -> Iterator[Comparison]:
    x = torch.randn(SIDE, SIDE, device="cuda", dtype=torch.bfloat16)
    copy = partial(torch.empty_like(x).copy_, x)
    name, by_row = "bfloat16 to float8 by row", partial(float8.quantize, x)
    yield from compare(name, by_row, "copy", copy, 1.1)
    yield from compare(name, by_row, "`torch.compile`", partial(torch.compile(float8_rows), x))
    yield from compare(name, by_row, "torchao", partial(torchao_rows, x))
    others: dict[str, Work] = {
        "float8 by tensor": partial(float8.quantize, x, granularity="tensor"),
        "float8, unscaled": partial(float8.encode, x),
        "int8 by row": partial(quantization.quantize, x),
        "`offset_uint4` in groups of 32": partial(
            quantization.quantize, x, "offset_uint4", granularity="group"
        ),
        "float8 by row, transposed": partial(float8.quantize, x.T),
    }
    for target, work in others.items():
        yield from compare(f"bfloat16 to {target}", work, "copy", copy)
    inverses: dict[str, Work] = {
        "float8": partial(float8.dequantize, *float8.quantize(x)),
        "int8": partial(quantization.dequantize, *quantization.quantize(x)),
    }
    for source, work in inverses.items():
        yield from compare(f"{source} by row to float32", work, "copy", copy)


def additions() -> Iterator[Comparison]:
    small = [torch.zeros((), device="cuda") for _ in range(1000)]
    lists = [
        ("1,000 tensors of one element", small, 0.5),
        ("the same, shuffled", random.Random(0).sample(small, len(small)), None),
        ("100 tensors of a million", [torch.randn(10**6, device="cuda") for _ in range(100)], None),
    ]
    for name, tensors, goal in lists:
        ours, peer = partial(kernel.foreach_add, tensors, 1.0), partial(torch._foreach_add_, tensors, 1.0)
        yield from compare(f"Add to {name}", ours, "`torch._foreach_add_`", peer, goal)


def first_call() -> Iterator[Comparison]:
    def milliseconds(call: str) -> float:
        with tempfile.TemporaryDirectory() as cache:
            variables = {**os.environ, "TORCHINDUCTOR_CACHE_DIR": cache, "TRITON_CACHE_DIR": cache}
            command = [sys.executable, "-c", FIRST_CALL.format(call)]
            return float(subprocess.check_output(command, cwd=os.path.dirname(__file__), env=variables))

    if any(word in "First call" for word in WORDS):
        ours = statistics.median(milliseconds("float8.quantize(x)") for _ in range(3))
        peer = milliseconds("torch.compile(float8_rows)(x)")
        yield Comparison("First call", ours, "`torch.compile`", peer, "ms")
        yield Comparison("First call", ours, "the goal", 10, "ms", 1)


if __name__ == "__main__":
    rows = [row(each) for suite in (quantizers, additions, first_call) for each in suite()]
    print(markdown_table(["Work", "lazyplug", "Peer", "Peer's", "Ratio", "Target"], rows))
    print(f"\n{torch.cuda.get_device_name()}, PyTorch {torch.__version__}")

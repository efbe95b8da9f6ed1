"""Times the bundled plugins beside PyTorch, and prints one JSON object a line.

Usage: beside_torch.py THREADS [--alone] [WORD...], where words select the rows that contain one of them.
With --alone, PyTorch is not timed.
"""

import json
import math
import os
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import lazyplug
import torch  # type: ignore[import-not-found, unused-ignore]
from torchao.quantization import quant_primitives as primitives  # type: ignore[import-not-found, unused-ignore]

ROUNDS = 7
ROUND_SECONDS = 0.05
SIDE = 4096
THREADS = int(sys.argv[1])
ALONE = "--alone" in sys.argv
WORDS = sys.argv[2 + ALONE :] or [""]
CPU_FLAGS = set(Path("/proc/cpuinfo").read_text().split())
ONLY_AVX2 = "avx512f" not in CPU_FLAGS or os.environ.get("LAZYPLUG_CPU_DISABLE") == "avx512f"
HAS_AMX = "amx_int8" in CPU_FLAGS and not ONLY_AVX2
# Time that other programs take from a long call would count against the slower side.
clock = time.thread_time if THREADS == 1 else time.perf_counter

torch.set_num_threads(THREADS)
torch.manual_seed(0)
registry = lazyplug.Registry(
    [lazyplug.plugin_dir()], threads=THREADS, config={"kernel": {"amx": True}} if HAS_AMX else None
)
float8, kernel, quantization = map(registry.module, ["float8", "kernel", "quantization"])


class Case(NamedTuple):
    work: str
    ours: Callable[[], Any]
    peer_name: str
    peer: Callable[[], Any]
    speedup: float  # the target


def casts() -> Iterator[Case]:
    x = torch.randn(SIDE * SIDE)
    codes = x.to(torch.float8_e4m3fn)
    raw, values = codes.view(torch.uint8), torch.empty_like(x)
    yield Case("e4m3fn encode, 16M", lambda: float8.encode(x, out=raw), "torch", lambda: codes.copy_(x), 2.5)
    yield Case(
        "e4m3fn decode, 16M", lambda: float8.decode(raw, out=values), "torch", lambda: values.copy_(codes), 10
    )


def quantizers() -> Iterator[Case]:
    x = torch.randn(SIDE, SIDE)

    def torchao(columns: int, least: int, greatest: int) -> Any:
        kind, block = (torch.int8, least, greatest), (1, columns)
        scale, zero = primitives.choose_qparams_affine(x, primitives.MappingType.SYMMETRIC, block, *kind)
        return primitives.quantize_affine(x, block, scale, zero, *kind)

    yield Case(
        "int8 per row, 4096 x 4096",
        lambda: quantization.quantize(x),
        "torchao",
        lambda: torchao(SIDE, -128, 127),
        6,
    )
    yield Case(
        "int4 in groups of 32, 4096 x 4096",
        lambda: quantization.quantize(x, "int4", granularity="group"),
        "torchao",
        lambda: torchao(32, -8, 7),
        10,
    )


def int_product(rows: int, side: int, transposed: bool, speedup: float) -> Case:
    a = torch.randint(-128, 128, (rows, side), dtype=torch.int8)
    b = torch.randint(-128, 128, (side, side), dtype=torch.int8)
    b = b.T if transposed else b
    out = torch.empty(rows, side, dtype=torch.int32)
    work = f"int8 matmul, {rows} x {side} x {side}, b {'transposed' if transposed else 'row-major'}"
    return Case(
        work, lambda: kernel.int_mm(a, b), "`torch._int_mm`", lambda: torch._int_mm(a, b, out=out), speedup
    )


def int_products() -> Iterator[Case]:
    for transposed in (True, False):
        yield int_product(1024, 1024, transposed, 1 if ONLY_AVX2 else 0.9)
        yield int_product(16, SIDE, transposed, 2)
        if HAS_AMX:
            yield int_product(2048, 2048, transposed, 1)

    a = torch.randint(-128, 128, (16, SIDE), dtype=torch.int8)
    weight = torch.randint(-128, 128, (SIDE, SIDE), dtype=torch.int8)
    scales, zeros = torch.rand(SIDE), torch.zeros(SIDE, dtype=torch.int64)
    ours, theirs = kernel.pack(weight.T), torch.ops.onednn.qlinear_prepack(weight, [16, SIDE])
    unsigned = a.view(torch.uint8)  # oneDNN's fastest kind of input
    yield Case(
        "int8 matmul with scales, 16 x 4096 x 4096, prepacked",
        lambda: kernel.scaled_mm(a, ours, None, scales),
        "oneDNN",
        lambda: torch.ops.onednn.qlinear_pointwise(
            unsigned, 1.0, 0, theirs, scales, zeros, None, 1.0, 0, torch.float32, "none", [], ""
        ),
        1,
    )


def float_products() -> Iterator[Case]:
    weight, x = torch.randn(SIDE, SIDE), torch.randn(1, SIDE).bfloat16()
    layer = quantization.prepare(weight, scheme="int4_weight_only", group_size=32)
    codes, scale, offset = quantization.quantize(weight, "offset_uint4", granularity="group")
    packed = torch.ops.aten._convert_weight_to_int4pack_for_cpu(quantization.unpack(codes, "uint4").int(), 1)
    parameters = torch.stack([scale.T, offset.T], 2).bfloat16().contiguous()
    yield Case(
        "int4 weight-only, 1 x 4096 x 4096, groups of 32",
        lambda: layer(x),
        "torch in bfloat16",
        lambda: torch.ops.aten._weight_int4pack_mm_for_cpu(x, packed, 32, parameters),
        1,
    )

    a, b = torch.randn(16, SIDE).to(torch.float8_e4m3fn), weight.to(torch.float8_e4m3fn).T
    one = torch.ones(())
    yield Case(
        "float8 scaled matmul, 16 x 4096 x 4096",
        lambda: float8.scaled_mm(a.view(torch.uint8), b.view(torch.uint8), one, one),
        "`torch._scaled_mm`",
        lambda: torch._scaled_mm(a, b, one, one, out_dtype=torch.float32),
        10,
    )


def additions() -> Iterator[Case]:
    steps, one = [torch.zeros(()) for _ in range(1000)], torch.ones(())
    yield Case(
        "`foreach_add`, 1,000 0-d torch tensors",
        lambda: kernel.foreach_add(steps, one),
        "torch with a tensor addend",
        lambda: torch._foreach_add_(steps, one, alpha=1.0),
        1.5,
    )


def best_of_round(run: Callable[[], Any]) -> float:
    times: list[float] = []
    while len(times) < 2 or sum(times) < ROUND_SECONDS:
        start = clock()
        run()
        times.append(clock() - start)
    return min(times)


def main() -> None:
    for family in (casts, quantizers, int_products, float_products, additions):
        for case in family():
            if not any(word in case.work for word in WORDS):
                continue
            ours: list[float] = []
            peer: list[float] = []
            for _ in range(ROUNDS):
                if THREADS > 1 and not (ALONE and ours):
                    time.sleep(0.25)  # torch's OpenMP threads hold their cores for 200 ms after their work
                ours.append(best_of_round(case.ours))
                peer.append(math.nan if ALONE else best_of_round(case.peer))
            row = {**case._asdict(), "ours": min(ours) * 1e3, "peer": min(peer) * 1e3}
            print(json.dumps(row), flush=True)


if __name__ == "__main__":
    main()

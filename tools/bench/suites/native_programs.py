"""`plugcheck speedup` on installed programs, and the price of a stub."""

import shutil
import subprocess
import time
from pathlib import Path

from harness import Comparison, Context

TITLE = "Native programs"
METHOD = """\
Each program is Debian's, and is given to `plugcheck speedup` with the one use shown. The original and the
result then run in turns, 40 times each, and the best time from start to exit counts. A warm call adds one to
a number in a shared library: the best of 125 rounds of two million calls."""

# With how many times sooner each should start.
USES = [
    ("ffprobe", "-version", 4.0),
    ("ffmpeg", "-version", 3.0),
    ("gdalinfo", "--version", 1.5),
    ("mpv", "--version", None),
    ("cmake", "--version", None),
    ("tesseract", "--version", None),
    ("pdftotext", "-v", None),
    ("curl", "--version", None),
]


def seconds(*command: str | Path) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return time.perf_counter() - start


def speed_up(context: Context, program: str | Path, use: str) -> tuple[Path, float]:
    output = context.scratch_dir / "quick"
    taken = seconds(context.build_dir / "bin/plugcheck", "speedup", program, "--use", use, "--output", output)
    return output / Path(program).name, taken


def starts(context: Context) -> list[Comparison | str]:
    rows: list[Comparison | str] = []
    slowest = 0.0
    for name, use, goal in USES:
        original = shutil.which(name, path="/usr/bin")
        if original is None:
            rows.append(f"`{name}` is not installed, and was not measured.")
            continue
        twin, taken = speed_up(context, original, use)
        slowest = max(slowest, taken)
        pairs = [(seconds(twin, use), seconds(original, use)) for _ in range(40)]
        ours, peer = (1000 * min(side) for side in zip(*pairs, strict=True))
        rows.append(Comparison(f"`{name} {use}`", ours, "as installed", peer, "ms", goal and 1 / goal))
    return [*rows, Comparison("The longest run of `speedup`", slowest, "a minute", 60, "s", 1)]


def warm_calls(context: Context) -> list[Comparison]:
    built = context.scratch_dir / "calls"
    shutil.rmtree(built, ignore_errors=True)
    settings = [f"-DCMAKE_PREFIX_PATH={context.build_dir}", "-DCMAKE_BUILD_TYPE=Release"]
    seconds("cmake", "-S", context.source_dir / "tools/bench/native", "-B", built, *settings)
    seconds("cmake", "--build", built)
    programs = [built / "usual", built / "lazy", speed_up(context, built / "usual", "none")[0]]
    rounds = [[float(subprocess.check_output([program])) for program in programs] for _ in range(5)]
    usual, linked, twin = map(min, zip(*rounds, strict=True))
    within_1_ns = (usual + 1) / usual
    return [
        Comparison(f"A warm call, after {how}", ours, "an ordinary link", usual, "ns", within_1_ns)
        for how, ours in [("`lazyplug_link_lazily`", linked), ("`speedup`", twin)]
    ]


def run(context: Context) -> list[Comparison | str]:
    if not (context.build_dir / "lib/cmake/lazyplug/lazylink").exists():  # an earlier commit
        return []
    return [*starts(context), *warm_calls(context)]

"""run_clang_tidy.py BUILD_DIR FILE...: lints each of the sources once, with the options of its build.

clang-tidy spends most of its time in library headers, so the sources of a target are read as one unit.
"""

import concurrent.futures
import json
import os
import shlex
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
Options = tuple[str, ...]


def options_of(command: str) -> Options:
    """What changes the meaning of the source: not the compiler, the files, optimisation or warnings."""
    words = shlex.split(command)
    kept = words[1 : words.index("-o")]
    return tuple(word for word in kept if not word.startswith(("-O", "-W")))


def group_sources(build_dir: Path, sources: set[Path]) -> dict[tuple[str, Options], list[Path]]:
    entries = json.loads((build_dir / "compile_commands.json").read_text())
    # Of a plugin's builds, the one with the most CPU options has the most code.
    entries.sort(key=lambda entry: -entry["command"].count(" -m"))
    groups: dict[tuple[str, Options], list[Path]] = {}
    left = set(sources)
    for entry in entries:
        file = Path(entry["file"])
        members = [file]
        if file.parent.name == "Unity":
            lines = file.read_text().splitlines()
            members = [Path(line.split('"')[1]) for line in lines if line.startswith("#include")]
        target = entry["command"].split("CMakeFiles/")[1].split(".dir/")[0]
        for member in filter(left.__contains__, (member.resolve() for member in members)):
            left.remove(member)
            groups.setdefault((target + member.suffix, options_of(entry["command"])), []).append(member)
    for file in sorted(left):  # projects of their own, such as the example wheels
        standard = "-std=c11" if file.suffix == ".c" else "-std=c++20"
        name = "_".join(file.relative_to(ROOT).parts)
        groups[name, (standard, f"-I{ROOT}/core/include")] = [file]
    return groups


def lint(unit: Path, options: Options, members: list[Path]) -> bool:
    unit.write_text("".join(f'#include "{member}"\n' for member in members))
    start = time.monotonic()
    command = ["clang-tidy-22", "--quiet", f"--config-file={ROOT}/.clang-tidy", str(unit), "--", *options]
    done = subprocess.run(command, capture_output=True, text=True)
    print(f"{time.monotonic() - start:5.1f} s  {unit.name}", flush=True)
    if done.returncode != 0:
        print(done.stdout + done.stderr, flush=True)
    return done.returncode == 0


def main() -> int:
    build_dir = Path(sys.argv[1]).resolve()
    sources = {Path(name).resolve() for name in sys.argv[2:] if name.endswith((".c", ".cpp"))}
    groups = sorted(group_sources(build_dir, sources).items(), key=lambda group: -len(group[1]))
    (build_dir / "tidy").mkdir(exist_ok=True)
    with concurrent.futures.ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        runs = [
            pool.submit(lint, build_dir / "tidy" / f"{number}_{name}", options, members)
            for number, ((name, options), members) in enumerate(groups)
        ]
    return 0 if all(run.result() for run in runs) else 1


if __name__ == "__main__":
    sys.exit(main())

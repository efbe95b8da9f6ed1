"""run_clang_tidy.py BUILD_DIR FILE...: lints each of the sources once, with the options of its build.

clang-tidy spends most of its time in library headers, so the sources of a target are read as one unit.
A native build passes over the files of other systems. A cross build, such as build/windows, lints only those
of its own system.
"""

import concurrent.futures
import functools
import json
import os
import re
import shlex
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
Options = tuple[str, ...]

# A file is for one of these if a folder above it has such a name, or its own name has such a word.
SYSTEMS = {"Windows": {"windows", "pe", "wine"}, "Darwin": {"macos", "macho"}}


def setting(build_dir: Path, name: str) -> str:
    """Of the system or the compilers, as CMake has found them."""
    text = "".join(file.read_text() for file in build_dir.glob("CMakeFiles/[0-9]*/*.cmake"))
    return str(re.findall(rf'set\({name} "(.*)"\)', text)[0])


def system_of(file: Path) -> str | None:
    words = {*file.relative_to(ROOT).parent.parts, *file.stem.split("_")}
    return next((system for system, names in SYSTEMS.items() if names & words), None)


@functools.cache
def cross_options(build_dir: Path, system: str, suffix: str) -> Options:
    """What clang-tidy needs to see the cross compiler's libraries."""
    if system == "Darwin":
        return ("--target=arm64-apple-macos13.3", f"-isysroot{ROOT}/build/macos-sdk")
    language, variable = ("c", "CMAKE_C_COMPILER") if suffix == ".c" else ("c++", "CMAKE_CXX_COMPILER")
    command = [setting(build_dir, variable), "-E", "-v", "-x", language, os.devnull]
    said = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    listed = re.findall(r"^ (/\S+)$", said.partition("<...> search starts here:")[2], re.M)
    folders = [folder for folder in listed if not Path(folder, "immintrin.h").exists()]  # it has its own
    searched = (("-isystem" if "c++" in folder else "-idirafter") + folder for folder in folders)
    return ("--target=x86_64-w64-mingw32", "-nostdlibinc", *searched)


def options_of(command: str) -> Options:
    """What changes the meaning of the source: not the compiler, the files, optimisation or warnings."""
    words = shlex.split(command)
    kept = words[1 : words.index("-o")]
    return tuple(word for word in kept if not word.startswith(("-O", "-W", "-fno-keep-inline")))


def group_sources(
    build_dir: Path, sources: set[Path], system: str | None
) -> dict[tuple[str, Options], list[Path]]:
    entries = json.loads((build_dir / "compile_commands.json").read_text())
    # Of a plugin's builds, the one with the most CPU options has the most code.
    entries.sort(key=lambda entry: -entry["command"].count(" -m"))
    groups: dict[tuple[str, Options], list[Path]] = {}
    left = {file for file in sources if system is None or system_of(file) == system}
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
        if system_of(file) != system or file.name == "record.c":  # only a user's build defines its macros
            continue
        standard = "-std=c11" if file.suffix == ".c" else "-std=c++20"
        name = "_".join(file.relative_to(ROOT).parts)
        options: Options = (standard, f"-I{ROOT}/core/include")
        if file.suffix == ".cpp" and file.is_relative_to(ROOT / "tools/plugcheck"):  # for all but Linux
            options = next(own for target, own in groups if target == "plugcheck.cpp")
        groups[name, options] = [file]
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
    system = name if (name := setting(build_dir, "CMAKE_SYSTEM_NAME")) in SYSTEMS else None
    groups = sorted(group_sources(build_dir, sources, system).items(), key=lambda group: -len(group[1]))
    (build_dir / "tidy").mkdir(exist_ok=True)
    with concurrent.futures.ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        runs = []
        for number, ((name, options), members) in enumerate(groups):
            if system is not None:
                options += cross_options(build_dir, system, members[0].suffix)
            runs.append(pool.submit(lint, build_dir / "tidy" / f"{number}_{name}", options, members))
    return 0 if all(run.result() for run in runs) else 1


if __name__ == "__main__":
    sys.exit(main())

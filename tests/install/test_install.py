"""Installs what `tools/dev wheel` has built, as users do. It needs a package index."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "lazyplug"
TORCH_PYTHON = Path(os.environ.get("TORCH_PYTHON", CACHE / "torch/bin/python"))
DIST = Path(os.environ.get("LAZYPLUG_DIST", Path(__file__).parents[2] / "dist"))
# The Python, and what it installs.
WAYS = {
    "3.10": (CACHE / "python-3.10/bin/python", "*-cp310-abi3-manylinux_2_28_*.whl"),
    "3.15": (CACHE / "python-3.15/bin/python", "*-cp310-abi3-manylinux_2_28_*.whl"),
    "3.14t": (CACHE / "python-3.14t/bin/python", "*-cp314-cp314t-manylinux_2_28_*.whl"),
    "sdist": (sys.executable, "*.tar.gz"),
    "git": (sys.executable, None),
}
# What every Linux system has.
SYSTEM_LIBRARY = re.compile(r"(ld-linux.*|linux-vdso|lib(c|m|dl|pthread|rt|gcc_s|stdc\+\+))\.so")


def run(*command, cwd=None, **variables):
    result = subprocess.run(
        list(map(str, command)), cwd=cwd, env=ENVIRONMENT | variables, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def first_example(readme):
    return re.search(r"```python\n(.*?)```", readme.read_text(), re.S)[1]


class Environment:
    """A fresh virtual environment, outside the checkout."""

    def __init__(self, folder, python, requirement):
        self.folder = folder
        run(python, "-m", "venv", folder / "venv")
        self.run("pip", "install", requirement)
        self.frozen = self.run("pip", "freeze").splitlines()
        self.run("pip", "install", "numpy", "scikit-build-core")

    def run(self, program, *args):
        return run(self.folder / "venv/bin" / program, *args, cwd=self.folder)

    def ask(self, expression):
        return self.run("python", "-c", f"import lazyplug; print({expression})").strip()


def built(way):
    found = sorted(DIST.glob(WAYS[way][1]))
    assert found, f"{DIST} has no {WAYS[way][1]}: run `tools/dev wheel`"
    return found[-1]


def unpack(way, folder):
    shutil.unpack_archive(built(way), folder, "zip")
    for program in ("bin/plugcheck", "lib/lazyplug/check_plugin", "lib/lazyplug/worker"):
        (folder / "lazyplug/_prefix" / program).chmod(0o755)
    return folder


@pytest.fixture(scope="session", params=WAYS)
def installed(request, source_dir, tmp_path_factory):
    way = request.param
    requirement = f"git+file://{source_dir}" if way == "git" else built(way)
    return Environment(tmp_path_factory.mktemp(f"from {way} é"), WAYS[way][0], requirement)


def test_nothing_else_is_installed(installed):
    assert [line.split()[0].split("=")[0] for line in installed.frozen] == ["lazyplug"]


def test_the_first_example_of_the_docs_runs(installed, source_dir):
    code = (
        first_example(source_dir / "docs/reference/python.md") + "\nimport lazyplug; assert lazyplug.loaded()"
    )
    installed.run("python", "-c", code)


def test_the_worker_is_found(installed):
    decode = "lazyplug.Registry(isolated=['float8']).module('float8').decode"
    assert installed.ask(f"memoryview({decode}(bytes([0x38]))).tolist()") == "[1.0]"


def test_plugcheck_runs_and_finds_the_bundled_plugins(installed):
    plugins = installed.ask("lazyplug.plugin_dir()")
    assert Path(plugins).is_relative_to(installed.folder)
    assert "float8" in installed.run("plugcheck", "list")
    installed.run("plugcheck", plugins, "--binaries", "--load")
    installed.run(
        "plugcheck", "stubs", plugins, "--check", "--output", installed.ask("lazyplug.plugins.__path__[0]")
    )


def test_other_wheels_build_against_it(installed, source_dir):
    example = shutil.copytree(source_dir / "examples/wheel", installed.folder / "example")
    installed.run(
        "pip", "install", "--no-index", "--no-build-isolation", example / "mylib", example / "mylib_extras"
    )
    assert installed.run("python", "-c", first_example(example / "README.md")).splitlines()[-1] == "0.25"


def test_the_tutorial_builds_against_it(installed, source_dir):
    example, build = source_dir / "examples/trajectory", installed.folder / "build"
    run("cmake", "-S", example, "-B", build, f"-Dlazyplug_DIR={installed.ask('lazyplug.cmake_dir()')}")
    run("cmake", "--build", build)
    installed.run("python", example / "trajectory.py", build / "plugins", "--steps=2")


@pytest.mark.parametrize("way", ["3.10", "3.14t"])
def test_a_wheel_needs_only_the_runtimes_of_an_old_system(way, tmp_path):
    said = " ".join(run(sys.executable, "-m", "auditwheel", "show", built(way)).split())
    assert int(re.search(r'consistent with the following platform tag: "manylinux_2_(\d+)', said)[1]) <= 28
    files = [path for path in unpack(way, tmp_path).rglob("*") if path.is_file()]
    assert not [path for path in files if path.suffix in (".a", ".cpp", ".pyc")]
    binaries = [path for path in files if path.read_bytes()[:4] == b"\x7fELF"]
    assert {"plugcheck", "libfloat8.so"} <= {path.name for path in binaries}
    for binary in binaries:
        dynamic = run("readelf", "-d", binary)
        assert all(map(SYSTEM_LIBRARY.match, re.findall(r"NEEDED.*\[(.*)\]", dynamic))), (binary, dynamic)
        assert "PATH)" not in dynamic, (binary, dynamic)
        assert "absl" not in run("nm", "-DC", binary)


def test_one_wheel_keeps_to_the_stable_abi():
    run(Path(sys.executable).with_name("abi3audit"), "--strict", built("3.10"))


def test_the_wheel_has_the_notices_of_what_is_inside(tmp_path):
    prefix = unpack("3.10", tmp_path) / "lazyplug/_prefix"
    folder = prefix / "share/doc/lazyplug/third-party"
    phrases = {
        "abseil": "Apache License",
        "boost": "Boost Software License",
        "cli11": "University of Cincinnati",
        "highway": "Apache License",
        "json": "Niels Lohmann",
        "libstdc++": "GCC RUNTIME LIBRARY EXCEPTION",
        "tomlplusplus": "Mark Gillard",
        "xxhash": "Yann Collet",
    }
    if any(prefix.rglob("*.cuda.so")):
        phrases["cuda"] = "NVIDIA"
    assert {file.stem: phrases[file.stem] in file.read_text() for file in folder.iterdir()} == dict.fromkeys(
        phrases, True
    )


def test_the_wheel_runs_on_glibc_2_28_itself(tmp_path):
    [linker] = CACHE.glob("manylinux/*/sysroot/lib64/ld-2.28.so")
    old = [linker, "--library-path", f"{linker.parent}:{CACHE}/python-3.10/lib"]
    prefix = unpack("3.10", tmp_path) / "lazyplug/_prefix"
    assert "float8" in run(*old, prefix / "bin/plugcheck", "list", prefix / "lib/lazyplug/plugins")
    code = """if True:
        import os, lazyplug
        from lazyplug.plugins.float8 import decode
        print(os.confstr("CS_GNU_LIBC_VERSION"), memoryview(decode(b"8")).tolist())
        print(lazyplug.default_registry().loads()[0].library)"""
    then = run(*old, WAYS["3.10"][0], "-c", code, cwd=tmp_path).splitlines()
    assert then[0] == "glibc 2.28 [1.0]"
    assert then[1] == run(WAYS["3.10"][0], "-c", code, cwd=tmp_path).splitlines()[1]  # the same CPU variant


@pytest.mark.parametrize("installed", ["3.14t"], indirect=True)
def test_the_gil_stays_off(installed):
    installed.run("python", "-Werror", Path(__file__).with_name("without_gil.py"))


@pytest.mark.skipif(
    not TORCH_PYTHON.exists(), reason="needs PyTorch: run `tools/dev peers`, or set TORCH_PYTHON"
)
@pytest.mark.parametrize("order", [1, -1])
def test_the_wheel_shares_a_process_with_pytorch(tmp_path, order):
    unpack("3.10", tmp_path)
    steps = ["import torch", "from lazyplug.plugins.float8 import decode; decode(b'1')"]
    check = "assert decode(torch.tensor([0x38], dtype=torch.uint8)).equal(torch.ones(1))"
    run(TORCH_PYTHON, "-c", "\n".join([*steps[::order], check]), cwd=tmp_path)


@pytest.mark.parametrize("installed", ["3.10"], indirect=True)
def test_pyinstaller_freezes_lazy_names_and_plugins_with_no_flag(installed, source_dir):
    project = shutil.copytree(source_dir / "tests/install/frozen", installed.folder / "frozen")
    for file in Path(installed.ask("lazyplug.plugin_dir()")).glob("*float8*"):
        shutil.copy(file, project / "shop/ops")
    installed.run("pip", "install", "pyinstaller")
    installed.run("pyinstaller", "--exclude-module", "numpy", project / "app.py")
    shutil.rmtree(project)
    assert run(installed.folder / "dist/app/app") == "1 2 ['colorsys'] b'8' True\n4 -2 b'8'\n"

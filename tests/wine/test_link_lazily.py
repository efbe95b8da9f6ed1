"""lazyplug_link_lazily for Windows, under Wine. It needs build/windows, or the folder in LAZYPLUG_BUILD_DIR.

The oracle is the same program, linked as usual.
"""

import shutil
import subprocess
from pathlib import Path

import pytest
from package.projects import build, run

PROJECT = Path(__file__).with_name("link_lazily")
MISSING = "it, or a DLL that it needs, was not found; install the library, or a version that fits"


@pytest.fixture(scope="module")
def built(source_dir, build_dir, tmp_path_factory):
    project = shutil.copytree(PROJECT, tmp_path_factory.mktemp("project") / "a b é")
    toolchain = source_dir / "tools/cross/windows.cmake"
    return build(project, f"--toolchain={toolchain}", f"-Dlazyplug_DIR={build_dir}/lib/cmake/lazyplug")


@pytest.fixture
def folder(built, tmp_path):
    """The programs and their DLLs."""
    return shutil.copytree(built / "bin", tmp_path / "é 日本")


@pytest.fixture
def wine(source_dir):
    def start(*command, **options):
        done = subprocess.run([source_dir / "tools/cross/wine", *command], capture_output=True, **options)
        return done.returncode, *(
            text.decode(errors="replace").splitlines() for text in (done.stdout, done.stderr)
        )

    return start


@pytest.mark.parametrize("program", ["lazy.exe", "trimmed.exe", "by_path.exe"])
def test_first_calls_are_as_any_other(folder, wine, program):
    status, usual, _ = wine(folder / "usual.exe", "calls")
    assert status == 0 and usual[0] == "loaded: 1 1"
    assert usual[1:] == ["reals: 87654321", "integers: 654321", "errors: 1 1", "threads: 336", "caught"]
    assert wine(folder / program, "calls") == (0, ["loaded: 0 0", *usual[1:]], [])


def test_try_load_knows_the_names_given_to_cmake(folder, wine):
    asked = wine(folder / "lazy.exe", "try", "other", "base", "demo::parse", "version")
    assert asked == (0, ["loaded: 0 0", "0", "0", "1", "1", "loaded: 1 1"], [])


@pytest.mark.parametrize(
    ("dll", "replacement", "cause"),
    [
        ("libparse.dll", None, MISSING),
        ("libbase.dll", None, MISSING),
        ("libparse.dll", "../CMakeCache.txt", "it is damaged"),
        ("libparse.dll", "libbase.dll", "the installed version lacks that function"),
    ],
)
def test_a_dll_that_cannot_serve(built, folder, wine, dll, replacement, cause):
    (folder / dll).unlink()
    if replacement:
        shutil.copy(built / "bin" / replacement, folder / dll)
    assert wine(folder / "lazy.exe", "try", "demo::parse")[1][1] == str(int("lacks" in cause))
    status, printed, [message] = wine(folder / "lazy.exe", "calls")
    assert (status, printed) == (127, ["loaded: 0 0"])
    assert f"lazy.exe: cannot call Reals in libparse.dll: {cause}" in message


def test_a_dll_looks_beside_itself_and_not_in_the_current_folder(folder, wine, tmp_path):
    host = shutil.move(folder / "host.exe", tmp_path)
    assert wine(host, "é 日本\\libplugin.dll", cwd=tmp_path) == (0, ["42"], [])
    (tmp_path / "current").mkdir()
    shutil.move(folder / "libbase.dll", tmp_path / "current")
    assert wine(host, "..\\é 日本\\libplugin.dll", cwd=tmp_path / "current") == (0, ["-1"], [])


def test_a_dll_exports_nothing_of_ours(folder):
    exports = run("x86_64-w64-mingw32-objdump", "-p", folder / "libplugin.dll")
    assert exports.split("[Ordinal/Name Pointer] Table\n")[1].split("\n\n")[0].split()[2:] == ["Answer"]


def test_data_is_refused_by_the_linker(built):
    done = subprocess.run(["cmake", "--build", built, "-t", "data"], capture_output=True, text=True)
    assert done.returncode != 0 and "parse_count is data in libparse.dll" in done.stdout

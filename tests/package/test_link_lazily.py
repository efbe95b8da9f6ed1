"""lazyplug_link_lazily, in outside projects. The oracle is the same program, linked as usual."""

import json
import os
import re
import struct
import subprocess

import pytest
from package.projects import build, configure_error, run, write_project


@pytest.fixture(scope="module")
def sdk(build_dir, tmp_path_factory):
    prefix = tmp_path_factory.mktemp("sdk")
    run("cmake", "--install", build_dir, "--prefix", prefix, "--component", "sdk")
    return prefix


def calls_project(folder, source_dir):
    """Two builds of the program that makes every kind of first call: `usual` and `lazy`."""
    calls = source_dir / "tests/plugcheck/native/calls"
    body = f"""find_package(lazyplug REQUIRED)
        add_library(calls SHARED {calls}/library.c)
        target_link_options(calls PRIVATE LINKER:--version-script={calls}/library.map)
        set_target_properties(calls PROPERTIES SOVERSION 3)
        link_libraries(-pthread)
        add_executable(usual {calls}/caller.c)
        target_link_libraries(usual PRIVATE calls)
        add_executable(lazy {calls}/caller.c)
        lazyplug_link_lazily(lazy PRIVATE calls)"""
    return write_project(folder, body)


def loaded_by(*command):
    trace = subprocess.run(command, env={**os.environ, "LD_DEBUG": "files"}, capture_output=True, text=True)
    return re.findall(r"file=(\S+) \[0\];  generating link map", trace.stderr)


def dlopen_notes(program, tmp_path):
    run("objcopy", "-Obinary", "-j.note.dlopen", program, tmp_path / "notes")
    notes, found = (tmp_path / "notes").read_bytes(), []
    while notes:
        _, size, kind, owner = struct.unpack_from("III4s", notes)
        assert (kind, owner) == (0x407C0C0A, b"FDO\0")
        found += json.loads(notes[16 : 16 + size - 1])
        notes = notes[16 + (size + 3) // 4 * 4 :]
    return found


def test_first_calls_and_a_missing_library(sdk, source_dir, tmp_path):
    project = calls_project(tmp_path / "a b é", source_dir)
    built = build(project, f"-DCMAKE_PREFIX_PATH={sdk}", "-DCMAKE_BUILD_TYPE=Release")
    assert run(built / "lazy") == run(built / "usual")
    assert "libcalls.so.3" in loaded_by(built / "usual", "hello")
    assert "libcalls.so.3" not in loaded_by(built / "lazy", "hello")
    assert dlopen_notes(built / "lazy", tmp_path) == [
        {"soname": ["libcalls.so.3"], "priority": "recommended"}
    ]

    # The version that it was linked to, although the library has gained a newer one.
    (project / "new.c").write_text(
        "int Old() { return 7; } int New() { return 8; }\n"
        '__asm__(".symver Old, Versioned@V2\\n.symver New, Versioned@@V3");'
    )
    (project / "new.map").write_text("V2 {}; V3 {};")
    run("cc", "-shared", "new.c", "-Wl,--version-script=new.map", "-o", built / "libcalls.so.3", cwd=project)
    done = subprocess.run([built / "lazy"], capture_output=True, text=True)
    assert "7 -> 0" in done.stdout.splitlines()
    assert "cannot call Reals in libcalls.so.3: the installed version lacks that function" in done.stderr

    (built / "libcalls.so.3").unlink()
    assert run(built / "lazy", "hello") == "hello\n"
    done = subprocess.run([built / "lazy"], capture_output=True, text=True)
    assert done.stdout.startswith(f" -> {127 << 8}\n")
    assert "cannot call Integers in libcalls.so.3: libcalls.so.3: cannot open shared object" in done.stderr


SOURCES = {
    "include/parse.hpp": """#include <string>
        int Parse(const std::string& text); int Twice(int); extern int parse_count; int Hook();""",
    "base.cpp": "int Twice(int n) { return 2 * n; }",
    "parse.cpp": """#include "parse.hpp"
        int parse_count;
        int Parse(const std::string& text) { return Twice(std::stoi(text)) + Hook(); }""",
    "helper.cpp": '#include "parse.hpp"\nint Helper() { return Twice(OFFSET); }',
    "main.cpp": """#include <cstdio>
        #include <lazyplug/lazy_link.h>
        #include <stdexcept>
        #include "parse.hpp"
        int Helper();
        int Hook() { return 100; }
        int main() {
          std::printf("%d ", lazyplug_try_load("other"));
          if (!lazyplug_try_load("demo::parse")) return std::puts("without") < 0;
          try { std::printf("%d %d ", Parse("4"), Helper()); Parse("x"); }
          catch (const std::invalid_argument&) { std::puts("caught"); }
        }""",
    "data.cpp": '#include "parse.hpp"\nint Hook() { return 0; }\nint main() { return parse_count; }',
}


def test_a_project_in_cxx_alone(sdk, tmp_path):
    body = """find_package(lazyplug REQUIRED)
        add_library(base SHARED base.cpp)
        add_library(parse SHARED parse.cpp)
        add_library(demo::parse ALIAS parse)
        target_include_directories(parse PUBLIC include)
        target_compile_definitions(parse PUBLIC OFFSET=21)
        target_link_libraries(parse PUBLIC base)
        add_library(helper STATIC helper.cpp)
        lazyplug_link_lazily(helper PUBLIC demo::parse)
        add_executable(app main.cpp)
        target_link_libraries(app PRIVATE helper)
        add_executable(sanitized main.cpp)
        target_link_libraries(sanitized PRIVATE helper -fsanitize=address)
        add_executable(data_program EXCLUDE_FROM_ALL data.cpp)
        add_library(data_library SHARED EXCLUDE_FROM_ALL data.cpp)
        lazyplug_link_lazily(data_program PRIVATE demo::parse)
        lazyplug_link_lazily(data_library PRIVATE demo::parse)"""
    project = write_project(tmp_path / "cxx", body, "CXX")
    (project / "include").mkdir()
    for name, text in SOURCES.items():
        (project / name).write_text(text)
    built = build(project, f"-DCMAKE_PREFIX_PATH={sdk}")
    assert run(built / "app") == run(built / "sanitized") == "0 108 42 caught\n"
    assert {note["soname"][0] for note in dlopen_notes(built / "app", tmp_path)} == {
        "libbase.so",
        "libparse.so",
    }

    for target in ("data_program", "data_library"):
        done = subprocess.run(["cmake", "--build", built, "-t", target], capture_output=True, text=True)
        assert done.returncode != 0 and "parse_count is data in libparse.so" in done.stdout

    (built / "libbase.so").unlink()
    assert run(built / "app") == "0 without\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("app archive", "Usage: lazyplug_link_lazily("),
        ("app PRIVATE archive", "archive is no shared library"),
        ("app PRIVATE Not::Found", "Not::Found is no shared library"),
    ],
)
def test_refusals(sdk, tmp_path, arguments, message):
    body = f"""find_package(lazyplug REQUIRED)
        add_library(archive STATIC a.c)
        add_executable(app a.c)
        lazyplug_link_lazily({arguments})"""
    project = write_project(tmp_path / "p", body)
    (project / "a.c").touch()
    assert message in configure_error(project, f"-DCMAKE_PREFIX_PATH={sdk}")

"""The public headers use nothing that MSVC lacks. Clang stands in for it."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(not shutil.which("clang-19"), reason="there is no clang-19")

# It follows this system's standard headers, which need what it takes away.
AS_MSVC_AFTER_WINDOWS_H = """
#undef __GNUC__
#undef __clang__
#undef __ELF__
#undef __GLIBCXX__
#undef _LIBCPP_VERSION
#undef __cplusplus
#define __cplusplus 199711L
#define _MSVC_LANG 202002L
#define _MSC_VER 1940
#define _WIN32 1
#define _MSVC_STL_VERSION 143
#define _ITERATOR_DEBUG_LEVEL 2
#define min(a, b) @
#define max(a, b) @
#define Yield() @
#pragma GCC poison interface near far small hyper pascal IN OUT OPTIONAL ERROR DELETE CONST VOID CALLBACK
#pragma GCC poison LoadLibrary GetObject GetMessage FormatMessage CreateFile DeleteFile GetCurrentTime
#pragma GCC poison __attribute__ __asm__ asm __typeof__ __int128 __restrict__ ssize_t
"""
GNU_ONLY = r"gnu::|__builtin_(?!offsetof)|#\s*pragma (GCC|clang) (?!poison)"


def clang(source_dir, text, *options):
    command = ["clang-19", f"-I{source_dir}/core/include", "-Wall", "-Wextra", "-Werror", *options, "-"]
    done = subprocess.run(command, input=text, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_cxx_headers_need_no_gnu_extension_and_survive_windows_h(source_dir):
    ours = "".join(header.read_text() for header in (source_dir / "core/include").rglob("*.h*"))
    standard = sorted(set(re.findall(r"#include <[\w.]+>", ours)))
    text = "\n".join([*standard, AS_MSVC_AFTER_WINDOWS_H, "int begins_here;\n"])
    text += Path(__file__).with_name("every_feature.cpp.in").read_text()
    options = ["-std=c++20", "-fms-extensions", "-Wno-builtin-macro-redefined"]

    expanded = clang(source_dir, text, *options, "-E", "-xc++")
    seen = expanded.partition("begins_here")[2]
    assert re.findall(GNU_ONLY, seen) == []
    assert '_ITERATOR_DEBUG_LEVEL=" "2"' in seen
    assert seen.count("dllexport") == 1  # the plugin's entry point

    clang(source_dir, text, *options, "-Wno-ignored-attributes", "-fsyntax-only", "-xc++")


@pytest.mark.parametrize("language", [["-xc", "-std=c99"], ["-xc++", "-std=c++14"]], ids=["c", "c++"])
def test_the_c_headers_export_only_the_entry_point(source_dir, language):
    text = """
        #include <lazyplug/host.h>
        #include <lazyplug/lazy_link.h>
        int use(void) { return lazyplug_try_load(lazyplug_version()); }
        LAZYPLUG_ENTRY(tiny) { return NULL; }\n"""
    target = ["--target=x86_64-pc-windows-msvc", "-ffreestanding", "-pedantic"]
    assembly = clang(source_dir, text, *target, "-S", "-o-", *language)
    assert re.findall(r"/EXPORT:(\w+)", assembly) == ["lazyplug_entry"]

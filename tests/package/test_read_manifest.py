"""The build reads from a manifest what a TOML parser does."""

import json
import subprocess

import pytest

tomllib = pytest.importorskip("tomllib")

SCRIPT = """cmake_minimum_required(VERSION 3.25)
include("${reader}")
set(library_1 "the caller's")
set(cpu_1 "own")
_lazyplug_read_manifest(a.toml a)
message("${manifest_library}")
foreach(index IN LISTS manifest_variants)
  message("${manifest_variant_${index}_library} ${manifest_variant_${index}_cpu}")
endforeach()
"""
TRIPLE = "'" * 3
NOISE = [
    "# not in bin\\",
    '# it\'s "[{; \\"',
    r"a = 'C:\'",
    r"""a = ['\"', "\\", "\"", "\\\"", ';]', "#"]""",
    'a = """\\\n  x\\"""\nlibrary = "no.so"\n\\\\"""',
    'a = """"x"""""',
    f"a = {TRIPLE}\\\n[[variants]]\n''{TRIPLE}",
    "a = ['', \"\"]",
    'a = [[1.5, 2], [{library = "no.so"}], {b = {}}, 1979-05-27 07:32:00]',
    r'"\U0001F600;[" = 1',
]
SPELLINGS = [
    '"off"',
    '"x-NOTFOUND"',
    '"it\'s [v2], #1 é.so"',
    "\"'a'\"",
    r'"lib\u00e9\U00000041.so"',
    '"""\nliba.\\\n   x.so"""',
    f"{TRIPLE}\n'a.so'{TRIPLE}",
    '"${a}@b@.so"',
]
MANIFESTS = [
    *(f'[plugin]\n{x}\nlibrary = "b.so"\n[[variants]]\n{x}\ncpu = ["fma"]\nlibrary = "c.so"' for x in NOISE),
    *(
        f"plugin.library = {x}\nvariants = [{{library = {x}, cpu = ['fma', \"av\\u00782\"]}}]"
        for x in SPELLINGS
    ),
    '"plugin.library" = "no.so"\n["plugin.x"]\nlibrary = "no.so"',
    '[ "plu\\u0067in" ]\n\'library\' = "b.so"\n[metadata.variants]\nlibrary = "no.so"',
    '[[ \'variants\' ]]\ncpu = [\n"fma", # "avx"\n]\nlibrary = "c.so"\n[plugin]\nlibrary = "b.so"',
]


@pytest.fixture
def read(source_dir, tmp_path):
    (tmp_path / "read.cmake").write_text(SCRIPT)

    def read(text):
        (tmp_path / "a.toml").write_bytes(text.encode())
        command = ["cmake", f"-Dreader={source_dir}/core/cmake/ReadManifest.cmake", "-P", "read.cmake"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")

    return read


def test_a_library_name_gets_the_systems_prefix_and_suffix(read):
    text = 'plugin.library_name = "in/b.2"\n[[variants]]\ncpu = ["fma"]\n"library_name" = "c"'
    assert read(text).stderr.splitlines() == ["in/libb.2.so", "libc.so fma"]


@pytest.mark.parametrize("text", MANIFESTS, ids=range(len(MANIFESTS)))
def test_libraries_and_flags_are_those_of_tomllib(read, text):
    parsed = tomllib.loads(text)
    expected = [parsed.get("plugin", {}).get("library", "liba.so")]
    expected += [f"{variant['library']} {';'.join(variant['cpu'])}" for variant in parsed.get("variants", [])]
    assert read(text).stderr.splitlines() == expected
    assert read("\ufeff" + text.replace("\n", "\r\n")).stderr.splitlines() == expected


@pytest.mark.parametrize("library", ["a;b.so", "bin\\a.so", "$<CONFIG>.so", "bin/", ""])
def test_a_library_that_cmake_cannot_name_stops_the_build(read, library):
    done = read(f"plugin.library = {json.dumps(library)}")
    assert done.returncode != 0 and "a.toml: CMake cannot build a library called" in done.stderr

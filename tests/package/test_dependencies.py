"""Where the libraries come from, and that none of them reaches those who use lazyplug."""

import os
import re
import subprocess

import pytest
from package.projects import configure_error, run, write_project

RUNTIME = re.compile(r"(ld-linux.*|lib(c|m|dl|pthread|gcc_s|stdc\+\+))\.so")


@pytest.fixture
def outer(source_dir, tmp_path):
    return write_project(tmp_path / "outer", f'add_subdirectory("{source_dir}" lazyplug)\n')


@pytest.fixture
def sources(tmp_path):
    (tmp_path / "sources").mkdir()
    return tmp_path / "sources"


def stand_in(folder, header, text=""):
    (folder / header).parent.mkdir(parents=True, exist_ok=True)
    (folder / header).write_text(text)


def test_what_the_system_lacks_is_named_with_its_package(outer):
    hidden = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ["absl", "tomlplusplus"]]
    said = configure_error(outer, "-DLAZYPLUG_DEPENDENCIES=SYSTEM", *hidden)
    assert re.search("sudo apt-get install libabsl-dev .*libtomlplusplus-dev", said)


def test_what_cannot_be_fetched_is_named_with_its_address(outer, sources):
    said = configure_error(outer, "-DLAZYPLUG_DEPENDENCIES=FETCH", f"-DLAZYPLUG_SOURCES={sources}")
    assert re.findall(r"(\w+): \1-[\d.]+tar\.\w+, from https://", said) == [
        "abseil",
        "boost",
        "tomlplusplus",
        "xxhash",
    ]


def test_an_archive_with_another_hash_is_refused(outer, sources):
    flags = "-DLAZYPLUG_DEPENDENCIES=FETCH", f"-DLAZYPLUG_SOURCES={sources}"
    archive = re.search(r"abseil-\S+\.gz", configure_error(outer, *flags))[0]
    (sources / archive).write_text("abc")
    assert f"{archive} is not the archive that lazyplug pins: its SHA-256 is ba7816bf" in configure_error(
        outer, *flags
    )


def test_a_library_that_is_too_old_gives_way_to_the_sources(outer, sources, tmp_path):
    stand_in(tmp_path / "root", "usr/include/xxhash.h", "#define XXH_VERSION_MINOR 7\n")
    stand_in(tmp_path / "root", "usr/include/boost/version.hpp", "#define BOOST_VERSION 107400\n")
    for name, header in [
        ("abseil", "absl/base/config.h"),
        ("tomlplusplus", "include/toml++/toml.h"),
        ("xxhash", "xxhash.h"),
    ]:
        stand_in(sources / name, header)
        stand_in(sources / name, "LICENSE", f"the licence of {name}")
    only_there = [f"-DCMAKE_FIND_ROOT_PATH_MODE_{kind}=ONLY" for kind in ("INCLUDE", "PACKAGE")]
    flags = [f"-DLAZYPLUG_SOURCES={sources}", f"-DCMAKE_FIND_ROOT_PATH={tmp_path}/root", *only_there]
    said = run("cmake", "-S", outer, "-B", outer / "build", *flags)
    assert f"xxhash from {sources}/xxhash\n" in said and f"boost of the system, in {tmp_path}/root" in said
    notice = outer / "build/lazyplug/share/doc/lazyplug/third-party/xxhash.txt"
    assert notice.read_text() == "the licence of xxhash\n"


def test_a_named_prefix_comes_first_and_a_missing_licence_is_reported(outer, tmp_path):
    conda = tmp_path / "conda"
    stand_in(conda, "include/boost/version.hpp", "#define BOOST_VERSION 109100\n")
    stand_in(conda, "include/xxhash.h", "#define XXH_VERSION_MINOR 8\n")
    stand_in(conda, "conda-meta/libboost-headers-1.91.0-0.json", f'{{"extracted_package_dir": "{tmp_path}"}}')
    stand_in(tmp_path, "info/licenses/LICENSE", "the licence")
    command = ["cmake", "-S", outer, "-B", outer / "build", f"-DCMAKE_PREFIX_PATH={conda}"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert f"boost of the system, in {conda}/include" in done.stdout
    assert (outer / "build/lazyplug/share/doc/lazyplug/third-party/boost.txt").read_text() == "the licence\n"
    assert "The licence of xxhash was not found" in done.stderr


def test_only_the_runtimes_are_needed(build_dir):
    for pattern in ["bin/quantize_checkpoint", "lib/liblazyplug_c.so", "python/lazyplug/_native.*.so"]:
        [binary] = build_dir.glob(pattern)
        needed = re.findall(
            r"NEEDED.*\[(.*)\]", run("readelf", "-d", binary, env={**os.environ, "LC_ALL": "C"})
        )
        assert needed and all(map(RUNTIME.match, needed)), (binary, needed)


def test_the_library_leaves_abseil_and_toml_to_the_host(prefix):
    symbols = run("readelf", "-sWC", prefix / "lib/liblazyplug.a").splitlines()
    theirs = [line for line in symbols if re.search(r" (GLOBAL|WEAK) +\w+ +\w+ (absl|lazyplug_toml)::", line)]
    assert theirs and not [line for line in theirs if "absl::" in line and " UND " in line]
    assert not [line for line in theirs if " HIDDEN " not in line and " UND " not in line]
    assert not [line for line in symbols if re.search(r"\btoml::v3", line)]


def test_the_prefix_has_the_notices(prefix):
    notices = {file.stem: file.read_text() for file in (prefix / "share/doc/lazyplug/third-party").iterdir()}
    assert sorted(notices.keys() - {"cuda"}) == [
        "abseil",
        "boost",
        "cli11",
        "highway",
        "json",
        "tomlplusplus",
        "xxhash",
    ]
    assert all(re.search("copyright|licen[cs]e", text, re.I) for text in notices.values())

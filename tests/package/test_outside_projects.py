"""Projects outside the repository, built against an installation that has been moved."""

import os
import shutil
import subprocess

import pytest
from package.projects import build, configure_error, run, write_project

HELLO_OUTPUT = "2.25\nsummary.rough_mean: there are no values\n"


@pytest.fixture
def hello(source_dir, tmp_path):
    return shutil.copytree(source_dir / "examples/hello", tmp_path / "hello é")


def test_find_package(prefix, hello):
    built = build(hello, f"-DCMAKE_PREFIX_PATH={prefix}")
    assert run(built / "hello", built / "plugins").startswith(HELLO_OUTPUT)
    assert run("nm", "-D", "--defined-only", "-j", built / "plugins/libsummary.so") == "lazyplug_entry\n"

    (prefix / "bin").mkdir()
    shutil.copy(built / "hello", prefix / "bin")
    done = subprocess.run([prefix / "bin/hello"], capture_output=True, text=True)
    assert f"searched: {prefix}/lib/lazyplug/plugins\n" in done.stderr


def test_a_host_anywhere_finds_the_worker_of_its_package(prefix, build_dir, tmp_path):
    body = """find_package(lazyplug REQUIRED COMPONENTS host)
        add_executable(host host.cpp)
        target_link_libraries(host PRIVATE lazyplug::lazyplug)"""
    project = write_project(tmp_path / "project", body, "CXX")
    (project / "host.cpp").write_text("""#include <lazyplug/registry.hpp>
        int main(int, char** argv) {
          lazyplug::Registry::Open({.paths = {argv[1]}, .isolated = {"*"}})->Preload({"healthy"}).value();
        }""")
    built = build(project, f"-DCMAKE_PREFIX_PATH={prefix}")
    run(built / "host", build_dir / "tests/fixtures/staged")

    (built / "lib/lazyplug").mkdir(parents=True)
    shipped = built / "lib/lazyplug/worker"
    shipped.write_text(f'#!/bin/sh\ntouch "$0.ran"\nexec "{prefix}/lib/lazyplug/worker" "$@"\n')
    shipped.chmod(0o755)
    run(built / "host", build_dir / "tests/fixtures/staged")
    assert shipped.with_suffix(".ran").exists()


def test_a_host_in_c_needs_no_cxx_compiler(prefix, source_dir, build_dir, tmp_path, need):
    need("pkg-config")
    host = source_dir / "examples/search/host.c"
    body = f"""find_package(lazyplug REQUIRED COMPONENTS c)
        add_executable(host "{host}")
        target_link_libraries(host PRIVATE lazyplug::c)"""
    built = build(write_project(tmp_path / "c", body), f"-DCMAKE_PREFIX_PATH={prefix}")
    environment = {**os.environ, "PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")}
    flags = run("pkg-config", "--cflags", "--libs", "lazyplug-c", env=environment).split()
    run("cc", "-std=c99", host, "-o", built / "plain", *flags, f"-Wl,-rpath,{prefix}/lib")
    for program in ("host", "plain"):
        assert (
            run(built / program, build_dir / "examples/search/plugins", host, "stdio")
            == "#include <stdio.h>\n"
        )


def test_find_package_takes_the_build_tree(build_dir, hello):
    run("cmake", "-GNinja", "-S", hello, "-B", hello / "build", f"-DCMAKE_PREFIX_PATH={build_dir}")
    assert f"{build_dir}/core/liblazyplug.a" in (hello / "build/build.ninja").read_text()


@pytest.mark.parametrize(
    ("macro", "named"), [("_GLIBCXX_DEBUG", "debug_containers"), ("_GLIBCXX_USE_CXX11_ABI=0", "old_string")]
)
def test_a_host_with_other_layouts_than_the_library_does_not_link(prefix, tmp_path, macro, named):
    source = "#include <lazyplug/registry.hpp>\nint main() { return !lazyplug::Registry::Open(); }"
    command = ["c++", "-std=c++20", f"-D{macro}", f"-I{prefix}/include", "-xc++", "-", f"-L{prefix}/lib"]
    done = subprocess.run(
        [*command, "-llazyplug"], input=source, cwd=tmp_path, capture_output=True, text=True
    )
    assert f"undefined reference to `lazyplug::Registry::Open[abi:{named}]" in done.stderr


def test_add_subdirectory(source_dir, hello, tmp_path):
    body = f'add_subdirectory("{source_dir}" lazyplug)\nadd_subdirectory("{hello}" hello)\n'
    project = write_project(tmp_path / "outer", body, "C CXX")
    built = build(project, "-DCMAKE_UNITY_BUILD=ON", "-DCMAKE_UNITY_BUILD_BATCH_SIZE=0")
    assert run(built / "hello/hello", built / "hello/plugins").startswith(HELLO_OUTPUT)
    assert "CMAKE_BUILD_TYPE:STRING=\n" in (built / "CMakeCache.txt").read_text()
    run("cmake", "--install", built, "--prefix", tmp_path / "installed")
    assert not (tmp_path / "installed").exists()


@pytest.mark.parametrize(
    ("how", "scope", "installs"),
    [("", "PUBLIC", True), ("", "PRIVATE", True), ("EXCLUDE_FROM_ALL", "PUBLIC", False)],
)
def test_a_parent_may_export_a_library_that_links_it(source_dir, tmp_path, how, scope, installs):
    body = f'add_subdirectory("{source_dir}" lazyplug {how})\nadd_subdirectory(own)'
    project = write_project(tmp_path / "outer", body, "CXX")
    (project / "own").mkdir()
    (project / "own/own.cpp").touch()
    (project / "own/CMakeLists.txt").write_text(f"""add_library(own STATIC own.cpp)
        target_link_libraries(own {scope} lazyplug::lazyplug)
        install(TARGETS own EXPORT Own)
        install(EXPORT Own DESTINATION lib/cmake/own)""")
    run("cmake", "-GNinja", "-S", project, "-B", project / "build")
    script = (project / "build/cmake_install.cmake").read_text()
    for needed in ("liblazyplug.a", "include/lazyplug", "lazyplugConfig.cmake", "HostTargets.cmake"):
        assert (needed in script) == installs


def test_pkg_config_and_a_c_plugin_with_one_header(prefix, hello, build_dir, tmp_path, need):
    need("pkg-config")
    environment = {**os.environ, "PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")}
    [include] = run("pkg-config", "--cflags", "lazyplug", env=environment).split()
    assert os.path.samefile(include.removeprefix("-I"), prefix / "include")
    flags = run("pkg-config", "--cflags", "--libs", "lazyplug", env=environment).split()
    run("c++", "-std=c++20", "host.cpp", "-o", "hello", *flags, cwd=hello)

    (tmp_path / "alone/lazyplug").mkdir(parents=True)
    shutil.copy(prefix / "include/lazyplug/plugin.h", tmp_path / "alone/lazyplug")
    run(
        "cc",
        "-std=c99",
        "-shared",
        "-fPIC",
        f"-I{tmp_path}/alone",
        "rounding.c",
        "-o",
        "librounding.so",
        cwd=hello,
    )
    shutil.copy(build_dir / "examples/hello/plugins/libsummary.so", hello)
    assert run(hello / "hello", hello).startswith(HELLO_OUTPUT)


def test_plugins_built_by_hand_do_not_share_a_handle_tag(prefix, tmp_path):
    (tmp_path / "a.cpp").write_text("""#include <lazyplug/plugin.hpp>
        struct Reader { static constexpr char kHandleName[] = "reader"; };
        struct State {
          lazyplug::Context context;
          lazyplug::Handle Make() { return context.NewHandle<Reader>(); }
        };
        LAZYPLUG_PLUGIN(a, "1.0.0", plugin) {
          plugin.State<State>();
          plugin.Export<&State::Make>("make");
        }""")
    run(
        "c++", "-std=c++20", "-shared", "-fPIC", f"-I{prefix}/include", "a.cpp", "-o", "liba.so", cwd=tmp_path
    )
    assert "HandleTag" in run("nm", "-C", tmp_path / "liba.so")
    assert "HandleTag" not in run("nm", "-CD", tmp_path / "liba.so")


MANIFESTS = {
    "headers": '''
[plugin]
name = "tuned"
version = "1.0.0"
description = """It has "quotes"; [brackets] and
[[variants]]
"""
library = 'sub/base.so'  # [[variants]]
[[variants]]
cpu = ["sse2",  # a comment, with a comma
       "pni"]
library = "sub/fast.so"
[[variants]]
library = "sub/fast.so"
cpu = ["crc32"]
[metadata]
library = "no.so"
''',
    "inline": """\ufeffplugin = {name = "tuned", version = "1.0.0", "library" = "sub/base.so"}\r
variants = [\r
  {cpu = ["sse2", "pni"], library = "sub/fast.so"},\r
  {cpu = ["crc32"], library = "sub/fast.so"}]""",
}


@pytest.mark.parametrize("spelling", MANIFESTS)
def test_a_c_project_builds_and_installs_the_variants_of_its_manifest(prefix, source_dir, tmp_path, spelling):
    body = "find_package(lazyplug REQUIRED)\n"
    body += "lazyplug_add_plugin(tuned MANIFEST tuned.toml SOURCES tuned.c DESTINATION share/app)\n"
    body += "set_target_properties(tuned PROPERTIES INSTALL_RPATH /opt/app/lib)\n"
    project = write_project(tmp_path / "project", body)
    (project / "tuned.toml").write_bytes(MANIFESTS[spelling].encode())
    shutil.copy(source_dir / "tests/fixtures/working/tuned.c", project)
    run("cmake", "--install", build(project, f"-DCMAKE_PREFIX_PATH={prefix}"), "--prefix", tmp_path / "app")
    folder = tmp_path / "app/share/app"
    assert sorted(str(file.relative_to(folder)) for file in folder.rglob("*.*")) == [
        "sub/base.so",
        "sub/fast.so",
        "tuned.toml",
    ]
    assert (folder / "sub/base.so").read_bytes() != (folder / "sub/fast.so").read_bytes()
    assert "[/opt/app/lib]" in run("readelf", "-d", folder / "sub/fast.so")


def test_a_projects_habits_leave_the_library_beside_its_manifest(prefix, hello, tmp_path):
    body = f"""set(CMAKE_DEBUG_POSTFIX d)
        set(CMAKE_LIBRARY_OUTPUT_DIRECTORY_DEBUG elsewhere)
        find_package(lazyplug REQUIRED)
        lazyplug_add_plugin(rounding MANIFEST "{hello}/rounding.toml" SOURCES "{hello}/rounding.c")
        target_link_libraries(rounding m)"""
    project = write_project(tmp_path / "project", body)
    built = build(project, f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_BUILD_TYPE=Debug")
    assert sorted(os.listdir(built / "plugins")) == ["librounding.so", "rounding.toml"]


def test_a_misspelt_cpu_flag_stops_the_build(prefix, tmp_path):
    body = "find_package(lazyplug REQUIRED)\nlazyplug_add_plugin(a MANIFEST a.toml SOURCES a.c)\n"
    project = write_project(tmp_path / "project", body)
    (project / "a.toml").write_text('[[variants]]\ncpu = ["avx512vnni"]\nlibrary = "a.so"\n')
    assert "a.toml: unknown CPU flag 'avx512vnni'" in configure_error(
        project, f"-DCMAKE_PREFIX_PATH={prefix}"
    )

"""lazyplug_add_plugin(... CHECK), in projects that use the build tree as their package."""

import re
import subprocess

import pytest

HEAD = '[plugin]\nname = "x"\nversion = "1.0.0"\n'


def c_plugin(functions, ids=(), version="1.0.0", body="return 0;"):
    listed = "".join(f'{{sizeof *fs, "{name}", "{signature}", f}},' for name, signature in functions.items())
    provided = "".join(f'{{sizeof *is, "{id}", &table}},' for id in ids)
    return f"""#include <lazyplug/plugin.h>
        int elsewhere(void);
        static int f(const lazyplug_context* c, const lazyplug_value* a, lazyplug_value* r) {{ {body} }}
        static int init(const lazyplug_context* c, void** s, lazyplug_value* r) {{ __builtin_trap(); }}
        static const uint32_t table = 4;
        static const lazyplug_function fs[] = {{{listed} {{0}}}};
        static const lazyplug_interface is[] = {{{provided} {{0}}}};
        static const lazyplug_plugin p = {{
          sizeof p, LAZYPLUG_ABI_VERSION, "x", "{version}", fs, {len(functions)}, is, {len(ids)}, init}};
        LAZYPLUG_ENTRY(x) {{ return &p; }}"""


class Project:
    def __init__(self, folder, package):
        self.folder, self.package, self.manifest = folder, package, folder / "x.toml"

    def configure(self, code, manifest, more="", after="", source="x.c", generator="Ninja"):
        (self.folder / source).write_text(code)
        self.manifest.write_text(manifest)
        (self.folder / "CMakeLists.txt").write_text(f"""cmake_minimum_required(VERSION 3.25)
            project(x {"C" if source == "x.c" else "CXX"})
            find_package(lazyplug REQUIRED)
            lazyplug_add_plugin(x MANIFEST x.toml SOURCES {source} CHECK {more})
            {after}""")
        command = ["cmake", "-G", generator, "-B", "build", f"-DCMAKE_PREFIX_PATH={self.package}"]
        subprocess.run(command, cwd=self.folder, check=True)

    def build(self):
        """Whether it succeeded, and what it said."""
        done = subprocess.run(["cmake", "--build", "build"], cwd=self.folder, capture_output=True, text=True)
        return done.returncode == 0, (done.stdout + done.stderr).replace(f"{self.folder}/", "")


@pytest.fixture
def project(build_dir, tmp_path):
    (tmp_path / "a é").mkdir()
    return Project(tmp_path / "a é", build_dir)


@pytest.mark.parametrize(("generator", "more"), [("Ninja", ""), ("Unix Makefiles", ""), ("Ninja", "STATIC")])
def test_the_build_fails_for_as_long_as_the_two_disagree(project, generator, more, need):
    need("ninja" if generator == "Ninja" else "make")
    needy = HEAD + '[requires]\nabsent = "*"\n'
    project.configure(c_plugin({}), needy, more, generator=generator)
    assert project.build()[0], "neither init nor another plugin is needed"
    project.manifest.write_text(needy.replace("1.0.0", "1.0.1"))
    for _ in range(2):
        built, said = project.build()
        assert not built
        assert "x.toml:3: error: the version is 1.0.1 here, but 1.0.0 in the code" in said
    project.manifest.write_text(needy)
    assert project.build()[0]


def test_a_device_library_is_held_to_its_list_and_to_the_signatures(project):
    functions = "".join(f'[functions.{name}]\nsignature = "(x: tensor) -> None"\n' for name in "abc")
    device = '[devices.ext_dev]\nlibrary = "far/x.so"\nfunctions = ["a", "b"]\n'
    code = c_plugin({"a": "(tensor) -> int", "c": "(tensor) -> None"})
    project.configure(code, HEAD + device + functions, "DEVICE ext_dev")
    built, said = project.build()
    assert not built and said.count(": error: ") == 2
    assert "x.toml:4: error: the code for ext_dev exports other functions" in said
    assert '\nfunctions = ["a", "c"]\n' in said
    assert "'a' is (x: tensor) -> None here, but (tensor) -> int in the code" in said
    project.manifest.write_text(HEAD + device.replace('"b"', '"c"') + functions.replace("None", "int", 1))
    assert project.build()[0]
    assert (project.folder / "build/plugins/far/x.so").exists()


def test_a_device_that_the_manifest_lacks_stops_the_build(project, capfd):
    with pytest.raises(subprocess.CalledProcessError):
        project.configure(c_plugin({}), HEAD, "DEVICE cuda")
    assert '[devices.cuda]\n   library_name = "x.cuda"' in capfd.readouterr().err


def test_all_differences_come_at_once_and_their_lines_mend_the_manifest(project):
    exported = {
        "same": "(int) -> int",
        "grown": "(tensor, str, list[int]) -> tensor",
        "retyped": "(float, bool) -> (int, str)",
        "fresh": "(list[str], int | None) -> None",
    }
    declared = """
        [functions.same]
        signature = "(n: int = 1) -> int"
        [functions.grown]
        signature = '(x: tensor[float32], mode: str = "a, (b") -> tensor[int8]'
        [functions.retyped]
        signature = "(n: int = 3, *, fast: bool = True) -> int"
        [functions.gone]
        signature = "() -> None"
        [provides."old.id/1"]"""
    project.configure(c_plugin(exported, ["new.id/1"], "2.0.0"), HEAD + declared)
    built, said = project.build()
    assert not built
    assert "Export it, or remove [functions.gone]." in said
    assert 'Provide it, or remove [provides."old.id/1"].' in said
    lines = re.findall(r"^(?:version =|signature =|\[functions|\[provides).*", said, re.M)
    assert lines == [
        'version = "2.0.0"',
        "[functions.grown]",
        r'signature = "(x: tensor[float32], mode: str = \"a, (b\", *, arg3: list[int]) -> tensor[int8]"',
        "[functions.retyped]",
        'signature = "(n: float = 3, *, fast: bool = True) -> (int, str)"',
        "[functions.fresh]",
        'signature = "(arg1: list[str], arg2: int | None) -> None"',
        '[provides."new.id/1"]',
    ]
    kept = declared.splitlines()[:3]
    project.manifest.write_text("\n".join(["[plugin]", 'name = "x"', *lines, *kept]))
    assert project.build()[0]


def test_records_that_differ_or_are_missing_get_their_lines(project):
    options = "Options{size: int, name: str, at: Point{x: float}}"
    exported = {"f": f"({options}) -> None", "g": f"(list[{options}]) -> Extra{{}}", "h": "() -> Late{}"}
    functions = """
        [functions.f]
        signature = "(options: Options) -> None"
        [functions.h]
        signature = "() -> Late"\n"""
    project.configure(
        c_plugin(exported), HEAD + '[records.Options]\nsize = "int = 3"\nname = "int"' + functions
    )
    built, said = project.build()
    assert not built
    assert "x.toml:4: error: the record 'Options' has other fields in the code" in said
    lines = re.findall(r'^(?:\w+ = "|\[records|\[functions).*', said, re.M)
    assert lines == [
        *["[records.Point]", 'x = "float"'],
        *["[records.Options]", 'size = "int = 3"', 'name = "str"', 'at = "Point"'],
        *["[records.Extra]", "[functions.g]", 'signature = "(arg1: list[Options]) -> Extra"'],
        "[records.Late]",
    ]
    project.manifest.write_text(HEAD + "\n".join(lines) + functions)
    assert project.build()[0]


def test_advice_keeps_the_names_and_defaults_that_still_fit(project):
    options = "Options{level: int, codec: int}"
    exported = {
        "right": f"(str, {options}) -> None",
        "watch": f"({options}, callable[(str, int) -> None] | None) -> None",
        "raw": "(list[int]) -> None",
    }
    declared = """
        [records.Options]
        level = "float = 6"
        codec = "str = 'xz'"
        [functions.right]
        signature = "(name: str, options: Options = {}) -> None"
        [functions.watch]
        signature = "(options: Options = {}, seen: Callable[[str, int], None] = None) -> None"
        [functions.raw]
        signature = "(data: bytes) -> None"\n"""
    project.configure(c_plugin(exported), HEAD + declared)
    built, said = project.build()
    assert not built
    assert re.findall(r'^\w+ = ".*', said, re.M) == [
        'level = "int = 6"',
        'codec = "int"',
        'signature = "(options: Options = {}, seen: callable[(str, int) -> None] | None = None) -> None"',
        'signature = "(data: list[int]) -> None"',
    ]
    assert said.count("std::byte") == 1


@pytest.mark.parametrize("more", ["", "STATIC"])
def test_an_undefined_symbol_fails_the_link(project, more):
    declared = '[functions.f]\nsignature = "() -> None"'
    project.configure(c_plugin({"f": "() -> None"}, body="return elsewhere();"), HEAD + declared, more)
    built, said = project.build()
    assert not built
    assert "undefined reference to `elsewhere'" in said


@pytest.mark.parametrize(
    ("code", "manifest", "expected"),
    [
        (c_plugin({}), HEAD + "[functions.f]\nsignature = '(x) -> int'", "x.toml:5: error: "),
        (
            c_plugin({"f": "(float) -> None"}),
            HEAD + "[functions.f]\nsignature = '(x: flaot) -> None'",
            "(x: float)",
        ),
        (
            c_plugin({"f": "(flaot) -> None"}),
            HEAD + "[functions.f]\nsignature = '(x: flaot) -> None'",
            "flaot",
        ),
        ("int f(void) { return 1; }", HEAD, "libx.so: error: its library does not export lazyplug_entry"),
        ("void* lazyplug_entry(void) { return 0; }", HEAD, "the entry point returned NULL"),
    ],
    ids=["manifest", "type", "type in both", "entry", "descriptor"],
)
def test_whatever_else_a_registry_would_refuse(project, code, manifest, expected):
    project.configure(code.replace("void* l", '__attribute__((visibility("default"))) void* l'), manifest)
    built, said = project.build()
    assert not built
    assert expected in said


def test_a_member_of_another_class_than_the_state(project):
    code = """#include <lazyplug/plugin.hpp>
        struct Base { void F() {} };
        struct State : Base {};
        LAZYPLUG_PLUGIN(x, "1.0.0", plugin) { plugin.State<State>(); plugin.Export<&State::F>("f"); }"""
    project.configure(code, HEAD + '[functions.f]\nsignature = "() -> None"', source="x.cpp")
    built, said = project.build()
    assert not built
    assert "for an inherited one, write Export<&T::Member, T>" in said


def test_a_library_that_cannot_load_here_still_builds(project):
    sanitize = "".join(
        f"target_{step}_options(x PRIVATE -fsanitize=address)\n" for step in ["compile", "link"]
    )
    project.configure(c_plugin({}), HEAD, after=sanitize)
    assert project.build()[0]

    (project.folder / "helper.c").write_text("int elsewhere(void) { return 1; }")
    helper = """add_library(helper SHARED helper.c)
        target_link_libraries(x PRIVATE helper)
        set_target_properties(x PROPERTIES BUILD_WITH_INSTALL_RPATH ON)"""
    project.configure(c_plugin({"f": "() -> None"}, body="return elsewhere();"), HEAD, after=helper)
    built, said = project.build()
    assert built
    assert "warning: not compared with its manifest: its library needs libhelper.so" in said


def test_objects_and_an_interface_of_functions(project):
    declared = '[provides."a.id/1"]\n[functions.f]\nsignature = "(x: int, y: object = None) -> object"\n'
    project.configure(c_plugin({"f": "(object, object) -> object"}), HEAD + declared)
    built, said = project.build()
    assert not built and "list them there: functions = [...]" in said
    assert 'signature = "(x: object, y: object = None) -> object"' in said
    mended = declared.replace("x: int", "x: object").replace("]\n", ']\nfunctions = ["f"]\n', 1)
    project.manifest.write_text(HEAD + mended)
    assert project.build()[0]

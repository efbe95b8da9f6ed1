"""What check, list and stubs make of the libraries of [devices]."""

import ast

import pytest

MORE = """[devices.cuda]
library = "liba.cuda.so"
functions = ["f"]
[functions.f]
signature = "(x: tensor) -> None"
doc = "Does it."
[functions.g]
signature = "(x: tensor) -> None"
"""


def library(project, file, names, code="", fields=""):
    listed = "".join(f'{{sizeof *fs, "{name}", "(tensor) -> None", f}},' for name in names)
    code += f"""
        static int f(const lazyplug_context* c, const lazyplug_value* a, lazyplug_value* r) {{ return 0; }}
        static const lazyplug_function fs[] = {{{listed}}};"""
    project.library("a", code=code, fields=f"fs, {len(names)}, {fields}", file=f"p/{file}")


@pytest.fixture(autouse=True)
def plugin(project):
    project.plugin("a", more=MORE)
    library(project, "liba.so", "fg")


def loads(report):
    return [(load["plugin"], load["status"]) for load in report["loads"]]


def test_a_build_without_the_device_library_passes_with_a_note(project):
    report = project.json("p", "--load")
    [note] = report["findings"]
    assert (note["rule"], note["severity"]) == ("missing-library", "note")
    assert note["message"] == "'liba.cuda.so' does not exist, so calls on cuda will fail"
    assert loads(report) == [("a", "ok"), ("a:cuda", "skipped")]


def test_a_faulty_device_library_is_an_error_that_spares_the_plugin(project):
    library(project, "liba.cuda.so", "f", code="void gone(void); static void use(void) { gone(); }")
    report = project.json("p", "--load")
    assert [(f["rule"], f["severity"]) for f in report["findings"]] == [("undefined-symbol", "error")]
    assert loads(report) == [("a", "ok"), ("a:cuda", "skipped")]


def test_load_runs_the_device_library_by_itself(project):
    library(project, "liba.cuda.so", "f")
    report = project.json("p", "--load")
    assert (report["findings"], loads(report)) == ([], [("a", "ok"), ("a:cuda", "ok")])
    assert report["loads"][1]["library"] == "p/liba.cuda.so"

    library(project, "liba.cuda.so", "g")
    report = project.json("p", "--load")
    [mismatch] = report["findings"]
    assert mismatch["rule"] == "manifest-mismatch" and "'a:cuda'" in mismatch["message"]
    assert (project.root / "p/a.toml").read_text().splitlines()[mismatch["line"] - 1] == "[devices.cuda]"
    assert loads(report) == [("a", "ok"), ("a:cuda", "failed")]

    code = "static int init(const lazyplug_context* c, void** s, lazyplug_value* r) { abort(); }"
    library(project, "liba.cuda.so", "f", code=code, fields=".init = init")
    [crash] = project.findings("p", "--load")
    assert crash["message"].startswith("'a:cuda' crashed with signal")


def test_list_says_whether_the_device_library_is_there(project):
    for status in ["absent", "ok"]:
        [plugin] = project.json("list", "p")["plugins"]
        assert plugin["devices"] == {
            "cuda": {"library": "liba.cuda.so", "functions": ["f"], "status": status}
        }
        last = project.run("list", "p").stdout.splitlines()[-1]
        assert last.split() == ["a:cuda", "1.0.0", status, "liba.cuda.so", "p/a.toml"]
        library(project, "liba.cuda.so", "f")


def test_a_stub_names_the_devices_of_each_function(project):
    assert project.run("stubs", "p").returncode == 0
    tree = ast.parse((project.root / "p/a.pyi").read_text())
    docs = {node.name: ast.get_docstring(node) for node in tree.body if isinstance(node, ast.FunctionDef)}
    assert docs == {"f": "Does it.\n\nIt also takes tensors on cuda.", "g": None}

import os

import pytest

HEAD = '[plugin]\nname = "a"\nversion = "1.0.0"\n'


@pytest.mark.parametrize(
    ("text", "place", "said"),
    [
        (HEAD + 'descripton = "x"', (4, 1), "did you mean 'description'?"),
        (HEAD + "[require]", (4, 2), "did you mean 'requires'?"),
        (HEAD + '[provides]\n"x.y/1" = true', (5, 11), "write it as a header"),
        (HEAD + "description = 5", (4, 15), "must be a string, not an integer"),
        (HEAD + "format = 2", (4, 10), "needs a newer lazyplug"),
        (HEAD.replace('"a"', '"b"'), (2, 8), "the file is called 'a.toml'"),
        (HEAD.replace('"a"', '"class"'), (2, 8), "Python keyword"),
        (HEAD.replace("1.0.0", "1.0"), (3, 11), "three numbers"),
        (HEAD + '[uses]\nb = "==1"', (5, 5), "not a valid version range"),
        (HEAD + '[functions.f]\nsignature = "(x: tensr) -> int"', (5, 18), "did you mean 'tensor'?"),
        (HEAD + '[functions.f]\nsignature = "(x: int)"', (5, 22), "expected '->'"),
    ],
)
def test_schema(project, text, place, said):
    project.write("p/a.toml", text)
    [finding] = project.findings()
    assert (finding["rule"], finding["file"], finding["line"], finding["column"]) == (
        "schema",
        "p/a.toml",
        *place,
    )
    assert said in finding["message"] + finding["help"]


def test_every_fault_comes_in_one_run(project):
    project.plugin("a", requires={"kernal": "*", "kernel": "^2"}, uses=["x.codec/1"], more="[metdata]\n")
    project.plugin("kernel")
    project.write("p/torn.toml", "[plugin\n")
    os.mkfifo(project.root / "p/pipe.toml")
    findings = project.findings()
    assert [(f["file"], f["line"], f["rule"]) for f in findings] == [
        ("p/a.toml", 5, "missing-dependency"),
        ("p/a.toml", 6, "version-conflict"),
        ("p/a.toml", 8, "no-provider"),
        ("p/a.toml", 9, "schema"),
        ("p/pipe.toml", 1, "unreadable"),
        ("p/torn.toml", 1, "syntax"),
    ]
    assert findings[0]["help"] == "did you mean 'kernel'?"
    assert findings[1]["message"] == "'a' requires 'kernel' ^2, but 'kernel' is version 1.0.0"
    assert findings[1]["steps"][0]["file"] == "p/kernel.toml"


def test_a_misspelt_header_is_not_blamed_on_its_case(project):
    project.write("p/a.toml", HEAD.replace("plugin", "plugn"))
    assert [f["help"] for f in project.findings()] == ["did you mean 'plugin'?"]


def test_a_broken_plugin_is_blamed_once(project):
    project.plugin("a", requires={"b": "^3"})
    project.plugin("b", version="three")
    assert [f["file"] for f in project.findings()] == ["p/b.toml"]


def test_a_dependency_on_an_empty_file_says_so(project):
    project.plugin("a", uses=["b"])
    project.write("p/b.toml", "")
    [finding] = project.findings()
    assert finding["help"].startswith("p/b.toml is there, but it is no manifest")


def test_an_optional_dependency_may_be_absent_but_a_conflict_is_a_warning(project):
    project.plugin("a", more='[uses]\ngone.optional = true\nb = { version = "2", optional = true }\n')
    project.plugin("b")
    assert [(f["rule"], f["severity"], f["line"]) for f in project.findings()] == [
        ("version-conflict", "warning", 6)
    ]


def test_the_later_of_two_plugins_is_the_duplicate(project):
    project.plugin("a")
    project.plugin("a", folder="q")
    for first, second in [("p", "q"), ("q", "p"), ("p/a.toml", "q/a.toml")]:
        [finding] = project.findings(first, second)
        assert (finding["rule"], finding["file"][0], finding["steps"][0]["file"][0]) == (
            "duplicate",
            second[0],
            first[0],
        )


def test_one_directory_under_two_spellings_counts_once(project):
    project.plugin("a")
    (project.root / "link").symlink_to("p")
    assert project.run("p", "link", "./p/", "p/a.toml").stdout == "Checked 1 manifest: no problems.\n"


def test_a_named_file_is_resolved_among_its_neighbours_and_reported_alone(project):
    project.plugin("a", requires=["b"])
    project.plugin("b", requires=["gone"])
    assert project.rules("p/a.toml") == []
    assert [f["file"] for f in project.findings("b.toml", cwd="p")] == ["b.toml"]


def test_a_plugin_path_satisfies_dependencies_and_is_not_checked(project):
    project.plugin("a", uses=["b"])
    project.plugin("b", uses=["gone"], folder="vendor")
    assert project.rules() == ["missing-dependency"]
    assert project.rules("p", "--plugin-path", "vendor") == []
    project.write("plugcheck.toml", 'plugin-path = ["vendor"]')
    assert project.rules(".", cwd="p") == []


def test_variants_that_no_cpu_gets(project):
    flags = ['"avx2"', '"fma", "avx2"', '"avx512vnni"', '"sve"']
    project.plugin(
        "a",
        more="".join(f'[[variants]]\ncpu = [{cpu}]\nlibrary = "v{i}.so"\n' for i, cpu in enumerate(flags)),
    )
    late, misspelt = project.findings()
    assert late["message"] == "no CPU gets 'v1.so': 'v0.so' comes first and needs no other flag"
    assert misspelt["help"] == "did you mean 'avx512_vnni'?"


def test_a_path_without_a_manifest_is_no_pass(project):
    project.plugin("a", folder="top/deeper")
    project.write("top/pyproject.toml", '[project]\nname = "x"\n')
    project.write("top/notes.txt", "")
    assert project.rules("top") == project.rules("top/pyproject.toml") == ["no-manifest"]
    assert project.rules("top/deeper", "top") == ["no-manifest"]
    assert "no manifest" in project.failure("graph", "top")
    assert "neither a directory nor a manifest" in project.failure("top/notes.txt")
    assert "cannot read gone: No such file or directory" in project.failure("gone")


def test_our_own_manifests_and_libraries_are_clean(project, source_dir, build_dir):
    assert project.findings(source_dir / "manifests") == []
    plugins = build_dir / "lib/lazyplug/plugins"
    report = project.json(plugins, "--load")
    on_cuda = ["float8", "kernel", "quantization"]
    built = (plugins / "libfloat8.cuda.so").exists()  # all three are, or none: it takes nvcc
    notes = [("note", f"'lib{name}.cuda.so' does not exist, so calls on cuda will fail") for name in on_cuda]
    assert [(each["severity"], each["message"]) for each in report["findings"]] == ([] if built else notes)
    loads = [(file.stem, "ok") for file in (source_dir / "manifests").glob("*.toml")]
    loads += [(f"{name}:cuda", "ok" if built else "skipped") for name in on_cuda]
    assert [(load["plugin"], load["status"]) for load in report["loads"]] == sorted(loads)

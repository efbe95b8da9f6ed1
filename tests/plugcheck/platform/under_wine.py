"""plugcheck.exe, under Wine. pytest runs this file only when it is named, as `tools/dev windows` does.

LAZYPLUG_BUILD_DIR is the build for Windows. The tests of `speedup` need WINDOWS_PYTHON, a python.exe.
"""

import fnmatch
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]
WINE = ROOT / "tools/cross/wine"
ODD = "a b;é 日本 😀"
LONG = "/".join(["long name " + "x" * 50] * 6)
needs_python = pytest.mark.skipif("WINDOWS_PYTHON" not in os.environ, reason="WINDOWS_PYTHON is not set")


def on_drive(path):
    return "Z:" + str(path).replace("/", "\\")


@pytest.fixture(scope="session")
def plugcheck(build_dir):
    """Its output is not translated, so a stray carriage return would show."""

    def run(*args, **options):
        command = [WINE, build_dir / "bin/plugcheck.exe", *map(str, args)]
        done = subprocess.run(command, capture_output=True, timeout=300, **options)
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode(errors="replace")
        return done

    return run


def dll(project, name, code="", *flags, folder="p"):
    source = f"""
        #include <lazyplug/plugin.h>
        #include <stdio.h>
        static int init(const lazyplug_context* c, void** s, lazyplug_value* e) {{ {code}; return 0; }}
        static const lazyplug_plugin p = {{sizeof p, LAZYPLUG_ABI_VERSION, "{name}", "1.0.0", .init = init}};
        LAZYPLUG_ENTRY({name}) {{ return &p; }}
    """
    file = project.plugin(name, folder=folder).with_suffix(".dll")
    command = ["x86_64-w64-mingw32-gcc-posix", "-shared", f"-I{ROOT}/core/include", "-o", file, "-xc", "-"]
    subprocess.run([*command, "-xnone", *flags], input=source.encode(), check=True)
    return file


@pytest.mark.parametrize("folder", [ODD, LONG], ids=["odd", "long"])
def test_manifests_in_any_folder(project, folder):
    project.plugin("a", requires=["b"], folder=folder)
    crlf = project.plugin("b", requires=["a"], folder=folder)
    crlf.write_bytes(crlf.read_bytes().replace(b"\n", b"\r\n"))
    absolute = on_drive(project.root / folder)
    for given in [
        folder,
        folder.replace("/", "\\") + "\\",
        absolute,
        "z" + absolute[1:],
        str(project.root / folder),
    ]:
        [finding] = project.findings(given)
        spelled = given.replace("\\", "/").rstrip("/")
        assert (finding["rule"], finding["file"], finding["line"]) == ("cycle", f"{spelled}/a.toml", 5)
    assert project.run("index", folder).stdout == f"Indexed 2 manifests in {folder}/lazyplug.index\n"
    project.plugin("c", folder=folder)
    assert sorted(project.rules(absolute)) == ["cycle", "stale-index"]
    assert project.run("index", absolute).returncode == project.run("stubs", folder).returncode == 0
    assert project.rules(folder) == ["cycle"]
    files = {file.name for file in (project.root / folder).iterdir()}
    assert files == {"lazyplug.index", *(name + end for name in "abc" for end in [".toml", ".pyi"])}


def test_a_name_in_another_case(project):
    project.plugin("one")
    project.write("shop/__init__.py", "from shop import cart\n")
    project.write("shop/cart.py", "")
    project.write("shop/wrong.py", "import shop.CART\n")
    assert project.findings("P/ONE.toml") == []
    assert project.json("imports", "SHOP")["entries"] == {
        "shop": "ok",
        "shop.cart": "ok",
        "shop.wrong": "raises",
    }


def test_loops_of_links_that_look_like_folders(project):
    project.write("shop/__init__.py", "")
    project.write("shop/cart/__init__.py", "")
    (project.root / "shop/again").symlink_to(".")
    (project.root / "shop/cart/up").symlink_to("..")
    assert project.json("imports", "shop")["entries"] == {"shop": "ok", "shop.cart": "ok"}


def test_list_graph_why_and_rule(project):
    project.plugin("app", requires=["log"], folder=ODD.replace(";", ""))
    project.plugin("log", folder="q")
    path = f"{on_drive(project.root / ODD.replace(';', ''))};q"
    listed = {row["name"]: row["library"] for row in project.json("list", LAZYPLUG_PATH=path)["plugins"]}
    assert (listed["app"], listed["log"]) == ("app.dll", "log.dll")
    folders = ODD.replace(";", ""), "q"
    assert project.run("graph", *folders, "--from", "a*").stdout == "app 1.0.0\n└── requires log 1.0.0\n"
    [site] = project.json("why", *folders, "--entry", "app", "--target", "log")["sites"]
    assert (site["chain"], site["line"]) == (["app", "log"], 5)
    assert project.run("rule", "--all").stdout == (ROOT / "docs/reference/rules.md").read_text()


def test_globs_match_as_in_python(project):
    names = ["ab", "abab", "b", "b_1", "ba", "cab"]
    for name in names:
        project.plugin(name)
    for glob in ["*ab", "a*b", "?a*", "[a-b]?", "[!a]*", "[]b]", "b_[0-9]", "*a*a*", "**b"]:
        nodes = project.json("graph", "p", "--from", glob)["nodes"]
        assert [node["name"] for node in nodes] == fnmatch.filter(names, glob), glob


def test_a_configuration_and_a_baseline_from_another_system(project):
    project.write(
        "plugcheck.toml", 'exclude = ["old_*"]\nbaseline = "base.json"\nplugin-path = ["more\\\\q"]'
    )
    project.plugin("a", requires=["b", "gone"])
    project.plugin("old_one", requires=["gone"])
    project.plugin("b", folder="more/q")
    assert project.run("p", "--write-baseline").returncode == 0
    written = (project.root / "base.json").read_bytes()
    assert [entry["file"] for entry in json.loads(written)["accepted"]] == [
        "p/a.toml"
    ] and b"\r" not in written
    assert project.findings(on_drive(project.root / "p"), cwd="more") == []


def test_sarif_names_a_drive_as_a_uri(project):
    project.plugin("a", requires=["gone"], folder="a b")
    project.write("elsewhere/file", "")
    report = json.loads(project.run("..\\a b", "--format", "sarif", cwd="elsewhere").stdout)
    place = report["runs"][0]["results"][0]["locations"][0]["physicalLocation"]["artifactLocation"]
    assert place["uri"] == (project.root / "a b/a.toml").as_uri().replace("file://", "file:///Z:")


def test_binaries_are_checked_as_far_as_a_registry_does(project):
    good = dll(project, "good").read_bytes()
    for name, content in {"cut": good[:2000], "elf": Path(sys.executable).read_bytes(), "gone": None}.items():
        project.plugin(name)
        if content:
            project.write(f"p/{name}.dll", content)
    findings = project.findings("p", "--binaries")
    errors = [(each["file"], each["rule"]) for each in findings if each["severity"] == "error"]
    assert errors == [
        ("p/cut.toml", "damaged-library"),
        ("p/elf.toml", "damaged-library"),
        ("p/gone.toml", "missing-library"),
    ]
    [note] = [each for each in findings if each["severity"] != "error"]
    assert "for Linux" in note["message"] and "undefined-symbol" in note["help"]


def test_loading_survives_crashes_and_hangs(project):
    dll(project, "good", folder=ODD)
    dll(project, "crash", 'puts("last words"); *(volatile int*)0 = 1', folder=ODD)
    dll(project, "hang", 'for (;;) puts("busy")', folder=ODD)
    helper = project.root / "helper.dll"
    compiler = ["x86_64-w64-mingw32-gcc-posix", "-shared", "-o", helper, "-xc", "-"]
    subprocess.run(compiler, input=b"int help(void) { return 1; }", check=True)
    dll(project, "needy", "int help(void); help()", helper, folder=ODD)
    report = project.json(ODD, "--load", "--timeout", "5")
    statuses = {load["plugin"]: load["status"] for load in report["loads"]}
    assert statuses == {"crash": "crashed", "good": "ok", "hang": "timeout", "needy": "failed"}
    said = {each["rule"]: each["message"] + each["help"] for each in report["findings"]}
    assert "access violation" in said["load-crash"] and said["load-crash"].endswith("\nlast words")
    assert "helper.dll" in said["load-failed"]


def test_what_reads_elf_says_that_it_is_for_linux(project):
    library = dll(project, "a").relative_to(project.root)
    for command in [
        ["graph", library],
        ["why", library, "--target", "kernel32"],
        ["speedup", "cmd", "--use", "/?", "--output", "quick"],
    ]:
        assert "only for Linux" in project.failure(*command)


def test_a_new_plugin_builds_and_loads(project):
    assert project.run("new", "limits", "--language", "c", "--directory", f"{ODD}\\new").returncode == 0
    folder = project.root / ODD / "new"
    command = [
        "x86_64-w64-mingw32-gcc-posix",
        "-shared",
        f"-I{ROOT}/core/include",
        "limits.c",
        "-olimits.dll",
    ]
    subprocess.run(command, cwd=folder, check=True)
    assert [load["status"] for load in project.json(f"{ODD}/new", "--load")["loads"]] == ["ok"]
    assert b"\r" not in (folder / "limits.toml").read_bytes()


def test_imports_go_by_windows_and_by_deep_nesting(project):
    project.write(
        f"{LONG}/p/__init__.py", "import sys\r\nif sys.platform == 'win32':\r\n    from . import nt\r\n"
    )
    project.write(f"{LONG}/p/nt.py", "")
    for number in range(32):  # enough for more threads
        project.write(f"{LONG}/p/deep{number}.py", "x = " + "[" * 190 + "]" * 190 + "\n")
    assert set(project.json("imports", f"{LONG}/p")["entries"].values()) == {"ok"}
    [site] = project.json("why", f"{LONG}/p", "--entry", "p", "--target", "p.nt")["sites"]
    assert site["line"] == 3


@pytest.mark.parametrize(
    ("encoding", "word"),
    [
        ("utf-8", "é😀"),
        ("latin-1", "é"),
        ("cp1251", "я"),
        ("koi8-r", "я"),
        ("shift_jis", "表"),
        ("gbk", "中"),
    ],
)
def test_lazify_keeps_the_encoding_and_the_line_ends(project, encoding, word):
    text = f"# coding: {encoding}\r\nfrom .m import f  # {word}\r\nWORD = '{word}'\r\n"
    file = project.write(f"{ODD}/p/__init__.py", text.encode(encoding))
    project.write(f"{ODD}/p/m.py", "f = 1\n")
    assert word in project.run("lazify", f"{ODD}\\p", "--write").stdout
    new = file.read_bytes().decode(encoding)
    assert "attach" in new and new.count(word) == 2 and new.count("\n") == new.count("\r\n")
    compile(file.read_bytes(), "__init__.py", "exec")


def test_all_files_change_or_none(project):
    for package in "abc":
        project.write(f"{package}/__init__.py", "from .m import f\n")
        project.write(f"{package}/m.py", "f = 1\n")
    os.link(project.root / "b/__init__.py", project.root / "hard link")
    (project.root / "c/__init__.py").chmod(0o444)
    before = {path: path.read_bytes() for path in project.root.glob("?/*")}
    assert "cannot write c/__init__.py: Permission denied" in project.run("lazify", *"abc", "--write").stderr
    assert {path: path.read_bytes() for path in project.root.glob("?/*")} == before
    assert project.run("lazify", "a", "b", "--write").returncode == 0
    assert "attach" in (project.root / "hard link").read_text()
    assert set(project.root.glob("?/*")) == set(before)


def test_a_log_from_powershell_on_standard_input(project, plugcheck):
    log = "import time: 2500 | 2500 | \u0a1aé\r\n".encode("utf-16")  # with the bytes of Ctrl-Z and of LF
    done = plugcheck("importtime", "-", "--budget", "\u0a1aé=2ms", input=log, cwd=project.root)
    assert (done.returncode, "2.5" in done.stdout) == (1, True)


def python(*args, cwd=None):
    command = [WINE, os.environ["WINDOWS_PYTHON"], *args]
    return (
        subprocess.run(command, cwd=cwd, input=b"", capture_output=True, check=True).stdout.decode().split()
    )


@needs_python
def test_speedup_in_a_virtual_environment(project):
    """CPython for Windows is the oracle."""
    home = project.root / ODD.replace(";", "")
    files = {
        "heavy.py": "import time; time.sleep(0.3); total = sum",
        "p/__init__.py": "from p.light import one\nfrom p.sums import total\n",
        "p/light.py": "one = '日本'\n",
        "p/sums.py": "from heavy import total\n",
        "p/extra.py": "import p.sums\nTWO = p.sums.total([1, 1])\n",
        "p/hangs.py": "import time; time.sleep(600)\n",
    }
    for name, text in files.items():
        project.write(home / name, text.replace("\n", "\r\n"))
    python("-m", "venv", "--without-pip", "env", cwd=home)
    test = 'env\\Scripts\\python -c "import p.extra; assert p.extra.TWO == 2"'
    options = ["--use", "import p; print(p.one)", "--test", test, "--timeout", "4", "--write"]
    report = project.json("speedup", "p", "--python", "env/Scripts/python", *options, cwd=home)
    assert report["written"]
    code = "import sys, p; print('heavy' in sys.modules); import p.extra; print(p.total([p.extra.TWO, 3]))"
    assert python("-c", code, cwd=home) == ["False", "5"]
    new = (home / "p/__init__.py").read_bytes()
    assert new.count(b"\n") == new.count(b"\r\n")


@needs_python
def test_speedup_refuses_a_use_that_hangs_or_a_python_that_is_not_there(project):
    project.write("p/__init__.py", "import time; time.sleep(600)")
    command = ["speedup", "p", "--use", "import p", "--timeout", "2", "--python"]
    assert "still running after 2 s" in project.failure(*command, on_drive(os.environ["WINDOWS_PYTHON"]))
    assert "cannot run absent" in project.failure(*command, "absent")

"""Plugins in Python. What CPython does with the same files is the oracle."""

import itertools
import json
import random
import subprocess
import sys

import lazyplug
import pytest

APPLY = "(x: int, y: int = 2) -> int"


def plugin(project, name, source=None, signature=APPLY, module=None, more=""):
    module = module or f"lib.{name}"
    head = f'[plugin]\nname = "{name}"\nversion = "1.0.0"\npython = "{module}"\n'
    project.write(f"p/{name}.toml", f'{head}{more}\n[functions.apply]\nsignature = "{signature}"\n')
    if source is not None:
        project.write(f"src/{module.replace('.', '/')}.py", source)


def findings(project, *more):
    return project.findings("p", "--search-path", "src", *more)


def rules(project, *more):
    return [finding["rule"] for finding in findings(project, *more)]


def random_definition(rng):
    """Any parameter list that Python allows, over four names."""
    while True:
        parts = [name + rng.choice(["", "=1/2"]) for name in rng.sample("abcd", rng.randint(0, 4))]
        for marker in rng.sample(["/", rng.choice(["*", "*rest"])], rng.randint(0, 2)):
            parts.insert(rng.randint(0, len(parts)), marker)
        separator = rng.choice([", ", ",  # a / b\n"])
        source = f"def apply({separator.join(parts + ['**more'] * rng.randint(0, 1))}): pass\n"
        try:
            exec(source, scope := {})
        except SyntaxError:
            continue
        return source, scope["apply"]


def test_a_call_is_refused_exactly_if_python_refuses_it(project):
    rng, refused = random.Random(1), set()
    for index in range(1500):
        source, function = random_definition(rng)
        names = rng.sample("abcd", rng.randint(0, 4))
        count = rng.randint(0, len(names))
        parts = [f"{name}: int" for name in names]
        parts[count:count] = ["*"] * (count < len(names))
        plugin(project, f"p{index}", source, f"({', '.join(parts)}) -> None")
        try:
            function(*names[:count], **dict.fromkeys(names[count:]))
        except TypeError:
            refused.add(f"p/p{index}.toml")
    assert 300 < len(refused) < 1200
    assert {each["file"] for each in findings(project) if each["severity"] == "error"} == refused


GOOD, BAD = "def apply(x, y): return 1\n", "def apply(x): return 1\n"
FITS, NARROW = "    def __init__(self, x, y): pass\n", "    def __init__(self, x): pass\n"
CHECKING = "from typing import TYPE_CHECKING\n"
# The source, and whether plugcheck can tell that the call fails.
SOURCES = [
    (GOOD, False),
    (BAD, True),
    ("", True),
    ("import logging\nlog = logging.getLogger(__name__)\n", True),
    (BAD + GOOD, False),
    (GOOD + BAD, True),
    (GOOD + "del apply\n", True),
    ("apply = 3\n", True),
    ("apply = lambda x: 1\n", True),
    ("apply = lambda x, /, y: 1\n", False),
    ("def other(x): pass\napply = other\ndef other(x, y): pass\n", True),
    ("def other(x, y): pass\napply = other\ndef other(x): pass\n", False),
    ("apply = max\n", False),
    ("class A:\n    def apply(x, y): pass\n", True),
    ("class apply:\n    def __init__(self, x, y): pass\n", False),
    ("from .good import apply\n", False),
    ("from .bad import apply\n", True),
    ("from lib.relay import work as apply\n", True),
    ("from .relay import apply\n", True),
    ("from operator import add as apply\n", False),
    ("from .good import *\n", False),
    (BAD + "from .good import *\n", False),
    ("from .good import *\n" + BAD, True),
    ("def widen(f): return lambda x, y: f(x)\n@widen\n" + BAD, False),
    ("def __getattr__(name):\n    if name == 'apply': return max\n    raise AttributeError(name)\n", False),
    ("globals()['apply'] = max\n", False),
    ("vars().update(apply=max)\n", False),
    ("exec('apply = max')\n", False),
    ("import sys\nsys.modules[__name__].apply = max\n", False),
    ("import lazyplug\nlazyplug.attach(__name__, {'apply': 'lib.good:apply'})\n", False),
    ("def mend():\n    global apply\n    apply = max\n" + BAD + "mend()\n", False),
    (f"if True:\n    {GOOD}else:\n    {BAD}", False),
    (f"try:\n    from .good import apply\nexcept ImportError:\n    {BAD}", False),
    ("import typing\n@typing.overload\n" + BAD + GOOD, False),
    ("def apply(x, y:\n", True),
    ("class apply:\n" + NARROW, True),
    ("class apply(object): pass\n", True),
    ("class apply:\n    def __init__(self, **options): pass\n", True),
    ("class apply:\n    def __init__(*all): pass\n", False),
    ("class apply:\n    def __new__(cls, x): pass\n" + FITS, True),
    ("class apply:\n    def __new__(cls, x, y): pass\n" + NARROW, False),
    ("class A:\n    def __new__(cls, x, y): pass\nclass apply(A):\n" + NARROW, False),
    (f"class A:\n{FITS}class apply(A): pass\n", False),
    (f"class A:\n{FITS}class apply(A):\n{NARROW}", True),
    (f"class A:\n{NARROW}class B: pass\nclass apply(B, A): pass\n", True),
    (f"class A:\n{NARROW}class B(A): pass\nclass C(A):\n{FITS}class apply(B, C): pass\n", False),
    (f"class A:\n{FITS}class B:\n{NARROW}class apply(A, B): pass\n", False),
    ("from .base import Base\nclass apply(Base): pass\n", True),
    ("from . import base\nclass apply(base.Base): pass\n", True),
    ("import lib.base\nclass apply(lib.base.Base): pass\n", True),
    ("import lib.base as b\nclass apply(b.Base): pass\n", True),
    ("from .base import Base as apply\n", True),
    ("from abc import ABC\nclass apply(ABC):\n" + NARROW, True),
    ("import abc\nclass apply(metaclass=abc.ABCMeta):\n" + NARROW, True),
    ("import typing\nclass apply(typing.Generic[typing.AnyStr]):\n" + NARROW, True),
    ("class apply(Exception): pass\n", False),
    ("class M(type):\n    __call__ = max\nclass A(metaclass=M): pass\nclass apply(A):\n" + NARROW, False),
    (
        "def f(*all): pass\nclass A:\n    def __init_subclass__(c): setattr(c, '__init__', f)\n"
        "class apply(A): pass\n",
        False,
    ),
    ("from dataclasses import *\n@dataclass\nclass apply:\n    x: int\n    y: int\n", False),
    ("from dataclasses import *\nclass apply:\n    x: int\n    y: int\ndataclass(apply)\n", False),
    ("class apply: pass\napply.__init__ = lambda *all: None\n", False),
    ("class apply:\n    __init__ = lambda *all: None\n", False),
    (f"{CHECKING}if TYPE_CHECKING:\n    {GOOD}", True),
    (f"{CHECKING}if TYPE_CHECKING:\n    from .good import *\n", True),
    (f"{CHECKING}if TYPE_CHECKING:\n    {GOOD}else:\n    {BAD}", True),
    (f"{CHECKING}if TYPE_CHECKING:\n    {BAD}else:\n    {GOOD}", False),
    (f"{CHECKING}if not TYPE_CHECKING:\n    pass\nelse:\n    {GOOD}", True),
    (f"{CHECKING}if TYPE_CHECKING or max:\n    {GOOD}", False),
    (f"{CHECKING}if TYPE_CHECKING:\n    pass\nelif max:\n    {GOOD}else:\n    {BAD}", False),
    (f"{CHECKING}try:\n    if TYPE_CHECKING:\n        {GOOD}finally:\n    pass\n", True),
    (f"{CHECKING}{BAD}if TYPE_CHECKING:\n    {GOOD}", True),
    (f"{CHECKING}if TYPE_CHECKING:\n    {GOOD}else:\n    __getattr__ = {{'apply': max}}.get\n", False),
    (f"{CHECKING}class apply:\n    if TYPE_CHECKING:\n    {FITS}", True),
    (f"if __name__ == '__main__':\n    {GOOD}", True),
    (f"if __name__ != '__main__':\n    {GOOD}else:\n    {BAD}", False),
    (f"if __name__ != '__main__':\n    {BAD}else:\n    {GOOD}", True),
]
CALL_EACH = """
import importlib, sys
for index in range(int(sys.argv[1])):
    try:
        importlib.import_module(f"lib.p{index}").apply(1, 2)
    except Exception:
        print(index)
"""


def test_only_what_is_certain_is_an_error(project):
    for name, source in {"good": GOOD, "bad": BAD, "relay": "from .bad import apply as work\n"}.items():
        project.write(f"src/lib/{name}.py", source)
    project.write("src/lib/base.py", "class Base:\n" + NARROW)
    for index, (source, _) in enumerate(SOURCES):
        plugin(project, f"p{index}", source)
    expected = [index for index, (_, fails) in enumerate(SOURCES) if fails]
    said = subprocess.check_output(
        [sys.executable, "-c", CALL_EACH, str(len(SOURCES))], cwd=project.root / "src"
    )
    assert list(map(int, said.split())) == expected
    stems = [each["file"].rpartition("/")[2].partition(".")[0] for each in findings(project)]
    assert sorted(int(stem[1:]) for stem in stems) == expected


@pytest.mark.filterwarnings("ignore:coroutine")
def test_a_coroutine_or_a_generator_is_refused_exactly_if_a_registry_refuses_it(project, monkeypatch):
    sources = [
        "async def apply(): pass",
        "def apply(): yield 1",
        "async def apply(): yield 1",
        "apply = lambda: (yield)",
    ]
    results = [
        "object",
        "int",
        "bool",
        "None",
        "str",
        "list[int]",
        "list[object]",
        "tuple[int]",
        "dict[str, int]",
    ]
    cases = [
        *itertools.product(sources, results),
        ("def apply():\n    def inner(): yield\n    return 1", "int"),
    ]
    for index, (source, result) in enumerate(cases):
        plugin(project, f"p{index}", source, f"() -> {result}", module=f"deferred{index}")
    monkeypatch.syspath_prepend(project.root / "src")
    registry, refused = lazyplug.Registry([project.root / "p"]), set()
    for name in registry.names():
        try:
            registry.module(name).apply()
        except lazyplug.PluginError as error:
            assert error.code == "bad_result"
            refused.add(f"p/{name}.toml")
    assert refused and {each["file"] for each in findings(project)} == refused


def test_bases_that_repeat_or_form_a_cycle_end_the_search(project):
    ladder = "".join(f"class C{i + 1}(C{i}, C{i}): pass\n" for i in range(30))
    plugin(project, "a", f"class C0: pass\n{ladder}class apply(C30):\n{FITS}")
    plugin(project, "b", "from .echo import A\nclass apply(A): pass\n")
    project.write("src/lib/echo.py", "from .b import apply\nclass A(apply): pass\n")
    assert rules(project) == []


def test_the_plugins_of_a_discovered_folder_know_each_other(project):
    for root, name, source in [("src", "a", "import lib.b, lib.c\n"), ("src", "b", ""), ("site", "c", "")]:
        plugin(project, name, source + GOOD)
        manifest = project.root / f"p/{name}.toml"
        project.write(f"{root}/lib_plugins/{name}/{name}.toml", manifest.read_text())
    for named in ["src/lib_plugins/a", "./src/lib_plugins/a/", "src/lib_plugins/a/a.toml"]:
        assert project.rules(named, "--search-path", "src") == ["hidden-edge"]
    assert project.rules(".", "--search-path", "../..", cwd="src/lib_plugins/a") == ["hidden-edge"]
    command = ["src/lib_plugins/a", "--search-path", "src"]
    assert project.rules(*command, "--search-path", "site") == ["hidden-edge"] * 2
    assert project.rules(*command, "--plugin-path", "site/lib_plugins") == ["hidden-edge"] * 2
    project.write("src/lib_plugins/__init__.py", "")  # an ordinary package, whose folders are unrelated
    assert project.rules(*command) == []
    [empty] = project.findings(*command, "--plugin-path", "site")
    assert (empty["rule"], empty["severity"], empty["file"]) == ("no-manifest", "warning", "site")


def test_a_finding_names_both_places(project):
    plugin(project, "a", "\n" + BAD)
    plugin(project, "b", "def apply(y, x): pass\n")
    plugin(project, "c", "def apply(x, _unused): pass\n")
    wrong, swapped = findings(project)
    assert (wrong["rule"], wrong["file"], wrong["line"]) == ("manifest-mismatch", "p/a.toml", 6)
    assert wrong["message"] == "'lib.a.apply' has no positional parameter for 'y'"
    assert [(step["file"], step["line"]) for step in wrong["steps"]] == [("src/lib/a.py", 2)]
    assert (swapped["severity"], swapped["message"]) == (
        "warning",
        "'lib.b.apply' takes 'y' where the manifest has 'x'",
    )


def test_missing_modules(project):
    plugin(project, "gone")
    plugin(project, "standard", module="operator")
    plugin(project, "compiled")
    project.write("src/lib/compiled.abi3.so", "")
    plugin(project, "elsewhere", module="spread.part")
    project.write("src/spread/__init__.py", "__path__.append('/elsewhere')\n")
    plugin(project, "hooked", module="hooked")
    plugin(project, "made", module="hooked.made")
    project.write("src/hooked/__init__.py", "from . import hook\n")
    project.write("src/hooked/hook.py", "import sys\nsys.meta_path.append(Finder())\n")
    [missing] = findings(project)
    assert (missing["rule"], missing["file"], missing["line"]) == ("missing-library", "p/gone.toml", 4)
    assert project.findings("p") == []
    assert "is not a folder" in project.failure("p", "--search-path", "nowhere")
    project.write("plugcheck.toml", 'search-path = ["src"]\n')
    assert project.rules("p") == ["missing-library"]


def test_modules_that_export_each_other_end_the_search(project):
    plugin(project, "a", "from .echo import apply\n")
    project.write("src/lib/echo.py", "from .a import apply\n")
    assert rules(project) == []


@pytest.mark.parametrize(
    ("source", "allowed_by"),
    [
        ("import lib.b", ["requires"]),
        ("from . import b", ["requires"]),
        ("from .b.inner import thing", ["requires"]),
        ("from . import helper", ["requires"]),
        ("import importlib\nimportlib.import_module('lib.b')", ["requires"]),
        ("def later():\n    from .b import apply", ["requires", "uses"]),
        ("def later():\n    from . import helper", ["requires", "uses"]),
        ("from . import idle", ["requires", "uses", ""]),
        ("import lib.bb, lib", ["requires", "uses", ""]),
        ("import typing\nif typing.TYPE_CHECKING:\n    import lib.b", ["requires", "uses", ""]),
    ],
)
def test_an_import_of_another_plugin_must_be_declared(project, source, allowed_by):
    plugin(project, "b", more='[provides."lib.part/1"]')
    files = {
        "b/__init__": GOOD,
        "b/inner": "thing = 1",
        "bb": "",
        "helper": "import lib.b",
        "idle": "def unused():\n    import lib.b",
    }
    for name, text in files.items():
        project.write(f"src/lib/{name}.py", text)
    for table, name in itertools.product(["requires", "uses", ""], ["b", "lib.part/1"]):
        plugin(project, "a", f"{source}\n{GOOD}", more=table and f'[{table}]\n"{name}" = "*"')
        assert rules(project) == ([] if table in allowed_by else ["hidden-edge"]), table


def test_a_hidden_cycle_shows(project):
    plugin(project, "a", GOOD, more='[requires]\nb = "*"')
    plugin(project, "b", "from . import helper\n" + GOOD)
    project.write("src/lib/helper.py", "\nimport lib.a\n")
    assert project.findings("p") == []
    found = {each["rule"]: each for each in findings(project)}
    assert sorted(found) == ["cycle", "hidden-edge"] and found["cycle"]["cycle"] == ["a", "b"]
    steps = [(step["file"], step["line"]) for step in found["hidden-edge"]["steps"]]
    assert steps == [("src/lib/b.py", 1), ("src/lib/helper.py", 2)]
    assert project.rules("p/a.toml", "--search-path", "src") == ["cycle"]
    plugin(project, "b", GOOD + "def later():\n    import lib.a\n")
    assert sorted(rules(project)) == ["hidden-edge", "uses-cycle"]


def test_plugins_may_share_a_module_or_lie_inside_another(project):
    plugin(project, "whole", module="lib")
    plugin(project, "one", "from lib import util\nimport lib\n" + GOOD, module="lib.both")
    plugin(project, "two", module="lib.both")
    project.write("src/lib/__init__.py", GOOD)
    project.write("src/lib/util.py", "")
    assert rules(project) == []


def test_the_other_commands(project):
    plugin(project, "a", signature="(x: object, xs: list[object]) -> object", more='[requires]\nbase = "*"')
    project.plugin("base")
    project.plugin("needy", requires=["a"])
    project.plugin("modest", more='[requires]\na = {version = "*", optional = true}\n')
    project.write("only.map", "{ global: lazyplug_entry; local: *; };")
    for name in ("base", "needy", "modest"):
        project.library(name, "-Wl,--version-script=only.map")
    report = project.json("p", "--load")
    assert report["findings"] == []
    loads = {row["plugin"]: (row["status"], "Python" in row.get("reason", "")) for row in report["loads"]}
    assert loads == {
        "a": ("skipped", True),
        "needy": ("skipped", True),
        "base": ("ok", False),
        "modest": ("ok", False),
    }
    listed = project.json("list", "p")["plugins"][0]
    assert (listed["python"], listed["library"], listed["status"]) == ("lib.a", "", "ok")
    assert "lib.a (Python)" in project.run("list", "p").stdout
    [site] = project.json("why", "p", "--entry", "needy", "--target", "base")["sites"]
    assert site["chain"] == ["needy", "a", "base"]
    assert len(json.loads(project.run("graph", "p", "--format", "json").stdout)["edges"]) == 3
    assert project.run("stubs", "p", "--output", "out").returncode == 0
    assert "def apply(x: object, xs: _Sequence[object]) -> _Any" in (project.root / "out/a.pyi").read_text()

    assert project.run("index", "p").returncode == 0 and project.findings("p") == []
    project.write("lib/a.py", "def apply(x, xs): return x\n")
    code = (
        "import lazyplug; assert lazyplug.Registry('p', trust_index=True).module('a').apply(len, []) is len"
    )
    subprocess.run([sys.executable, "-c", code], cwd=project.root, check=True)


@pytest.mark.parametrize("option", ["", "STATIC"])
def test_cmake_has_nothing_to_build(project, source_dir, option):
    plugin(project, "a")
    call = f"lazyplug_add_plugin(a MANIFEST p/a.toml SOURCES a.c {option})"
    head = "cmake_minimum_required(VERSION 3.25)\nproject(a NONE)\n"
    project.write("CMakeLists.txt", f'{head}include("{source_dir}/core/cmake/AddPlugin.cmake")\n{call}\n')
    done = subprocess.run(["cmake", "-B", "build"], cwd=project.root, capture_output=True, text=True)
    assert done.returncode == 1
    assert "a.toml: this plugin is written in Python" in " ".join(done.stderr.split())

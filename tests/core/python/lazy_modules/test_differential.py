"""Runs the same generated programs on an eager package and on its lazified copy. CPython is the oracle.

For a long run, set DIFFERENTIAL_SEEDS to a number of packages; DIFFERENTIAL_PYTHON names another interpreter.
"""

import json
import os
import random
import shutil
import subprocess
import sys
import textwrap

import pytest
from core.python.marks import needs_fork

PROGRAMS = 25
LEAVES = ["p.a", "p.b", "p.same", "p.q.c", "p.q.r.d", "outside", "far.e"]
PACKAGES = ["p.q.r", "p.q", "p"]

# Each program runs in a child of its own, and prints what it sees. An object's number tells its identity.
DRIVER = """
import atexit, copy, doctest, inspect, json, os, pickle, sys, threading
from importlib import import_module, reload
from unittest import mock
seen = []
def see(action):
    try:
        value = action()
    except Exception as error:
        return print(type(error).__name__)
    if isinstance(value, (str, list, bool, tuple)):
        return print(value)
    seen.append(value)
    label = "mock" if isinstance(value, mock.Mock) else getattr(value, "__name__", None)
    print(label, [each is value for each in seen].index(True))
def run(code):
    exec(code, scope := {})
    return scope
def public(names):
    return sorted(n for n in names if n[0] != "_" and n not in ("lazyplug", "TYPE_CHECKING"))
def together(*actions):
    gate, results = threading.Barrier(len(actions)), {}
    def work(action):
        gate.wait()
        results[action] = action()
    threads = [threading.Thread(target=work, args=[action]) for action in actions]
    [thread.start() for thread in threads], [thread.join() for thread in threads]
    [see(lambda: results[action]) for action in actions]
def forked(action):
    if os.fork() == 0:
        try:
            action()
        except BaseException as error:
            print("ended by", type(error).__name__)
        os._exit(0)
    os.wait()
threading.excepthook = lambda failure: None
sys.setswitchinterval(1e-5)
for program in json.load(sys.stdin):
    forked(lambda: (exec(program, dict(globals())), atexit._run_exitfuncs()))
    print("=====")
"""


def leaf(rng, module):
    """Its source, and the names that it offers."""
    own = module.rpartition(".")[2]
    function = "same" if own == "same" else f"{own}_function"
    lines = ["BASE = 1", f"def {function}(x=1): pass"]
    if module.startswith("p.") and module != "p.a" and rng.random() < 0.5:
        lines += [f"from {rng.choice(LEAVES[: LEAVES.index(module)])} import BASE"]
    lines += [f"class {own}_class: pass", f"{own}_value = type('{own}', (), {{}})"]
    return "\n".join(lines), [function, f"{own}_class", f"{own}_value"]


def write_package(rng, root):
    """Returns the names that each module offers."""
    names, files = {}, {"far/__init__.py": ""}
    for module in LEAVES:
        files[module.replace(".", "/") + ".py"], names[module] = leaf(rng, module)
    for package in PACKAGES:
        lines, exported = [], []
        inside = [module for module in names if module.startswith(package + ".")]
        for module in rng.sample(inside, len(inside)) + (LEAVES[-2:] if package == "p" else []):
            written = module.removeprefix(package) if module in inside and rng.random() < 0.8 else module
            for name in rng.sample(names[module], rng.randint(1, 2) if names[module][1:] else 1):
                alias = name if name not in exported and rng.random() < 0.7 else f"n{len(files)}_{len(lines)}"
                lines.append(f"from {written} import {name} as {alias}")
                exported.append(alias)
        if package == "p":
            lines += ["from . import b as module", "from far import e"]
            exported += ["module", "e"]
        example = f'"""\n>>> {exported[0]} is None\nFalse\n"""\n'
        files[package.replace(".", "/") + "/__init__.py"] = example + "\n".join(lines) + "\n"
        names[package] = exported
    files["user.py"] = "import outside as heavy"
    for file, text in files.items():
        (root / file).parent.mkdir(parents=True, exist_ok=True)
        (root / file).write_text(text)
    return names


def steps(rng, names, count, patched=False):
    def export(package=None):
        package = package or rng.choice(["p", *PACKAGES])
        return f"import_module({package!r}).{rng.choice(names[package])}"

    lines = []
    for _ in range(count):
        module, top = rng.choice(list(names)), rng.choice(names["p"])
        name, target = rng.choice(names[module]), f"import_module({module!r})"
        leaf = f"import_module({rng.choice([each for each in LEAVES if each != 'p.same'])!r})"
        choices = [
            *[f"see(lambda: {export()})"] * 4,
            f"see(lambda: run('from p import {top} as it')['it'])",
            f"see(lambda: {target}.{name})",
            f"see(lambda: user.heavy.{rng.choice(names['outside'])})",
            "see(lambda: public(dir(p)))",
            "see(lambda: public(run('from p import *')))",
            f"see(lambda: hasattr(p, {rng.choice([top, 'absent', '__wrapped__'])!r}))",
            f"see(lambda: inspect.getmodule({export()}))",
            f"see(lambda: str(inspect.signature({export()})))",
            "see(lambda: [name for name in public(dict(inspect.getmembers(p, inspect.isclass)))])",
            f"see(lambda: pickle.loads(pickle.dumps(p.{top})) if callable(p.{top}) else False)",
            "see(lambda: tuple(doctest.testmod(user)))",
            f"see(lambda: tuple(doctest.testmod(import_module({rng.choice(PACKAGES[:2])!r}))))",
            f"together(lambda: {export('p')}, lambda: {export('p')}, lambda: {export('p')})",
            f"forked(lambda: see(lambda: {export()}))",
            f"atexit.register(see, lambda: {export()})",
        ]
        if not patched:
            replacement = rng.choice(["", ", lambda: 0", ", create=True"])
            inside = textwrap.indent("\n".join(steps(rng, names, 3, True)), "    ")
            choices += [
                *[f"with mock.patch.object({target}, {name!r}{replacement}):\n{inside}"] * 5,
                f"{target}.{name} = type('assigned', (), {{}})",
                f"see(lambda: delattr(p, {top!r}) or True)" if top != "same" else "pass",
                f"reload({leaf})",
                f"reload(import_module({rng.choice(PACKAGES)!r}))",
                "see(lambda: reload(user.heavy).__name__)",
                f"import_module(sys.modules.pop({leaf}.__name__).__name__)",
            ]
        lines.append(rng.choice(choices))
    return lines


def outputs(root, programs):
    command = [
        os.environ.get("DIFFERENTIAL_PYTHON", sys.executable),
        "-S",
        "-u",
        "-W",
        "ignore",
        "-c",
        DRIVER,
    ]
    result = subprocess.run(
        command, cwd=root, input=json.dumps(programs), capture_output=True, text=True, timeout=300
    )
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout.split("=====\n")[:-1]


@pytest.mark.parametrize("seed", range(int(os.environ.get("DIFFERENTIAL_SEEDS", "3"))))
@needs_fork
def test_programs_cannot_tell_a_lazy_package_from_an_eager_one(plugcheck, tmp_path, seed):
    rng = random.Random(seed)
    eager, lazy = tmp_path / "eager", tmp_path / "lazy"
    names = write_package(rng, eager)
    shutil.copytree(eager, lazy)
    chosen = ["p", *(package for package in PACKAGES[:2] if rng.random() < 0.6)]
    files = [package.replace(".", "/") + "/__init__.py" for package in chosen]
    result = plugcheck("lazify", *files, "--write", cwd=lazy)
    assert result.returncode == 0, result.stdout + result.stderr
    (lazy / "user.py").write_text("import lazyplug\nheavy = lazyplug.lazy_import('outside')")

    programs = []
    for _ in range(PROGRAMS):
        start = rng.sample(["import p", "import user", f"import_module({rng.choice(LEAVES)!r})"], 3)
        programs.append("\n".join(start + steps(rng, names, rng.randint(2, 10))))
    probe = "import p; print('p.a' in sys.modules)"
    *expected, eager_probe = outputs(eager, [*programs, probe])
    *found, lazy_probe = outputs(lazy, [*programs, probe])
    assert (eager_probe, lazy_probe) == ("True\n", "False\n")
    assert sum("ended by" in output for output in expected) < PROGRAMS / 4
    for program, right, got in zip(programs, expected, found, strict=True):
        assert got == right, program

"""Plugins that pip installs with each build tool, into a virtual environment. It needs a package index."""

import os
import re
import shutil
import subprocess
import sys

import pytest

SETUPTOOLS = "setuptools.build_meta", '[tool.setuptools.package-data]\n"*" = ["*.toml"]\n'
# By plugin: the folder of its sources, its build backend and that one's settings.
PROJECTS = {
    "flat": (".", SETUPTOOLS[0], SETUPTOOLS[1] + '[tool.setuptools.packages.find]\ninclude = ["mylib_*"]'),
    "listed": (".", SETUPTOOLS[0], SETUPTOOLS[1] + '[tool.setuptools]\npackages = ["mylib_plugins.listed"]'),
    "in_src": ("src", *SETUPTOOLS),
    "hatch": (".", "hatchling.build", '[tool.hatch.build.targets.wheel]\npackages = ["mylib_plugins"]'),
    "flit": (".", "flit_core.buildapi", '[tool.flit.module]\nname = "mylib_plugins.flit"'),
    "scikit": (
        "src",
        "scikit_build_core.build",
        '[tool.scikit-build]\nwheel.cmake = false\nwheel.packages = ["src/mylib_plugins"]',
    ),
}
CALL_ALL = """
import sys, lazyplug
registry = lazyplug.Registry([], discover="mylib_plugins")
assert registry.problems() == [], registry.problems()
assert not [name for name in sys.modules if name.startswith(("mylib_plugins", "importlib.metadata"))]
for name in registry.names():
    assert registry.module(name).clamp(1.5) == 1
    print(name)
"""


class Environment:
    def __init__(self, folder, build_dir):
        self.folder = folder
        self.variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        subprocess.run([sys.executable, "-m", "venv", folder / "venv"], env=self.variables, check=True)
        self.pip(
            "install", "-U", "setuptools", "hatchling", "editables", "flit_core", "scikit-build-core", "numpy"
        )
        [site] = folder.glob("venv/lib/python*/site-packages")
        (site / "lazyplug").symlink_to(build_dir / "python/lazyplug")
        self.variables["lazyplug_DIR"] = self.python(
            "-c", "import lazyplug; print(lazyplug.cmake_dir())"
        ).strip()

    def python(self, *args):
        command = [self.folder / "venv/bin/python", *args]
        done = subprocess.run(command, cwd=self.folder, env=self.variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def pip(self, *args):
        self.python("-m", "pip", *args)

    def install(self, projects, editable):
        arguments = [word for project in projects for word in [*["-e"] * editable, project]]
        self.pip("install", "--no-build-isolation", "--no-deps", *arguments)


@pytest.fixture(scope="module")
def environment(tmp_path_factory, build_dir):
    return Environment(tmp_path_factory.mktemp("pip"), build_dir)


@pytest.mark.parametrize("editable", [False, True])
def test_what_each_tool_installs_is_found_until_it_is_uninstalled(environment, plugcheck, tmp_path, editable):
    def new(name, language):
        done = plugcheck("new", name, "--language", language, "--discover", "mylib_plugins", cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        return tmp_path / name

    projects = [new("as_written", "python"), new("native", "c++")]
    for name, (sources, backend, settings) in PROJECTS.items():
        projects.append(project := new(name, "python"))
        (project / sources).mkdir(exist_ok=True)
        (project / "mylib_plugins").rename(project / sources / "mylib_plugins")
        (project / "pyproject.toml").write_text(
            f'[build-system]\nrequires = []\nbuild-backend = "{backend}"\n'
            f'[project]\nname = "{name}"\nversion = "1"\ndescription = ""\n{settings}\n'
        )
    names = sorted(project.name for project in projects)
    environment.install(projects, editable)
    try:
        assert environment.python("-c", CALL_ALL).split() == names
        for name in PROJECTS if editable else ():
            environment.pip("uninstall", "-y", name)
            names.remove(name)
            assert environment.python("-c", CALL_ALL).split() == names
    finally:
        environment.pip("uninstall", "-y", *names)
    assert environment.python("-c", CALL_ALL) == ""


def test_a_running_host_sees_pip_at_work(environment, plugcheck, tmp_path):
    plugcheck("new", "late", "--language", "python", "--discover", "mylib_plugins", cwd=tmp_path)
    code = """if True:
        import subprocess, sys, lazyplug
        pip = lambda *args: subprocess.run([sys.executable, "-m", "pip", *args], check=True)
        install = "install", "--no-build-isolation", "--no-deps", sys.argv[1]
        registry = lazyplug.Registry([], discover="mylib_plugins")
        pip(*install)
        assert registry.rescan().added == ["late"]
        pip("uninstall", "-y", "late")
        assert registry.rescan().removed == ["late"]
        pip(*install)
        assert registry.rescan().added == ["late"] and registry.module("late").clamp(2) == 1
        pip("uninstall", "-y", "late")
    """
    environment.python("-c", code, tmp_path / "late")


@pytest.mark.parametrize("editable", [False, True])
def test_the_example_installs(environment, source_dir, tmp_path, editable):
    environment.install([shutil.copytree(source_dir / "examples/fourier", tmp_path / "fourier")], editable)
    guide = (source_dir / "docs/plugins-in-python.md").read_text()
    (tmp_path / "session.txt").write_text(re.search(r"```pycon\n(.*?)```", guide, re.S)[1])
    environment.python("-m", "doctest", tmp_path / "session.txt")
    environment.pip("uninstall", "-y", "fourier")

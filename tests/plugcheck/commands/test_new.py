import os
import re
import subprocess
import sys

import lazyplug
import pytest


@pytest.mark.parametrize(("name", "language"), [("limits", "c++"), ("test", "c")])
def test_a_new_plugin_builds_passes_and_runs(project, name, language):
    assert project.run("new", name, "--language", language).returncode == 0
    assert project.findings(name) == []
    activated = {**os.environ, "PATH": os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]}
    for arguments in [["-S", ".", "-B", "build"], ["--build", "build"]]:
        subprocess.run(["cmake", *arguments], cwd=project.root / name, env=activated, check=True)
    report = project.json(f"{name}/build/plugins", "--load")
    assert (report["findings"], report["loads"][0]["status"]) == ([], "ok")
    clamp = lazyplug.Registry([project.root / name / "build/plugins"]).module(name).clamp
    assert (clamp(1.5), clamp(-3, low=-2), clamp(0.25)) == (1.0, -2.0, 0.25)
    with pytest.raises(ValueError, match="low is above high"):
        clamp(0, 2, 1)


def test_a_new_wheel_adds_its_plugin_to_lazyplug_plugins(project):
    project.run("new", "my_limits", "--wheel", "--language", "c", "--directory", "source")
    assert project.findings("source") == []
    install = ["install", "--no-build-isolation", "--no-deps", "--no-index", "--target", "site", "./source"]
    option = f"--config-settings=cmake.define.lazyplug_DIR={lazyplug.cmake_dir()}"
    subprocess.run([sys.executable, "-m", "pip", *install, option], cwd=project.root, check=True)
    assert project.findings("site/lazyplug_plugins/my_limits", "--load") == []
    code = "from lazyplug.plugins.my_limits import clamp; assert clamp(1.5) == 1"
    path = os.environ["PYTHONPATH"] + os.pathsep + str(project.root / "site")
    subprocess.run([sys.executable, "-c", code], env={**os.environ, "PYTHONPATH": path}, check=True)


@pytest.mark.parametrize("options", [[], ["--discover", "mylib_plugins"]])
def test_a_new_plugin_in_python_does_what_its_readme_says(project, build_dir, options):
    assert project.run("new", "limits", "--language", "python", *options).returncode == 0
    commands = re.findall(r"^(?:plugcheck|python) .*", (project.root / "limits/README.md").read_text(), re.M)
    path = os.pathsep.join([str(build_dir / "bin"), os.path.dirname(sys.executable), os.environ["PATH"]])
    said = [
        subprocess.check_output(
            command, shell=True, cwd=project.root / "limits", env={**os.environ, "PATH": path}
        )
        for command in commands
    ]
    assert said == [b"Checked 1 manifest and 1 module: no problems.\n", b"1.0\n"]


@pytest.mark.parametrize("folder", ["../up", "my-plugins", "a.b", "1st", 'a"b'])
def test_a_bad_folder_to_discover_writes_nothing(project, folder):
    assert "cannot name a folder of plugins" in project.failure("new", "a", "--discover", folder)
    assert list(project.root.iterdir()) == []


@pytest.mark.parametrize("name", ["My-Plugin", "class", "../up", "plugcheck"])
def test_a_bad_name_writes_nothing(project, name):
    assert "cannot name a plugin" in project.failure("new", name)
    assert list(project.root.iterdir()) == []


def test_nothing_is_overwritten(project):
    readme = project.write("a/README.md", "mine")
    assert "a/README.md exists already" in project.failure("new", "a")
    assert (list(readme.parent.iterdir()), readme.read_text()) == ([readme], "mine")


def test_using_a_bundled_plugin_gets_the_option_that_finds_it(project):
    project.plugin("a", uses=["kernel"])
    [finding] = project.findings()
    assert project.findings("p", *finding["help"].split("; add ")[1].split(" ", 1)) == []

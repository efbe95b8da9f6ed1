import json
import os
import re
import shutil
import subprocess
import sys

import lazyplug
import numpy as np
import pytest


def run(*command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=600, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_out_of_tree_wheels_add_plugins_to_a_library(source_dir, tmp_path, need):
    need("cmake")
    example = shutil.copytree(source_dir / "examples/wheel", tmp_path / "example")
    site = tmp_path / "site"
    run(
        *(sys.executable, "-m", "pip", "install", "--no-index", "--no-deps", "--no-build-isolation"),
        *("--target", site, "--config-settings", f"cmake.define.lazyplug_DIR={lazyplug.cmake_dir()}"),
        *(example / "mylib", example / "mylib_extras"),
    )
    code = re.search(r"```python\n(.*?)```", (example / "README.md").read_text(), re.S)[1]
    code += """
x, weight = np.random.default_rng(0).standard_normal((2, 7, 33), np.float32)
expected = x.T / np.sqrt((x.T**2).mean(1, keepdims=True) + 1e-6) * weight[:, 0]
np.testing.assert_allclose(rms_norm(x.T, weight[:, 0]), expected, rtol=1e-5)
"""
    path = os.pathsep.join([str(site), os.environ["PYTHONPATH"]])
    output = run(sys.executable, "-c", code, env=os.environ | {"PYTHONPATH": path}, cwd=tmp_path)
    assert output.splitlines()[-1] == "0.25"
    assert (site / "mylib/ops/fused.pyi").exists()


@pytest.fixture
def trajectory_plugins(build_dir):
    return build_dir / "examples/trajectory/plugins"


def test_the_trajectory_agrees_with_numpy(source_dir, trajectory_plugins):
    command = [sys.executable, source_dir / "examples/trajectory/trajectory.py", trajectory_plugins]
    report = json.loads(run(*command, "--batch=50", "--dimension=37", "--threads=3", "--json"))
    assert report["difference"] < 1e-12
    assert "random numbers" in run(*command, "--steps=2")


def test_a_trajectory_step_refuses_arrays_that_do_not_fit(trajectory_plugins):
    step = lazyplug.Registry([trajectory_plugins]).module("trajectory").step
    errors, h = np.ones((3, 3)), np.ones(3)
    for noise, message in ((np.ones((2, 3)), "shape"), (np.ones((3, 3)).T, "contiguous"), (errors, "share")):
        with pytest.raises(ValueError, match=message):
            step(errors, noise, h, 0.1)
    assert (errors == 1).all()

"""The example of a library with backends, and the two pages about plugins in Python."""

import os
import re
import shlex
import subprocess
import sys

import pytest


@pytest.fixture
def python(source_dir, build_dir, tmp_path):
    folders = [os.environ["PYTHONPATH"], source_dir / "examples/fourier/src", build_dir / "examples/fourier"]
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(map(str, folders)),
        "PYTHONDONTWRITEBYTECODE": "1",
    }
    return lambda *args: subprocess.run([sys.executable, *args], env=environment, cwd=tmp_path, check=True)


def blocks(page, kind):
    return re.findall(rf"```{kind}\n(.*?)```", page.read_text(), re.S)


def test_both_backends_agree_with_the_definition(python):
    code = """if True:
        import cmath, random, fourier
        backends = fourier.registry.providers("fourier.backend/1")
        assert len(backends) == 2 and fourier.registry.problems() == []
        for n in (1, 2, 7, 64):
            x = [random.uniform(-1, 1) for _ in range(n)]
            waves = [sum(x[t] * cmath.exp(-2j * cmath.pi * k * t / n) for t in range(n)) for k in range(n)]
            for spectrum in [fourier.spectrum, *(backend.spectrum for backend in backends[n == 7 :])]:
                pairs = zip(spectrum(x), waves[: n // 2 + 1], strict=True)
                assert all(abs(ours - abs(wave)) < 1e-9 for ours, wave in pairs)
    """
    python("-c", code)


def test_the_guide_is_true(python, plugcheck, source_dir, tmp_path):
    page = source_dir / "docs/plugins-in-python.md"
    (tmp_path / "session.txt").write_text("\n".join(blocks(page, "pycon")))
    python("-m", "doctest", "session.txt")
    [session] = blocks(page, "console")
    command, shown = session.split("\n", 1)
    assert plugcheck(*shlex.split(command)[2:], cwd=source_dir).stdout == shown
    quoted = re.findall(r"(?:<!-- (\S+) -->\n)?```(?:python|toml)\n(.*?)```", page.read_text(), re.S)
    assert quoted and all(code in (source_dir / file).read_text() for file, code in quoted)


def test_a_host_serves_manifests_and_entry_points(python, source_dir, tmp_path):
    page = source_dir / "docs/moving-from-entry-points.md"
    files = {
        "mylib_plugins/fast/fast.toml": "".join(blocks(page, "toml")),
        "mylib_fast/core.py": "class apply:\n    def __init__(self, image): self.image = image\n"
        + "Sharpener = dict\n"
        + blocks(page, "python")[0],
        "old-1.dist-info/METADATA": "Name: old\nVersion: 1\n",
        "old-1.dist-info/entry_points.txt": "[mylib.backends]\nold = builtins:abs\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    checks = """
import sys
assert backend("fast")(sys).image is sys and "importlib.metadata" not in sys.modules
assert registry.module("fast").make() == {} and registry.module("fast").make({"a": 1}) == {"a": 1}
assert backend("old")(-1) == 1
"""
    python("-c", blocks(page, "python")[1] + checks)

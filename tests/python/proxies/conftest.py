import os
import shutil
import subprocess
import sys
import textwrap

import lazyplug
import pytest

PRELUDE = """
import os, sys, lazyplug
PLUGINS = os.environ["TEST_PLUGINS"]
def mapped():
    "The plugin libraries in this process, by the kernel's account."
    with open("/proc/self/maps") as maps:
        files = {line.split(None, 5)[-1].strip() for line in maps}
    return sorted({os.path.basename(f).split(".")[0][3:] for f in files if "/plugins/lib" in f})
def raised(kind, code):
    try:
        exec(code, globals())
    except kind as error:
        return error
    raise AssertionError(f"{code} did not raise")
"""


@pytest.fixture(scope="session")
def plugins(build_dir):
    """The folder of the plugins `probe` and `tiny`."""
    return build_dir / "tests" / "python" / "plugins"


@pytest.fixture
def copied_plugins(plugins, tmp_path):
    return shutil.copytree(plugins, tmp_path / "plugins")


@pytest.fixture
def registry(plugins):
    with lazyplug.Registry([plugins]) as opened:
        yield opened


@pytest.fixture
def probe(registry):
    return registry.module("probe")


@pytest.fixture
def script(tmp_path, plugins):
    """Writes `files`, runs `code` as a script beside them, and requires that it succeeds."""

    def run(code, files=None, **environment):
        for name, text in {**(files or {}), "main.py": PRELUDE + textwrap.dedent(code)}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(textwrap.dedent(text))
        result = subprocess.run(
            [sys.executable, "main.py"],
            cwd=tmp_path,
            env={**os.environ, "TEST_PLUGINS": str(plugins), "OPENBLAS_NUM_THREADS": "1", **environment},
            capture_output=True,
            text=True,
            timeout=180,
        )
        assert result.returncode == 0, result.stderr
        return result

    return run

import shutil
import textwrap

import lazyplug
import pytest

PRELUDE = """
import os
PLUGINS = os.environ["TEST_PLUGINS"]
sys.path.append(os.environ["TEST_HELPERS"])
from system import mapped, resident_bytes
sys.path.pop()
"""


@pytest.fixture(scope="session")
def plugins(build_dir):
    """The folder of the plugins `probe` and `tiny`."""
    return build_dir / "tests/core/python/plugins"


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
def script(fresh_python, plugins, source_dir):
    """`fresh_python` with `PLUGINS`, `mapped` and `resident_bytes`."""

    def run(code, files=None, **environment):
        defaults = {"TEST_PLUGINS": str(plugins), "OPENBLAS_NUM_THREADS": "1"}
        defaults["TEST_HELPERS"] = str(source_dir / "tests/core/python")
        return fresh_python(files or {}, PRELUDE + textwrap.dedent(code), **defaults | environment)

    return run


@pytest.fixture(scope="session")
def fixtures(build_dir):
    """The folder of the plugins that the C++ tests use too."""
    return build_dir / "tests/fixtures/staged"


@pytest.fixture
def rich(fixtures):
    with lazyplug.Registry([fixtures]) as opened:
        yield opened.module("rich")

import os
import subprocess
import sys
import textwrap

import pytest

PRELUDE = """
import sys, lazyplug
def raised(kind, code):
    try:
        exec(code, globals())
    except kind as error:
        return error
    raise AssertionError(f"{code} did not raise")
"""


@pytest.fixture
def fresh_python(tmp_path):
    """Writes `files`, runs `code` as a script beside them, and requires that it succeeds."""

    def run(files, code, *flags, **environment):
        for name, text in {**files, "main.py": PRELUDE + textwrap.dedent(code)}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(textwrap.dedent(text), encoding="utf-8")
        result = subprocess.run(
            [sys.executable, *flags, "main.py"],
            cwd=tmp_path,
            env=os.environ | environment,
            capture_output=True,
            text=True,
            timeout=180,
        )
        assert result.returncode == 0, result.stderr
        return result

    return run

import os
import subprocess
import sys
import textwrap

import pytest


@pytest.fixture
def run(tmp_path):
    """Writes `files`, runs `code` beside them in a fresh interpreter, and requires that it succeeds."""

    def run(files, code, *flags, **environment):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(textwrap.dedent(text))
        prelude = """
            import sys, lazyplug
            def raised(kind, code):
                try:
                    exec(code, globals())
                except kind as error:
                    return error
                raise AssertionError(f"{code} did not raise")
        """
        result = subprocess.run(
            [sys.executable, "-S", "-B", *flags, "-c", textwrap.dedent(prelude) + textwrap.dedent(code)],
            cwd=tmp_path,
            env=os.environ | environment,
            capture_output=True,
            text=True,
            timeout=60,
        )
        assert result.returncode == 0, result.stderr
        return result

    return run

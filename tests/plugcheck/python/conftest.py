import json
import textwrap

import pytest
from plugcheck.python.import_oracle import import_first


class Tree:
    """A scratch folder of Python files, as plugcheck and as CPython see it."""

    def __init__(self, root, plugcheck, source_dir):
        self.root = root
        self._plugcheck = plugcheck
        self._lazyplug = source_dir / "core" / "python"

    def write(self, files):
        for name, content in files.items():
            file = self.root / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).encode())

    def package(self, init="", **modules):
        """Package `p`. A double underscore in a module's name is a slash, and `init` its __init__."""
        paths = {
            "p/" + name.replace("__", "/").replace("/init", "/__init__"): code
            for name, code in modules.items()
        }
        self.write({"p/__init__.py": init} | {f"{path}.py": code for path, code in paths.items()})

    def run(self, *args):
        return self._plugcheck(*args, cwd=self.root)

    def json(self, *args):
        done = self.run(*args, "--format", "json")
        assert done.returncode in (0, 1), done.stderr
        report = json.loads(done.stdout)
        assert done.returncode == any(
            finding["severity"] == "error" for finding in report.get("findings", ())
        )
        return report

    def imports(self, *options, path="p"):
        return self.json("imports", path, *options)

    def sites(self, entry, target, *options):
        report = self.json("why", "p", "--entry", entry, "--target", target, *options)
        return [(site["file"], site["line"]) for site in report["sites"]]

    def in_cpython(self, entries):
        errors = import_first(entries, [self.root, self._lazyplug])
        return {entry: "ok" if error is None else "raises" for entry, error in errors.items()}


@pytest.fixture
def tree(tmp_path, plugcheck, source_dir):
    return Tree(tmp_path, plugcheck, source_dir)

import os
import re
import subprocess
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def dlopen(tmp_path_factory):
    """What glibc says to each list of libraries, in a host that links only the C library."""
    program = tmp_path_factory.mktemp("oracle") / "dlopen"
    subprocess.run(["cc", Path(__file__).with_name("dlopen_oracle.c"), "-o", program, "-ldl"], check=True)

    def ask(lists, cwd, prefix=(), **variables):
        lines = "".join("\t".join(str(cwd / path) for path in paths) + "\n" for paths in lists)
        options = {"cwd": cwd, "env": {**os.environ, **variables}, "text": True, "check": True}
        return subprocess.run(
            [*prefix, program], input=lines, capture_output=True, **options
        ).stdout.splitlines()

    return ask


class Programs:
    """Builds small libraries in lib/ and a program that links them, and runs it beside its quicker twin."""

    HEADERS = "dlfcn.h errno.h locale.h signal.h stdio.h stdlib.h string.h sys/wait.h unistd.h"

    def __init__(self, project):
        self.project = project
        self.root = project.root
        self.original = self.root / "app"
        self.twin = self.root / "out é/app"
        (self.root / "lib").mkdir()

    def _compile(self, source, links, flags, output):
        is_cxx = "std::" in source
        headers = self.HEADERS + " iostream stdexcept string vector" * is_cxx
        includes = "".join(f"#include <{name}>\n" for name in headers.split())
        command = (
            ["c++", "-xc++"]
            if is_cxx
            else ["cc", "-xc", "-std=gnu11", "-Wno-implicit-function-declaration", "-D_GNU_SOURCE"]
        )
        command += [
            "-",
            "-w",
            "-o",
            output,
            "-Llib",
            "-Wl,--no-as-needed",
            *(f"-l{name}" for name in links.split()),
        ]
        subprocess.run([*command, *flags], input=(includes + source).encode(), cwd=self.root, check=True)

    def library(self, name, source, links="", flags=()):
        own = ["-shared", "-fPIC", f"-Wl,-soname,lib{name}.so,-rpath,$ORIGIN"]
        self._compile(source, links, [*own, *flags], "new.so")
        (self.root / "new.so").rename(self.root / f"lib/lib{name}.so")

    def program(self, body, links, before="", flags=()):
        """It runs `body` unless it is given --quick."""
        quick = 'if (argc > 1 && strcmp(argv[1], "--quick") == 0) return puts("quick") < 0;'
        source = f"{before}\nint main(int argc, char** argv) {{ {quick} {body} }}"
        self._compile(source, links, ["-Wl,-rpath,$ORIGIN/lib", *flags], "app")

    def speed_up(self, *uses, **variables):
        options = [word for use in uses or ["--quick"] for word in ("--use", use)]
        report = self.project.json("speedup", "app", *options, "--output", self.twin.parent, **variables)
        report["eager"] = dict(each["message"].split(" stays eager: ") for each in report["findings"])
        return report

    def run(self, program, *arguments, **options):
        done = subprocess.run([program, *arguments], capture_output=True, text=True, timeout=60, **options)
        return done.returncode, done.stdout, done.stderr

    def same(self, *arguments, **options):
        """The output of both, which must behave alike."""
        expected = self.run(self.original, *arguments, **options)
        assert self.run(self.twin, *arguments, **options) == expected
        return expected[1]

    def loaded(self, *arguments):
        """Which of the libraries in lib/ the twin starts, by glibc's account."""
        trace = self.run(self.twin, *arguments, env={**os.environ, "LD_DEBUG": "files"})[2]
        return set(re.findall(rf"calling init: {re.escape(str(self.root))}/lib/lib(\w+)\.so", trace))


@pytest.fixture
def programs(project):
    return Programs(project)

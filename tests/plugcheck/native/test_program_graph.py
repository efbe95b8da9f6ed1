"""`graph` and `why` on ELF files. glibc's own trace is the oracle."""

import os
import re
import shutil
import subprocess
import sys

import pytest


@pytest.fixture
def tree(programs):
    programs.library("leaf", "int Leaf() { return 1; } int table[2];")
    programs.library("idle", "int Idle() { return 1; }")
    programs.library("ring", "int Top(); int Ring() { return Top(); }")
    source = "extern int table[]; int Leaf(), Ring(); int Top() { return Leaf() + Ring() + table[0]; }"
    programs.library("top", source, "leaf ring")
    programs.library("ring", "int Top(), Leaf(); int Ring() { return Top() + Leaf(); }", "top")
    programs.program("return Top();", "top idle", "int Top();", ["-no-pie"])
    return programs.project


def test_links_symbols_and_cycles(tree):
    graph = tree.json("graph", "app")
    edges = {(edge["from"], edge["to"]): edge for edge in graph["edges"]}
    nodes = {node["name"]: node for node in graph["nodes"]}
    assert edges["libtop.so", "libleaf.so"]["symbols"] == ["Leaf", "table"]
    assert (edges["app", "libidle.so"]["symbols"], edges["app", "libidle.so"]["detail"]) == ([], "unused")
    assert nodes["libtop.so"]["brings"] == ["libleaf.so", "libring.so"]
    assert nodes["libleaf.so"]["unlinked_users"] == ["libring.so"]
    assert graph["tangles"] == [{"kind": "eager", "nodes": ["libring.so", "libtop.so"]}]

    text = tree.run("graph", "app").stdout
    assert "needs libtop.so (brings 2 more) [Top]" in text and "needs libidle.so [unused]" in text
    assert '"app" -> "libidle.so" [label="unused"]' in tree.run("graph", "app", "--format", "dot").stdout
    assert '-->|"unused"|' in tree.run("graph", "app", "--format", "mermaid").stdout
    assert '["Symbols",["Leaf","table"]]' in tree.run("graph", "app", "--format", "html").stdout


def test_why_needs_no_entry(tree):
    (site,) = tree.json("why", "app", "--target", "libleaf")["sites"]
    assert site["chain"] == ["app", "libtop.so", "libleaf.so"]
    assert site["steps"][1]["message"] == "libtop.so needs libleaf.so for Leaf and table"
    (site,) = tree.json("why", "lib/libring.so", "--target", "libleaf")["sites"]
    assert site["chain"] == ["libring.so", "libtop.so", "libleaf.so"]


def test_names_are_searched_for_and_suggested(tree):
    assert tree.json("graph", "env") == tree.json("graph", shutil.which("env"))
    assert tree.json("why", "env", "--target", "libc")["sites"][0]["chain"] == ["env", "libc.so.6"]
    assert "did you mean 'libleaf.so'?" in tree.failure("why", "app", "--target", "leaf")


def test_missing_and_damaged_files(tree):
    (tree.root / "lib/libleaf.so").unlink()
    os.truncate(tree.root / "lib/libidle.so", 1000)
    text = tree.run("graph", "app").stdout
    assert "libleaf.so (missing)" in text and "libidle.so (is cut short" in text
    os.truncate(tree.root / "app", 2000)
    assert "app has damage in its ELF" in tree.failure("graph", "app")
    tree.write("script", "#!/bin/sh\n")
    assert "script is a script" in tree.failure("graph", "script")


@pytest.mark.parametrize("name", ["plugcheck", "python"])
def test_real_programs_load_and_bind_as_glibc_says(project, build_dir, name):
    program = build_dir / "bin/plugcheck" if name == "plugcheck" else os.path.realpath(sys.executable)
    variables = {"LD_TRACE_LOADED_OBJECTS": "1", "LD_BIND_NOW": "1", "LD_WARN": "1", "LD_DEBUG": "bindings"}
    done = subprocess.run([program], env={**os.environ, **variables}, capture_output=True, text=True)
    graph = project.json("graph", program)
    files = {node["name"]: os.path.realpath(node["file"]) for node in graph["nodes"]}
    listed = {os.path.realpath(path) for path in re.findall(r"(/\S+) \(0x", done.stdout)}
    assert set(files.values()) == listed | {str(program)}

    found = re.findall(r"binding file (\S+) \[0\] to (\S+) \[0\]: \w+ symbol `(\S+)'", done.stderr)
    real = {path: os.path.realpath(path) for row in found for path in row[:2]}
    bound = {(real[user], real[provider], symbol) for user, provider, symbol in found}
    edges = graph["edges"]
    shown = {(files[edge["from"]], files[edge["to"]], symbol) for edge in edges for symbol in edge["symbols"]}
    assert len(shown) > 20
    # A program at a fixed address lends others its own way to a function whose address it takes.
    assert all((user, str(program), symbol) in bound for user, _, symbol in shown - bound)

"""What PyInstaller must freeze beside the modules that it finds by itself. An entry point leads here."""

import ast
import contextlib
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .._discovery import _installed
from .._modules import absolute_name
from .._prefix import plugcheck_program, plugin_dir, worker

_LIST_FOLDERS = """
import json, sys
sys.path[:] = sys.argv[2:]
from lazyplug import _discovery, _mount
print("\\n" + json.dumps(_discovery.directories(_mount._find_mount(sys.argv[1])._options)))
"""


def hook_dirs() -> list[str]:
    return list(__path__)


def _calls(file: str) -> Iterator[tuple[str, ast.Call]]:
    """Each call, under the name that `from lazyplug import` took."""
    nodes = list(ast.walk(ast.parse(Path(file).read_bytes())))
    aliases = {node.asname: node.name for node in nodes if isinstance(node, ast.alias)}
    for node in nodes:
        if isinstance(node, ast.Call):
            name = getattr(node.func, "attr", None) or getattr(node.func, "id", "")
            yield aliases.get(name, name), node


def _literal(node: ast.expr | None) -> str:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def _targets(function: str, arguments: list[ast.expr], package: str) -> Iterator[tuple[str, str]]:
    """The module and the attribute, if any, of each import that a call puts off."""
    rows: list[ast.expr] = []
    if function == "lazy_import":
        rows = arguments[:1]
        package = _literal(arguments[-1]) if arguments[1:] and _literal(arguments[-1]) else package
    elif function == "attach":
        rows = [row for table in arguments if isinstance(table, ast.Dict) for row in table.values]
    for row in rows:
        written, _, attribute = _literal(row).partition(":")
        try:
            yield absolute_name(written, package), attribute
        except ValueError:  # computed, or some other function of that name
            continue


def _mounted_folders(module: str, roots: list[str]) -> list[tuple[str, str]]:
    """Only running a mount tells its folders. Those under one of the roots keep their place."""
    environment = {name: value for name, value in os.environ.items() if name != "LAZYPLUG_PATH"}
    command = [sys.executable, "-c", _LIST_FOLDERS, module, *roots]
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    if result.returncode != 0:
        print(f"lazyplug: the plugins of {module!r} are not frozen:\n{result.stderr}", file=sys.stderr)
        return []
    found = []
    for folder in map(os.path.abspath, json.loads(result.stdout.splitlines()[-1])):
        inside = [os.path.relpath(folder, root) for root in roots if Path(root) in Path(folder).parents]
        if inside and folder != plugin_dir():
            found.append((folder, min(inside, key=len)))
    return found


def _discovered_folders(call: ast.Call) -> list[tuple[str, str]]:
    """Those of `discover="NAME"`. A frozen program finds them at the top of its own folder."""
    name = next((_literal(keyword.value) for keyword in call.keywords if keyword.arg == "discover"), "")
    return (
        [(folder, f"{name}/{Path(folder).name}") for folder in _installed(name)]
        if name.isidentifier()
        else []
    )


def _plugin_modules(folder: str) -> list[str]:
    """What the manifests name with `python`. plugcheck prints nothing if the folder has no manifest."""
    command = [plugcheck_program(), "list", "--isolated", "--format", "json", folder]
    listed = subprocess.run(command, capture_output=True).stdout
    return (
        [plugin["python"] for plugin in json.loads(listed)["plugins"] if plugin.get("python")]
        if listed
        else []
    )


def _freeze_plugins(api: Any, folder: str, place: str) -> None:
    for file in Path(folder).rglob("*"):
        if file.suffix in (".toml", ".dll", ".dylib") or ".so" in file.suffixes:
            api.add_datas([(str(file), os.path.join(place, os.path.relpath(file.parent, folder)))])
    for module in _plugin_modules(folder):
        try:
            api.module_graph.import_hook(module, api.module)
        except (ImportError, SyntaxError) as error:
            print(f"lazyplug: {module!r}, of a plugin in {folder}, is not frozen: {error}", file=sys.stderr)


def hook(api: Any) -> None:
    graph = api.module_graph
    roots = [os.path.abspath(root) for root in graph.path]
    api.add_binaries([(worker(), "lazyplug/_prefix/lib/lazyplug")])  # as a binary, it stays executable
    _freeze_plugins(api, plugin_dir(), "lazyplug/_prefix/lib/lazyplug/plugins")
    read: set[str] = set()
    graph.import_hook("lazyplug.plugins", api.module)
    # What a table or a manifest names may have a table or a registry of its own.
    while users := {"lazyplug.plugins", *graph.get_code_using("lazyplug")} - read:
        read |= users
        for user in sorted(users):
            node = graph.find_node(user)
            package = user if node.packagepath else user.rpartition(".")[0]
            for function, call in _calls(node.filename) if node.filename.endswith(".py") else ():
                arguments = [*call.args, *(keyword.value for keyword in call.keywords)]
                folders = _discovered_folders(call) if function == "Registry" else []
                if function == "mount" and arguments and getattr(arguments[0], "id", "") == "__name__":
                    folders = _mounted_folders(user, roots)
                for folder, place in folders:
                    _freeze_plugins(api, folder, place)
                for target, attribute in _targets(function, arguments, package):
                    with contextlib.suppress(ImportError):  # as for an import statement
                        graph.import_hook(target, node)
                        graph.import_hook(target, node, [attribute] if attribute else None)  # a submodule?
    package_modules = [file.stem for file in Path(__file__).parent.parent.glob("_[a-z]*.py")]
    api.add_imports(*(f"lazyplug.{name}" for name in package_modules))

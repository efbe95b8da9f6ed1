"""The directories that a registry reads. Finding those of installed packages imports nothing."""

import os
import sys
from errno import EMFILE, ENFILE, ENOMEM

from ._prefix import plugin_dir

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any


def _list(directory: str, only_folders: bool = False) -> list[str]:
    try:
        with os.scandir(directory) as entries:
            return sorted(entry.name for entry in entries if not only_folders or _is_folder(entry))
    except (OSError, ValueError) as error:
        if getattr(error, "errno", None) in (EMFILE, ENFILE, ENOMEM):
            raise  # a registry that opened now would lack these plugins for good
        return []


def _is_folder(entry: "os.DirEntry[str]") -> bool:
    return os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()  # a link may be one of a loop


def _editable_packages() -> "Iterator[tuple[str, str]]":
    """The names and folders of packages that an editable install serves by a finder, and not by sys.path.

    No protocol lists what a finder has, so this reads the tables of those that build tools install.
    """
    for finder in sys.meta_path or ():
        module = getattr(finder, "__module__", None) or ""
        if module.startswith("__editable__"):  # setuptools
            yield from getattr(sys.modules.get(module), "MAPPING", {}).items()
        elif type(finder).__name__ == "ScikitBuildRedirectingFinder":
            for name, folders in getattr(finder, "submodule_search_locations", {}).items():
                yield from ((name, folder) for folder in sorted(folders))


def _installed(namespace: str) -> list[str]:
    """Each folder in that namespace package."""
    roots = [os.path.join(entry, namespace) for entry in sys.path if isinstance(entry, str)]
    placed = []
    for name, folder in _editable_packages():
        if name == namespace:
            roots.append(folder)
        elif name.rpartition(".")[0] == namespace and os.path.isdir(folder):
            placed.append(folder)
    listed = [
        f"{root}/{name}" for root in roots for name in _list(root, only_folders=True) if name[0] not in "._"
    ]
    return list(dict.fromkeys(listed + placed))


def directories(options: "dict[str, Any]") -> list[str]:
    paths = options["paths"]
    if paths is None:
        paths = [plugin_dir(), *_installed("lazyplug_plugins")]
        if "LAZYPLUG_PATH" in os.environ:
            from ._search_path import listed

            paths[:0] = [os.path.join(options["start"], path) for path in listed() if path]
    return [*paths, *(_installed(options["discover"]) if options["discover"] else ())]


def manifest_stems(options: "dict[str, Any]") -> list[str]:
    """The names that a registry with these options could have."""
    return [name[:-5] for path in directories(options) for name in _list(path) if name.endswith(".toml")]


def may_have(options: "dict[str, Any]", plugin: str) -> bool:
    return any(os.path.lexists(os.path.join(path, f"{plugin}.toml")) for path in directories(options))

"""Plugins and plain modules that load at their first use."""

__version__ = "0.1.0"  # as in CMakeLists.txt

# Each name is imported when first asked for, so that a program pays only for the parts it uses.
_HOMES = {
    "CallRecord": "_reports",
    "CallReport": "_reports",
    "Changes": "_reports",
    "Context": "_python_plugin",
    "Function": "_native",
    "Handle": "_native",
    "LoadRecord": "_reports",
    "LoadReport": "_reports",
    "Manifest": "_reports",
    "PluginError": "_errors",
    "PluginStatus": "_reports",
    "Problem": "_reports",
    "Registry": "_registry",
    "Tensor": "_native",
    "TensorLike": "_typing",
    "attach": "_attach",
    "cmake_dir": "_prefix",
    "default_registry": "_default",
    "lazy_import": "_lazy_import",
    "loaded": "_default",
    "mount": "_mount",
    "plugin_dir": "_prefix",
    "profile": "_default",
    "when_imported": "_when_imported",
}

__all__ = list(_HOMES)


def _fetch(package: "dict[str, object]", homes: "dict[str, str]", name: str) -> object:
    """`package` is the globals of this one, or of one below it."""
    if name not in homes:
        raise AttributeError(f"module {package['__name__']!r} has no attribute {name!r}")
    value = package[name] = getattr(__import__(homes[name], package, None, (name,), 1), name)
    return value


def __getattr__(name: str) -> object:
    if name == "plugins":
        return __import__(name, globals(), None, ("__name__",), 1)
    return _fetch(globals(), _HOMES, name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES, "plugins"})


def _has_search_path() -> bool:
    """It imports nothing: unlike os, posix or nt is always loaded."""
    import sys

    if sys.platform == "win32":  # there os.environ is a copy
        return "LAZYPLUG_PATH" in sys.modules.get("os", sys.modules["nt"]).environ
    return b"LAZYPLUG_PATH" in __import__("posix").environ


if _has_search_path():
    from . import _search_path

    _search_path.anchor()

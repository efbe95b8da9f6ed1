"""Modules that someone else imports: their names, their state, and the moment at which they have run.

The import system clears `__spec__._initializing` as a module's body ends. Watching that, and not wrapping the
loader, leaves loaders as they are and also serves a module that is already half-way through its import.
"""

import _frozen_importlib
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import ModuleType as ModuleType
    from typing import Any
else:
    ModuleType = type(sys)

bootstrap: "Any" = _frozen_importlib
_module_dict = vars(ModuleType)["__dict__"].__get__

# No lock guards this: list.append and list.pop are atomic, so each callback is taken exactly once.
waiting: "dict[str, list[Callable[[ModuleType], object]]]" = {}
_searching: "set[str]" = set()  # guarded by the interpreter's import lock, under which finders run


if sys.platform == "win32":

    def is_eager() -> bool:
        environ = sys.modules.get("os", sys.modules["nt"]).environ  # there os keeps a copy of its own
        return environ.get("LAZYPLUG_EAGER", "") not in ("", "0")

else:
    import posix  # unlike os, it is always loaded

    def is_eager() -> bool:
        return posix.environ.get(b"LAZYPLUG_EAGER", b"") not in (b"", b"0")  # the storage behind os.environ


def absolute_name(name: str, package: "str | None") -> str:
    """Resolves leading dots as `from ... import` would in `package`."""
    if not isinstance(name, str):
        raise TypeError(f"a module name must be a str, not {type(name).__name__}")
    if all(map(str.isidentifier, name.split("."))):
        return name
    rest = name.lstrip(".")
    # A file's stem need not be an identifier: "migrations.0001_initial" imports.
    letters = f"_{rest}".replace("-", "_").replace(".", "_")
    if not name or (rest and "" in rest.split(".")) or not letters.isidentifier():
        raise ValueError(f"{name!r} is not a module name")
    if not (level := len(name) - len(rest)):
        return name
    if not package:
        raise ValueError(f"{name!r} is relative, but there is no package for it to be relative to")
    parents = package.rsplit(".", level - 1)
    if len(parents) < level:
        raise ValueError(f"{name!r} reaches above the top of package {package!r}")
    return f"{parents[0]}.{rest}" if rest else parents[0]


def namespace(module: object) -> "dict[str, Any]":
    # Any attribute access may wake another lazy loader.
    return _module_dict(module) if issubclass(type(module), ModuleType) else {}


def is_running(module: object) -> bool:
    return bool(getattr(namespace(module).get("__spec__"), "_initializing", False))


def has_lazy_loader(module: object) -> bool:
    return type(module).__name__ == "_LazyModule" and type(module).__module__ == "importlib.util"


def has_submodule(package: ModuleType, name: str) -> bool:
    # Tools probe modules for all sorts of dunder names, and importing __main__ would run a program.
    if name.startswith("__") or not name.isidentifier() or not hasattr(package, "__path__"):
        return False
    if (child := f"{package.__name__}.{name}") in sys.modules:
        return sys.modules.get(child) is not None
    return bool(sys.meta_path and bootstrap._find_spec(child, package.__path__))


def run_callbacks(name: str, module: ModuleType) -> None:
    while True:
        try:
            callback = waiting[name].pop(0)
        except IndexError:
            return
        try:
            callback(module)
        except BaseException:
            run_callbacks(name, module)  # one failure must not cost the others their turn
            raise


def _finish_import(name: str) -> None:
    module = sys.modules.get(name)
    if module is None or has_lazy_loader(module):  # the body raised, or has not run
        return
    parent, _, child = name.rpartition(".")
    try:  # noqa: SIM105 (contextlib is dear)
        setattr(sys.modules.get(parent), child, module)  # the import system does this only after we return
    except AttributeError:  # there is no parent, or it refuses
        pass
    run_callbacks(name, module)


def watch_spec(name: str, spec: "Any") -> None:
    plain: Any = type(spec)

    def set_attribute(self: "Any", attribute: str, value: object) -> None:
        if attribute == "loader_state" and isinstance(value, dict) and "__class__" in value:  # LazyLoader's
            from ._lazy_loader import watch_loader

            watch_loader(self, lambda module: run_callbacks(name, module))
        if attribute != "_initializing" or value:
            plain.__setattr__(self, attribute, value)
            return
        object.__setattr__(self, "__class__", plain)
        try:
            _finish_import(name)  # while the flag is still set, so that other importers wait
        finally:
            setattr(self, attribute, value)
        if waiting[name]:  # registered by another thread in the last instant
            _finish_import(name)

    if isinstance(spec, bootstrap.ModuleSpec) and vars(plain).get("_watched_for") is not waiting:
        body = {"__setattr__": set_attribute, "__slots__": (), "_watched_for": waiting}
        object.__setattr__(spec, "__class__", type(plain.__name__, (plain,), body))


class _Watcher:
    """Finds nothing itself: it marks what the other finders find."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> "Any":
        if not waiting.get(name) or name in _searching:
            return None
        _searching.add(name)  # the search asks every finder, this one included
        try:
            spec = bootstrap._find_spec(name, path, target)
        finally:
            _searching.discard(name)
        watch_spec(name, spec)
        return spec


def expect(name: str, callback: "Callable[[ModuleType], object]") -> None:
    """Calls back when an import of the module that starts after now succeeds."""
    waiting.setdefault(name, []).append(callback)
    finders = sys.meta_path  # None during finalisation
    if finders and finders[0] is not _Watcher:
        # It stays for good: removing a finder makes another thread's search skip the next one.
        finders[:] = [_Watcher, *[finder for finder in finders if finder is not _Watcher]]

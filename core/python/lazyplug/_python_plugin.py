"""The Python half of running a plugin whose manifest names a module. It holds no lock across an import."""

import os
import sys

from ._errors import PluginError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import ModuleType
    from typing import Any

    from ._registry import Registry


class Asker:
    """One plugin of one registry, which has asked for a module."""

    def __init__(
        self,
        owner: "Callable[[], Registry | None]",
        plugin: str,
        module: str,
        file: str,
        defaults: "dict[str, Any] | None",
    ) -> None:
        self.owner, self.plugin, self.module, self.file = owner, plugin, module, file
        self.defaults = defaults or {}

    def is_open(self) -> bool:
        registry = self.owner()
        return registry is not None and not registry._closed


# By module, those whose load has succeeded, the latest last.
_askers: dict[str, list[Asker]] = {}
# Imported, but not as their manifests say. The next try must not find them in sys.modules.
_unfit: set[str] = set()


class Context:
    """What a plugin in Python has of its host. Each use looks that up, so make one at the module's top."""

    __module__ = "lazyplug"

    def __init__(self, module: str) -> None:
        """`module` is `__name__`, in the plugin's module or in one below it."""
        self._module = module

    def _asker(self) -> Asker:
        from ._native import running_plugin

        running: Asker | None = running_plugin()
        name = self._module
        while name:
            if running is not None and running.module == name:
                return running
            for asker in reversed(_askers.get(name, [])):
                if asker.is_open():
                    return asker
            name = name.rpartition(".")[0]
        raise PluginError(
            f"no open registry has loaded {self._module!r} as a plugin; call it through registry.module()",
            "not_found",
        )

    @property
    def registry(self) -> "Registry":
        """The registry that has loaded the plugin: the way to the plugins that it requires and uses."""
        registry = self._asker().owner()
        if registry is None:
            raise PluginError(f"the registry that loaded {self._module!r} is gone", "closed")
        return registry

    @property
    def config(self) -> "dict[str, Any]":
        """The manifest's [config], with the host's overrides."""
        asker = self._asker()
        return {**asker.defaults, **self.registry._options["config"].get(asker.plugin, {})}

    @property
    def directory(self) -> str:
        """That of the manifest, for the plugin's own files."""
        return os.path.dirname(self._asker().file)


class Refusal(Exception):
    """Its arguments are the code, the cause, the remedy and the file."""


def _is_within(name: str, module: str) -> bool:
    return name == module or name.startswith(module + ".")


def _own_modules(module: str) -> list[str]:
    """It, and those below it that are not another plugin's."""
    others = [other for other in list(_askers) if other.startswith(module + ".")]
    below = [name for name in list(sys.modules) if _is_within(name, module)]
    return [name for name in below if not any(_is_within(name, other) for other in others)]


def _set_aside(module: str) -> "dict[str, ModuleType]":
    """Makes the next import read the source again. The old functions keep their own globals."""
    old = {name: sys.modules.pop(name) for name in _own_modules(module)}
    for each in old.values():
        # Bytecode passes for fresh if the source has the same size, and was written in the same second.
        cached = getattr(getattr(each, "__spec__", None), "cached", None)
        if (
            cached
            and cached != each.__file__
            and os.access(os.path.dirname(cached), os.W_OK)
            and os.path.exists(cached)
        ):
            os.remove(cached)
    return old


def _put_back(module: str, old: "dict[str, ModuleType]") -> None:
    for name in _own_modules(module):
        del sys.modules[name]
    sys.modules.update(old)
    package, _, child = module.rpartition(".")
    if module in old and package in sys.modules:
        setattr(sys.modules[package], child, old[module])


def _failed_import(module: str, error: BaseException) -> Refusal:
    if isinstance(error, ModuleNotFoundError) and _is_within(module, error.name or ""):
        return Refusal(
            "library_missing",
            f"its module {module!r} was not found: {error}",
            "install its package for this Python, or correct `python` in the manifest",
            "",
        )
    # The innermost frame says where, and the outermost of the module's own is its file.
    place, file, frame = "", "", error.__traceback__
    while frame is not None:
        source = frame.tb_frame.f_code.co_filename
        if source != __file__ and not source.startswith("<frozen"):
            place = f" ({source}, line {frame.tb_lineno})"
        if frame.tb_frame.f_globals.get("__name__") == module:
            file = file or source
        frame = frame.tb_next
    if isinstance(error, SyntaxError):
        place, file = "", file or error.filename or ""
    cause = f"importing {module!r} raised {type(error).__name__}: {error}{place}"
    return Refusal("init_failed", cause, "remove that cause, then call retry", file)


def _import(module: str, again: bool) -> "ModuleType":
    if again:
        __import__("importlib").invalidate_caches()
    try:
        __import__(module)  # unlike import_module, it shows in -X importtime
        return sys.modules[module]
    except ModuleNotFoundError as error:
        # Python remembers folders as they were, and the plugin may have been installed since.
        if not again and _is_within(module, error.name or ""):
            return _import(module, again=True)
        raise _failed_import(module, error) from error
    except (Exception, SystemExit) as error:
        raise _failed_import(module, error) from error


def _function(module: "ModuleType", name: str, positional: int, keywords: list[str]) -> object:
    function = getattr(module, name, None)
    if not callable(function):
        _unfit.add(module.__name__)
        raise Refusal(
            "manifest_mismatch",
            f"its manifest has the function {name!r}, and its module {module.__name__!r} does not",
            "define it there, or take it out of the manifest",
            getattr(module, "__file__", None) or "",
        )
    if not keywords:
        return function
    # The registry passes every argument by position. Keyword-only parameters lie after the others in a
    # frame, so a copy of the function can take them all that way, and spare a second call.
    plain: Any = type(load)
    if type(function) is plain:
        code = function.__code__
        count = code.co_argcount + code.co_kwonlyargcount
        fits = list(code.co_varnames[positional:count]) == keywords
        if fits and code.co_posonlyargcount <= positional <= code.co_argcount:
            code = code.replace(co_argcount=count, co_kwonlyargcount=0)
            return plain(code, function.__globals__, closure=function.__closure__)
    # The manifest's reader has held the names to identifiers.
    places = [f"_{i}" for i in range(positional + len(keywords))]
    passed = places[:positional] + [
        f"{key}={place}" for key, place in zip(keywords, places[positional:], strict=True)
    ]
    return eval(f"lambda {', '.join(places)}: function({', '.join(passed)})", {"function": function})


def load(asker: Asker, functions: list[tuple[str, int, list[str]]], afresh: bool) -> tuple[str, list[object]]:
    """Returns the module's file, and what to call for each function. Raises a Refusal."""
    module = asker.module
    afresh = afresh or module in _unfit
    _unfit.discard(module)
    old = _set_aside(module) if afresh else None
    try:
        imported = _import(module, again=afresh)
        if getattr(getattr(imported, "__spec__", None), "_initializing", False):
            raise Refusal(
                "unreachable_during_init",
                f"its module {module!r} is still being imported, and that import waits for this call",
                "make the call inside a function, after the import",
                "",
            )
        callables = [_function(imported, *each) for each in functions]
    except BaseException:
        if old is not None:
            _put_back(module, old)
        raise
    for other in list(_askers) if afresh else ():
        package, _, child = other.rpartition(".")
        if _is_within(package, module) and package in sys.modules and other in sys.modules:
            vars(sys.modules[package]).setdefault(child, sys.modules[other])
    rest = [each for each in _askers.get(module, []) if each.is_open()]
    same = (asker.owner(), asker.plugin)
    _askers[module] = [*(each for each in rest if (each.owner(), each.plugin) != same), asker]
    return getattr(imported, "__file__", None) or "", callables

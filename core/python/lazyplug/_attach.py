"""attach: a package whose exports are imported when first asked for.

The package gets a class of its own, with a descriptor for each export. Unlike a module-level __getattr__, that
survives one that the package defines itself, and it sees the import system bind each submodule.
"""

import sys

from ._importing import ModuleType, absolute_name, is_eager, is_running, load

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

_MISSING = object()


class _Export:
    """One row of the table. The package's own dict hides it once the value is bound there."""

    __slots__ = ("attribute", "name", "source")

    def __init__(self, name: str, source: str, attribute: str) -> None:
        self.name = name
        self.source = source
        self.attribute = attribute  # empty for the module itself

    def __get__(self, package: "_LazyPackage | None", owner: object = None) -> object:
        if package is None:
            return self
        was_imported = self.source in sys.modules
        module = load(self.source)
        if not self.attribute:
            if not is_running(module):
                vars(package).setdefault(self.name, module)
            return module
        value = getattr(module, self.attribute, _MISSING)
        if value is _MISSING:
            value = self._submodule(package, module)
        if not was_imported:
            _bind_exports(package, self.source, module)
        return value

    def _submodule(self, package: ModuleType, module: ModuleType) -> ModuleType:
        """What `from source import attribute` falls back to."""
        submodule = _load_submodule(module, self.attribute)
        if submodule is not None:
            return submodule
        if is_running(module):  # in a cycle the name is merely not bound yet, as in an eager package
            raise AttributeError(self.name)
        raise ImportError(
            f"cannot import name {self.attribute!r} from {self.source!r}, "
            f"where the table of {package.__name__!r} says that {self.name!r} is",
            name=self.source,
        )


class _StarNames:
    """The __all__ of a package that has none, since `import *` would otherwise read only its dict."""

    def __get__(self, package: "_LazyPackage | None", owner: object = None) -> object:
        if package is None:
            return self
        return [name for name in {**vars(package), **package.__lazy_exports__} if not name.startswith("_")]


class _LazyPackage(ModuleType):
    __slots__ = ()
    __lazy_exports__: dict[str, _Export]
    __all__ = _StarNames()

    def __setattr__(self, name: str, value: object) -> None:
        source = f"{self.__name__}.{name}"
        if isinstance(value, ModuleType) and value is sys.modules.get(source):
            _bind_exports(self, source, value)
            export = self.__lazy_exports__.get(name)
            if export is not None and (export.source != source or export.attribute):
                return  # `import package.f` must not replace the exported function f
        super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        names = super().__dir__()
        return list(names if "__dir__" in vars(self) else {*names, *self.__lazy_exports__})

    def __reduce__(self) -> tuple[object, tuple[str]]:
        return load, (self.__name__,)  # cloudpickle's own rule fits only the exact module type


def _bind_exports(package: _LazyPackage, source: str, module: ModuleType) -> None:
    """Copies the exports of a module that has just run, before anyone can have patched it.

    At any later time a value may be a mock, so an export that misses this moment is looked up at each use.
    """
    if is_running(module):
        return
    values = getattr(module, "__dict__", {})
    for export in package.__lazy_exports__.values():
        if export.source == source and export.attribute in values:
            vars(package).setdefault(export.name, values[export.attribute])


def _load_submodule(package: ModuleType, name: str) -> ModuleType | None:
    # Tools probe modules for all sorts of dunder names, and importing __main__ would run a program.
    if name.startswith("__") or not name.isidentifier() or not hasattr(package, "__path__"):
        return None
    full_name = f"{package.__name__}.{name}"
    try:
        return load(full_name)
    except ModuleNotFoundError as error:
        if error.name != full_name:
            raise
        return None


def _fallback(package: _LazyPackage, own: "Callable[[str], object] | None") -> "Callable[[str], object]":
    """The package's __getattr__: its own if it had one, and then the submodules that the table leaves out."""

    def __getattr__(name: str) -> object:
        if export := package.__lazy_exports__.get(name):
            raise AttributeError(
                f"{package.__name__}.{name} comes from {export.source!r}, which is still being imported "
                "(most likely due to a circular import)"
            )
        try:
            if own is not None:
                return own(name)
        except AttributeError:
            if (submodule := _load_submodule(package, name)) is None:
                raise
            return submodule
        if (submodule := _load_submodule(package, name)) is None:
            raise AttributeError(f"module {package.__name__!r} has no attribute {name!r}")
        return submodule

    return __getattr__


def _parse_row(module: ModuleType, name: str, target: str) -> _Export:
    if not isinstance(name, str) or not isinstance(target, str):
        raise TypeError(f"the table of {module.__name__!r} must map str to str, not {name!r} to {target!r}")
    source, colon, attribute = target.partition(":")
    anchor = module.__name__ if hasattr(module, "__path__") else module.__package__
    try:
        if not name.isidentifier() or (colon and not attribute.isidentifier()):
            raise ValueError('write "name": ".module:attribute", ".module" or "package:attribute"')
        source = absolute_name(source, anchor)
    except ValueError as error:
        raise ValueError(f"bad row {name!r}: {target!r} in the table of {module.__name__!r}: {error}") from None
    if source == module.__name__ and attribute == name:  # `from . import name`
        return _Export(name, f"{source}.{name}", "")
    return _Export(name, source, attribute)


def attach(name: str, table: "Mapping[str, str]") -> None:
    """Makes module `name`, normally `__name__`, import each of the table's names when first asked for it.

    A value is ".module:attribute" or ".module", or the same without the dot for another package.
    """
    module = sys.modules.get(name)
    if module is None:
        raise ValueError(f"there is no module {name!r} to attach to; pass __name__")
    rows = {key: _parse_row(module, key, target) for key, target in table.items()}
    exports = dict(getattr(type(module), "__lazy_exports__", {}), **rows)
    module.__class__ = type("module", (_LazyPackage,), {"__slots__": (), "__lazy_exports__": exports, **exports})
    for key in rows:
        vars(module).pop(key, None)
    if "__getattr__" not in vars(module):
        vars(module)["__getattr__"] = _fallback(module, None)
    if is_eager():
        for key in rows:
            getattr(module, key)

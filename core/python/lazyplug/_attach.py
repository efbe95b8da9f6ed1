"""attach: a package whose exports are imported when first asked for.

The package gets a class of its own, with a descriptor for each export. Unlike a module-level __getattr__,
that survives one which the package defines itself, and it sees the import system bind each submodule.
"""

import sys

from ._importing import ModuleType, absolute_name, is_eager, is_running, is_settled, load

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

_MISSING = object()
# Python reads these in order to import, so they cannot themselves wait for an import.
_MACHINERY = (
    "__class__ __dict__ __dir__ __file__ __getattr__ __loader__ __name__ __package__ __path__ __spec__"
)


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
        module = sys.modules.get(self.source)
        if module is None:
            module = load(self.source)
            _bind_exports(package, self.source, module)
        elif is_running(module):
            module = load(self.source)  # waits, if it is another thread that runs it
        if not self.attribute:
            if is_settled(module):
                vars(package).setdefault(self.name, module)
            return module
        value = getattr(module, self.attribute, _MISSING)
        return self._submodule(package, module) if value is _MISSING else value

    def _submodule(self, package: ModuleType, module: ModuleType) -> ModuleType:
        """What `from source import attribute` falls back to."""
        if (submodule := _load_submodule(module, self.attribute)) is not None:
            return submodule
        if is_running(module):  # in a cycle the name is merely not bound yet, as in an eager package
            raise AttributeError(self.name)
        raise ImportError(
            f"cannot import name {self.attribute!r} from {self.source!r}, "
            f"where the table of {package.__name__!r} says that {self.name!r} is",
            name=self.source,
        )


class _Table:
    """The exports of one run of a package's body."""

    __slots__ = ("exports", "spec", "unbound")

    def __init__(self, spec: object) -> None:
        self.spec = spec  # reload makes a new one
        self.exports: dict[str, _Export] = {}
        self.unbound: dict[str, list[_Export]] = {}  # by source, until it has run


class _StarNames:
    """The __all__ of a package that has none, since `import *` would otherwise read only its dict."""

    def __get__(self, package: "_LazyPackage | None", owner: object = None) -> object:
        if package is None:
            return self
        names = {**vars(package), **package.__lazy_table__.exports}
        return [name for name in names if not name.startswith("_")]


class _LazyPackage(ModuleType):
    __slots__ = ()
    __all__ = _StarNames()
    if TYPE_CHECKING:  # at run time it would pass for the package's own __annotations__
        __lazy_table__: _Table

    def __setattr__(self, name: str, value: object) -> None:
        source = f"{self.__name__}.{name}"
        if value is sys.modules.get(source, _MISSING):
            _bind_exports(self, source, value)
            export = self.__lazy_table__.exports.get(name)
            if export is not None and (export.source != source or export.attribute):
                return  # `import package.f` must not replace the exported function f
        super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        names = super().__dir__()
        return list(names if "__dir__" in vars(self) else {*names, *self.__lazy_table__.exports})

    def __reduce__(self) -> tuple[object, tuple[str]]:
        return load, (self.__name__,)  # cloudpickle's own rule fits only the exact module type


def _set_class(module: ModuleType, table: _Table) -> None:
    kind = type(module)
    if "__lazy_table__" in vars(kind):
        bases = kind.__bases__
    else:
        bases = (kind,) if issubclass(kind, _LazyPackage) else (_LazyPackage, kind)
    module.__class__ = type("module", bases, {"__slots__": (), "__lazy_table__": table, **table.exports})


def _bind_exports(package: _LazyPackage, source: str, module: object) -> None:
    """Copies the exports of a module that has just run, before anyone can have patched it.

    At any later time a value may be a mock, so an export that misses this moment is looked up at each use.
    """
    if is_running(module):
        return
    table = package.__lazy_table__
    values = getattr(module, "__dict__", {})
    for export in table.unbound.pop(source, ()):
        if export.attribute in values and table.exports[export.name] is export:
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


class _Fallback:
    """The package's __getattr__: its own if it had one, and then the submodules that the table leaves out."""

    __slots__ = ("own", "package", "table")

    def __init__(self, package: ModuleType, table: _Table, own: "Callable[[str], object] | None") -> None:
        self.package = package
        self.table = table
        self.own = own

    def __call__(self, name: str) -> object:
        if not isinstance(self.package, _LazyPackage):  # it has set its __class__ since
            _set_class(self.package, self.table)
            return getattr(self.package, name)
        if export := self.table.exports.get(name):
            raise AttributeError(
                f"{self.package.__name__}.{name} comes from {export.source!r}, which is still being imported "
                "(most likely due to a circular import)"
            )
        message = f"module {self.package.__name__!r} has no attribute {name!r}"
        if self.own is not None:
            try:
                return self.own(name)
            except AttributeError as error:
                message = str(error)
        if (submodule := _load_submodule(self.package, name)) is None:
            raise AttributeError(message)
        return submodule


def _parse(module: ModuleType, table: "Mapping[str, str]") -> list[_Export]:
    home = module.__name__
    anchor = home if "__path__" in vars(module) else module.__package__
    sources: dict[str, str] = {}
    rows = []
    for name, target in table.items():
        if not isinstance(name, str) or not isinstance(target, str):
            raise TypeError(f"the table of {home!r} must map str to str, not {name!r} to {target!r}")
        written, colon, attribute = target.partition(":")
        try:
            if not name.isidentifier() or (colon and not attribute.isidentifier()):
                raise ValueError('write "name": ".module:attribute", ".module" or "package:attribute"')
            if name.startswith("__") and name in _MACHINERY.split():
                raise ValueError("the import system needs this name; import it eagerly")
            if written not in sources:
                sources[written] = absolute_name(written, anchor)
        except ValueError as error:
            raise ValueError(f"bad row {name!r}: {target!r} in the table of {home!r}: {error}") from None
        if attribute == name and sources[written] == home:  # `from . import name`
            rows.append(_Export(name, f"{home}.{name}", ""))
        else:
            rows.append(_Export(name, sources[written], attribute))
    return rows


def _is_attached(module: ModuleType) -> bool:
    return isinstance(module, _LazyPackage) or isinstance(vars(module).get("__getattr__"), _Fallback)


def _extend_table(module: ModuleType, rows: list[_Export]) -> _Table:
    table: _Table | None = getattr(module, "__lazy_table__", None) if _is_attached(module) else None
    if table is None or table.spec is not module.__spec__:
        table = _Table(module.__spec__)
    for row in rows:
        vars(module).pop(row.name, None)
        table.exports[row.name] = row
        table.unbound.setdefault(row.source, []).append(row)
    prefix = module.__name__ + "."
    for source in list(table.unbound):  # `from .a.b import f` binds a, too
        if source.startswith(prefix):
            child = source[len(prefix) :].partition(".")[0]
            table.exports.setdefault(child, _Export(child, prefix + child, ""))
    return table


def attach(name: str, table: "Mapping[str, str]") -> None:
    """Makes module `name`, normally `__name__`, import each of the table's names when first asked for it.

    A value is ".module:attribute" or ".module", or the same without the dot for another package.
    A further call adds to the table.
    """
    module = sys.modules.get(name)
    if module is None:
        raise ValueError(f"there is no module {name!r} to attach to; pass __name__")
    rows = _parse(module, table)
    whole = _extend_table(module, rows)
    _set_class(module, whole)
    own = vars(module).get("__getattr__")
    vars(module)["__getattr__"] = _Fallback(module, whole, own.own if isinstance(own, _Fallback) else own)
    if is_eager():
        for row in rows:
            vars(module)[row.name] = getattr(module, row.name)

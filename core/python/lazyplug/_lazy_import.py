"""lazy_import: a stand-in for a module that has not been imported yet."""

import sys

from ._importing import ModuleType, absolute_name, is_eager, is_running, is_settled, load

_own = ModuleType.__getattribute__


class LazyModule(ModuleType):
    """Forwards to the real module. It never enters sys.modules, so no importer can meet it by accident."""

    __slots__ = ("_module",)

    def __init__(self, name: str) -> None:
        ModuleType.__init__(self, name)
        ModuleType.__setattr__(self, "_module", None)

    def __getattribute__(self, name: str) -> object:
        if name in {"__class__", "__name__", "__reduce__", "__reduce_ex__", "__deepcopy__"}:
            return _own(self, name)
        return getattr(_own(self, "_module") or _real(self), name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(_real(self), name, value)

    def __delattr__(self, name: str) -> None:
        delattr(_real(self), name)

    def __dir__(self) -> list[str]:
        return dir(_real(self))

    def __repr__(self) -> str:
        module = sys.modules.get(self.__name__)
        return f"<module {self.__name__!r} (not imported yet)>" if module is None else repr(module)

    def __reduce__(self) -> tuple[object, tuple[str]]:
        return lazy_import, (self.__name__,)


def _real(proxy: LazyModule) -> ModuleType:
    module: ModuleType | None = _own(proxy, "_module")
    if module is None:
        module = load(proxy.__name__)
        # Inside an import cycle the module may yet fail, and other threads must still wait for it.
        if is_settled(module):
            ModuleType.__setattr__(proxy, "_module", module)
    return module


def lazy_import(name: str, package: str | None = None) -> ModuleType:
    """Returns module `name`, or a stand-in that imports it when an attribute is first used.

    Nothing is imported or searched for until then, not even the parent packages. A name with leading dots
    is relative to `package`, as in importlib.import_module.
    """
    name = absolute_name(name, package)
    module = load(name) if is_eager() else sys.modules.get(name)
    return LazyModule(name) if module is None or is_running(module) else module

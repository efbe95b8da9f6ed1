"""mount: a registry's plugins as the submodules of a package."""

import sys
from _frozen_importlib import ModuleSpec
from _frozen_importlib_external import PathFinder

from ._discovery import manifest_stems, may_have
from ._modules import ModuleType
from ._proxy import HOOKS
from ._registry import Registry
from ._spelling import hint, missing_attribute

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from types import FrameType
    from typing import Any

    from typing_extensions import Unpack

    from ._options import Options, Paths

_mounts: "dict[str, _Mount]" = {}


class _Mount(Registry):
    """A registry that opens at its first use, and the loader of its plugins' modules."""

    def __init__(self, package: ModuleType, paths: "Paths | None", options: "Options") -> None:
        super().__init__(paths, **options)
        self._package = package
        self._name = package.__name__
        self._own_getattr: Any = None
        self._own_dir: Any = None

    def _start(self) -> None:
        pass

    def _module_name(self, plugin: str) -> str:
        return f"{self._name}.{plugin}"

    def _candidates(self) -> list[str]:
        """Opening imports the extension, which a probe for some other name should not cause."""
        return [*self.names(), *self._options["disabled"]] if self._opened else manifest_stems(self._options)

    def _may_have(self, plugin: str) -> bool:
        """Imports nothing. A finder holds the global import lock, so it must not wait for another import."""
        if not plugin.isidentifier() or plugin.startswith("_"):
            return False
        return self._open().knows(plugin) if self._opened else may_have(self._options, plugin)

    def _has(self, plugin: str) -> bool:
        """Also for one that is broken or disabled, so that importing it says why it cannot be had."""
        return self._may_have(plugin) and self._open().knows(plugin)

    def _importable(self) -> list[str]:
        return [name for name in self.names() if self._open().has_manifest(name)]

    def _getattr(self, name: str) -> object:
        if name == "__all__":
            return [public for public in self._dir() if not public.startswith("_")]
        if self._has(name):
            from ._importing import load

            return load(self._module_name(name))
        if self._own_getattr is not None:
            try:
                return self._own_getattr(name)
            except AttributeError:
                pass
        raise missing_attribute(self._name, name, () if name.startswith("_") else self._candidates())

    def _dir(self) -> list[str]:
        own = vars(self._package) if self._own_dir is None else self._own_dir()
        attached = getattr(getattr(type(self._package), "__lazy_table__", None), "exports", ())
        return sorted({*own, *attached, *self._importable()}.difference(HOOKS))

    def _reduce_package(self, protocol: int) -> "tuple[Any, ...]":
        from ._importing import load

        return load, (self._name,)

    def _install(self) -> None:
        namespace = vars(self._package)
        self._own_getattr, self._own_dir = namespace.get("__getattr__"), namespace.get("__dir__")
        if (earlier := _mounts.get(self._name)) is not None:  # a reload
            if self._own_getattr == earlier._getattr:
                self._own_getattr = earlier._own_getattr
            if self._own_dir == earlier._dir:
                self._own_dir = earlier._own_dir
            earlier._forget_modules()
        namespace.setdefault("__path__", [])
        namespace.update(__getattr__=self._getattr, __dir__=self._dir, __reduce_ex__=self._reduce_package)
        _mounts[self._name] = self

    def _forget_modules(self) -> None:
        for plugin, home in list(self._homes.items()):
            if sys.modules.get(self._module_name(plugin)) is home.module:
                del sys.modules[self._module_name(plugin)]
            if vars(self._package).get(plugin) is home.module:
                del vars(self._package)[plugin]

    def __repr__(self) -> str:
        return f"<lazyplug.Registry mounted at {self._name!r}>"

    def __reduce__(self) -> "tuple[Any, ...]":
        return _find_mount, (self._name,)


def _is_import(frame: "FrameType | None") -> bool:
    """Not so Python 3.15's probe for a submodule behind `lazy from`, which expects None."""
    if frame is None or frame.f_code.co_name != "_find_and_load_unlocked":
        return False
    return not frame.f_locals.get("lazy_submodule")


class _Importer:
    """The finder and loader of every mounted plugin."""

    @classmethod
    def find_spec(cls, name: str, path: "Sequence[str] | None", target: object = None) -> ModuleSpec | None:
        package, _, plugin = name.rpartition(".")
        if (mounted := _mounts.get(package)) is None:
            return None
        # The package's own modules win. A bare folder or NAME.so, which may well be the plugin's, does not.
        own = PathFinder.find_spec(name, path)
        if own is not None and own.origin is not None and not own.origin.endswith(f"/{plugin}.so"):
            return None
        if mounted._may_have(plugin):
            return ModuleSpec(name, cls)  # type: ignore[arg-type]
        # importlib.util.find_spec must get None. An import that is about to fail can say more.
        if (ending := hint(plugin, mounted._candidates())) and _is_import(sys._getframe(1).f_back):
            later: list[Any] = sys.meta_path[sys.meta_path.index(cls) + 1 :]
            if not any(hasattr(finder, "find_spec") and finder.find_spec(name, path) for finder in later):
                raise ModuleNotFoundError(f"No module named {name!r}{ending}", name=name)
        return None

    @staticmethod
    def create_module(spec: ModuleSpec) -> ModuleType:
        package, _, plugin = spec.name.rpartition(".")
        if not _mounts[package]._has(plugin):  # some other TOML file
            raise ModuleNotFoundError(f"No module named {spec.name!r}", name=spec.name)
        module = _mounts[package].module(plugin)
        spec.origin = module.__file__
        return module

    @staticmethod
    def exec_module(module: ModuleType) -> None:
        pass


def _find_mount(package: str) -> Registry:  # pickles name it
    from ._importing import load

    load(package)
    if package not in _mounts:
        raise ImportError(f"importing {package!r} does not mount its plugins; call lazyplug.mount there")
    return _mounts[package]


def mount(name: str, paths: "Paths | None" = None, **options: "Unpack[Options]") -> Registry:
    """Makes each plugin in `paths` a submodule of module `name`, normally `__name__`.

    The options are Registry's. Returns the registry, which reads no manifest until a plugin is asked for.
    """
    package = sys.modules.get(name)
    if package is None:
        raise ValueError(f"there is no module {name!r} to mount plugins in; pass __name__")
    mounted = _Mount(package, paths, options)
    mounted._install()
    finders: list[Any] = sys.meta_path
    if _Importer not in finders:
        finders.insert(finders.index(PathFinder) if PathFinder in finders else len(finders), _Importer)
    return mounted

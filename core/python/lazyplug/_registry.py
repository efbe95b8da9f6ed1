import os
from _weakref import ref

from . import _options
from ._discovery import directories
from ._options import check_name, check_names
from ._proxy import Home

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from contextlib import AbstractContextManager
    from types import ModuleType
    from typing import Any

    from typing_extensions import Self

    from . import _native
    from ._reports import CallReport, Changes, LoadReport, Manifest, PluginStatus, Problem


class Registry:
    """A snapshot of the manifests in some directories, and the plugins loaded from it.

    paths        directories, searched in order; None is LAZYPLUG_PATH, then the installed plugins
    discover     also search `<sys.path entry>/<discover>/*/`
    disabled     plugins that never load
    only         disables every other plugin, apart from what these require
    config       {plugin: {key: value}}, overriding the manifests' [config]
    host         (name, version) of the application, which plugins may require
    threads      for the plugins' parallel loops; 0 is LAZYPLUG_THREADS, or else one per CPU
    log          log(level, plugin, message), with the levels of the logging module
    trust_index  believe each directory's index without looking at its files
    measure      "counts" or "times", for calls()
    cache_dir    a folder in which to keep indexes, for a quicker start; None is LAZYPLUG_CACHE_DIR
    isolated     plugins that each run in a process of their own, so that a crash is an error; "*" is all
    timeout      the seconds that a call to one of those may take
    """

    __module__ = "lazyplug"

    def __init__(
        self,
        paths: "_options.Paths | None" = None,
        *,
        discover: str | None = None,
        disabled: "Iterable[str]" = (),
        only: "Iterable[str] | None" = None,
        config: "_options.Config | None" = None,
        host: tuple[str, str] | None = None,
        threads: int = 0,
        log: "_options.Log | None" = None,
        trust_index: bool = False,
        measure: "_options.Measure | None" = None,
        cache_dir: "_options.Path | None" = None,
        isolated: "Iterable[str]" = (),
        timeout: float | None = None,
    ) -> None:
        given: _options.Options = {
            "discover": discover,
            "disabled": disabled,
            "only": only,
            "config": config,
            "host": host,
            "threads": threads,
            "log": log,
            "trust_index": trust_index,
            "measure": measure,
            "cache_dir": cache_dir,
            "isolated": isolated,
            "timeout": timeout,
        }
        self._begin(_options.check(paths, given))

    def _begin(self, options: "dict[str, Any]") -> None:
        self._options = options
        self._identity = os.urandom(16)
        self._closed = False
        # Racing threads agree through dict.setdefault, so there is no lock to deadlock on or to inherit.
        self._opened: dict[None, _native.Registry] = {}
        self._homes: dict[str, Home] = {}
        self._start()

    def _start(self) -> None:
        self._open()

    def _open(self) -> "_native.Registry":
        if not self._opened:
            from . import _native

            options = _options.native_options(self._options) | {"owner": ref(self)}
            self._opened.setdefault(None, _native.open(options))
        return self._opened[None]

    def _module_name(self, plugin: str) -> str:
        return f"lazyplug.Registry.{plugin}"  # never importable, so never mistaken for another module

    def _home(self, plugin: str) -> Home:
        plugin = check_name(plugin)
        if plugin not in self._homes:
            self._homes.setdefault(plugin, Home(self, self._open(), plugin, self._module_name(plugin)))
        return self._homes[plugin]

    def names(self) -> list[str]:
        """The plugins that are not disabled, broken ones too, sorted."""
        return self._open().names()

    def module(self, name: str) -> "ModuleType":
        """The plugin's proxy module. Loads nothing; raises PluginError if there is no usable manifest."""
        return self._home(name).module

    def providers(
        self, interface: str, accept: "Callable[[Manifest], object] | None" = None, /, **metadata: object
    ) -> "list[ModuleType]":
        """The proxy modules of the plugins that provide the interface, best first. Loads nothing.

        Each keyword must equal that key of a plugin's [metadata], or be in it if that is a list.
        `accept` is asked with the manifest. Plugins that cannot load are left out.
        """
        native = self._open()
        if not check_name(interface, "an interface's id").partition("/")[2].isdigit():
            raise ValueError(
                f"an interface's id ends in its major version, as in 'mylib.codec/1', not {interface!r}"
            )
        names = native.providers(interface.encode(errors="backslashreplace").decode())
        if metadata:
            names = [name for name in names if _matches(native.manifest(name)[5] or {}, metadata)]
        if accept is not None:
            names = [name for name in names if accept(self.manifest(name))]
        return [self.module(name) for name in names if native.status(name)[1] is None]

    def manifest(self, name: str) -> "Manifest":
        """What the plugin's manifest says. Loads nothing."""
        from ._reports import Manifest

        version, description, file, functions, config, metadata = self._open().manifest(check_name(name))
        return Manifest(name, version, description, file, tuple(functions), config or {}, metadata or {})

    def status(self, name: str) -> "PluginStatus":
        """The plugin's state, and the error if it cannot be used. Loads nothing."""
        from ._reports import PluginStatus

        return PluginStatus(*self._open().status(check_name(name)))

    def loaded(self) -> list[str]:
        """The plugins loaded so far, in load order."""
        return self._open().loaded() if self._opened else []

    def problems(self) -> "list[Problem]":
        """What is wrong with the manifests or the options."""
        from ._reports import Problem

        return [Problem(*row) for row in self._open().problems()]

    def preload(self, names: "Iterable[str]") -> None:
        """Loads these plugins now. Tries them all, and raises the first failure."""
        self._open().preload(check_names(names, "names"))

    def retry(self, name: str) -> None:
        """Forgets the failures of this plugin and of what it requires, and loads it."""
        self._open().retry(check_name(name))

    def rescan(self) -> "Changes":
        """Reads the directories again. Loads nothing, and leaves running plugins as they are."""
        from ._reports import Changes, Problem

        paths = [os.fsencode(path) for path in directories(self._options)]
        added, removed, changed, problems = self._open().rescan(paths)
        for name in {*added, *changed}.difference(self.loaded()):
            self._refresh(name, keep_functions=False)
        return Changes(added, removed, changed, [Problem(*row) for row in problems])

    def reload(self, name: str) -> None:
        """Starts the plugin's new code beside the old, and moves its functions to it.

        Handles keep the old code until they are released. After an error, the old code goes on serving.
        """
        running = name in self.loaded()
        self._open().reload(check_name(name))
        self._refresh(name, keep_functions=running)

    def _refresh(self, plugin: str, keep_functions: bool) -> None:
        if plugin in self._homes and self._open().has_manifest(plugin):
            self._homes[plugin].fill(self._open(), keep_functions)

    def close(self) -> None:
        """Waits for running calls, then stops the plugins. Later calls raise PluginError."""
        self._closed = True
        self._open().close()

    def loads(self) -> "LoadReport":
        """Every attempt to load a plugin, with its cause and cost. Prints as a tree."""
        from ._reports import LoadReport

        return LoadReport(*self._open().loads())

    def calls(self) -> "CallReport":
        """The calls made while `measure`, LAZYPLUG_STATS or a profile was on. Prints as a table."""
        from ._reports import CallReport

        return CallReport(self._open().calls())

    def profile(self) -> "AbstractContextManager[CallReport]":
        """Times every thread's calls during a `with` block. The report is filled when the block ends."""
        from ._reports import profile

        return profile(self._open())

    def __enter__(self) -> "Self":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        paths = self._options["paths"]
        return f"lazyplug.Registry({'' if paths is None else paths})"

    def __copy__(self) -> "Self":
        return self

    def __deepcopy__(self, memo: object) -> "Self":
        return self

    def __reduce__(self) -> "tuple[Any, ...]":
        return _restore, (self._identity, self._options)


def _matches(metadata: "dict[str, Any]", wanted: dict[str, object]) -> bool:
    def has(key: str, value: object) -> bool:
        return key in metadata and (
            metadata[key] == value or (isinstance(metadata[key], list) and value in metadata[key])
        )

    return all(has(key, value) for key, value in wanted.items())


# A worker receives the same registry with every task, and should start its plugins once.
_MAX_RESTORED = 16
_restored: dict[bytes, Registry] = {}


def _restore(identity: bytes, options: "dict[str, Any]") -> Registry:
    registry = _restored.get(identity)
    if registry is not None and not registry._closed:
        return registry
    fresh = Registry.__new__(Registry)
    # The first release's pickles lack these.
    fresh._begin({"start": "", "cache_dir": None, "isolated": [], "timeout": None, **options})
    fresh._identity = identity
    if registry is not None:
        _restored.pop(identity, None)
    for oldest in list(_restored)[: 1 - _MAX_RESTORED]:
        _restored.pop(oldest, None)
    return _restored.setdefault(identity, fresh)

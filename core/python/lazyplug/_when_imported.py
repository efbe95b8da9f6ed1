"""when_imported: work that waits until someone else imports a module.

The import system clears `__spec__._initializing` as a module's body ends. Watching that, and not wrapping the
loader, leaves loaders as they are and also serves a module that is already half-way through its import.
"""

import sys
from _frozen_importlib import _lock_unlock_module  # type: ignore[attr-defined]

from ._importing import ModuleType, absolute_name, is_running

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from importlib.machinery import ModuleSpec

# No lock guards this: list.append and list.pop are atomic, so each callback is taken exactly once.
_waiting: "dict[str, list[Callable[[ModuleType], object]]]" = {}
_searching: set[str] = set()  # guarded by the interpreter's import lock, under which finders run


def _run_callbacks(name: str, module: ModuleType) -> None:
    while True:
        try:
            callback = _waiting[name].pop(0)
        except IndexError:
            return
        try:
            callback(module)
        except BaseException:
            _run_callbacks(name, module)  # one failure must not cost the others their turn
            raise


def _finish_import(name: str) -> None:
    module = sys.modules.get(name)
    if module is None:  # the body raised; the callbacks wait for another attempt
        return
    parent, _, child = name.rpartition(".")
    if parent in sys.modules:  # the import system binds this only after we return
        setattr(sys.modules[parent], child, module)
    _run_callbacks(name, module)


def _watch(name: str, spec: "ModuleSpec") -> None:
    plain = type(spec)

    def set_attribute(self: "ModuleSpec", attribute: str, value: object) -> None:
        if attribute != "_initializing" or value:
            plain.__setattr__(self, attribute, value)
            return
        object.__setattr__(self, "__class__", plain)
        try:
            _finish_import(name)  # while the flag is still set, so that other importers wait
        finally:
            setattr(self, attribute, value)
        if _waiting[name]:  # registered by another thread in the last instant
            _finish_import(name)

    watched = type(plain.__name__, (plain,), {"__setattr__": set_attribute, "__slots__": ()})
    object.__setattr__(spec, "__class__", watched)


class _Watcher:
    """Finds nothing itself: it marks what the finders after it find."""

    @classmethod
    def find_spec(
        cls, name: str, path: "Sequence[str] | None" = None, target: ModuleType | None = None
    ) -> "ModuleSpec | None":
        if not _waiting.get(name) or name in _searching:
            return None
        _searching.add(name)  # other hooks ask every finder too, this one included
        try:
            for finder in list(sys.meta_path):
                if hasattr(finder, "find_spec") and (spec := finder.find_spec(name, path, target)):
                    _watch(name, spec)
                    return spec
            return None
        finally:
            _searching.discard(name)


def when_imported(name: str, callback: "Callable[[ModuleType], object]") -> None:
    """Calls `callback(module)` once, as soon as module `name` has been imported: now, if it already has.

    It never imports the module. An exception from the callback reaches whoever did.
    """
    name = absolute_name(name, None)
    if not callable(callback):
        raise TypeError(f"the callback for {name!r} must be callable, not {type(callback).__name__}")
    _waiting.setdefault(name, []).append(callback)
    if name not in sys.modules:
        # It stays for good: removing a finder makes another thread's search skip the next one.
        if _Watcher not in sys.meta_path:
            sys.meta_path.insert(0, _Watcher)
        _lock_unlock_module(name)  # another thread may be past the finders, yet not in sys.modules
    module = sys.modules.get(name)
    if module is None:
        return
    if is_running(module) and module.__spec__ is not None:
        _watch(name, module.__spec__)
    if not is_running(module) and name in sys.modules:
        _run_callbacks(name, sys.modules[name])

"""Imports on behalf of an attribute access, from any thread. Needed at a first use, and not before."""

import sys
from _thread import RLock, get_ident

from ._modules import ModuleType, bootstrap, is_running, namespace

# An eager package runs its modules one after another, and they rely on that. So first uses take turns, by
# top-level package. A turn is no more than a courtesy: one that stalls for this many seconds is ignored.
_PATIENCE = 1.0
_turns: dict[str, RLock] = {}


def is_from(thing: object, module: str) -> bool:
    """Whether a function or class was defined in the same top-level package."""
    return str(getattr(thing, "__module__", "")).partition(".")[0] == module.partition(".")[0]


def is_settled(name: str, module: object) -> bool:
    """Whether it may be kept: it has been run to the end, and is no mock that a test put in sys.modules."""
    if namespace(module).get("__spec__") is None:  # a module may replace itself with an object of its own
        return is_from(type(module), name)
    return not is_running(module)


def importing_thread(name: str) -> int | None:
    reference = bootstrap._module_locks.get(name)
    return getattr(reference and reference(), "owner", None)


def load(name: str) -> ModuleType:  # pickles name it
    module = sys.modules.get(name)
    if module is not None and not is_running(module):
        return module
    top = name.partition(".")[0]
    while not _wait_for(turn := _turns.setdefault(top, RLock())):
        if _turns.get(top) is turn:  # its holder may be waiting for us
            _turns.pop(top, None)
    try:
        return _import(name)
    finally:
        turn.release()


def _wait_for(turn: RLock) -> bool:
    """Takes the turn, waiting for as long as modules keep arriving."""
    count = -1
    while count != (count := len(sys.modules)):
        if turn.acquire(timeout=_PATIENCE):
            return True
    return False


def _import(name: str, retries: int = 2) -> ModuleType:
    # Python locks a module before its package, and so deadlocks with a thread that runs the package.
    if package := name.rpartition(".")[0]:
        _import(package)
    try:
        # Unlike importlib.import_module, __import__ shows in -X importtime.
        module = __import__(name, {}, None, ("__name__",))
    except AttributeError as error:
        # hasattr and `from ... import` would take this for a missing name, and drop its traceback.
        raise ImportError(f"importing {name!r} raised AttributeError: {error}", name=name) from error
    except bootstrap._DeadlockError:  # with another thread's import statement, which can now finish
        if not retries:
            raise
    else:
        # Absent if we waited for another thread whose import then failed. Ours will say why.
        if name in sys.modules or not retries:
            return sys.modules.get(name, module)
    return _import(name, retries - 1)


def _before_fork() -> None:
    for turn in list(_turns.values()):
        if _wait_for(turn):
            turn.release()


def _in_child() -> None:
    """Forgets the imports of threads that did not come along, which would otherwise never end."""
    if not all(turn.acquire(blocking=False) for turn in _turns.values()):
        for name in list(bootstrap._module_locks):
            if importing_thread(name) not in (None, get_ident()):
                del bootstrap._module_locks[name]
                if is_running(sys.modules.get(name)):
                    del sys.modules[name]
    _turns.clear()


if sys.platform != "win32":
    from posix import register_at_fork

    register_at_fork(before=_before_fork, after_in_child=_in_child)

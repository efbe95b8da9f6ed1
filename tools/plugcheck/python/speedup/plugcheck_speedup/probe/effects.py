"""Notices what code changes outside itself: registries, patched attributes, and the state of the process."""

import _signal  # type: ignore[import-not-found]
import atexit
import gc
import os
import sys

from .objects import (
    ATOMS,
    CONTAINERS,
    Function,
    Module,
    children,
    describe,
    fact,
    label,
    namespace,
    pairs,
    storage,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    # The module that holds the state, the way from there to it, and what it has gained.
    Change = tuple[str, tuple[str, ...], list[str]]

MAX_DEPTH = 3  # steps from a module to a registry
MAX_FAN_OUT = 200  # a larger container is watched, but its members are not
GROUP_SIZE = 128

# State that fills itself when it is needed.
PASSING_WORDS = (
    "cache",
    "memoi",
    "interned",
    "_lock",
    "warningregistry",
    "_value2member_map_",
    "__builtins__",
    "__spec__",
)
COUNTER_WORDS = ("count", "next", "id", "index", "seq", "serial", "version")
PASSING_MODULES = {"__main__", "_frozen_importlib", "plugcheck_speedup", "threading", "typing", "weakref"}
PASSING_PATHS = {
    ("builtins", "__plugcheck__"),
    ("logging", "Logger", "manager"),
    ("logging", "_handlerList"),
    ("logging", "_handlers"),
    ("sys", "lazy_modules"),
    ("typing_extensions", "_overload_registry"),
}
AUDITED = {
    "ctypes.dlopen": "the loaded libraries",
    "_thread.start_new_thread": "the running threads",
    "_thread.start_joinable_thread": "the running threads",
    "os.chdir": "the working directory",
    "os.mkdir": "the file system",
    "sys.addaudithook": "the audit hooks",
}


class Watch:
    def __init__(self, owner: object, holder: str, path: "tuple[str, ...]") -> None:
        self.owner, self.holder, self.path = owner, holder, path
        self.container = storage(owner)
        self.pairs = pairs(self.container)
        self.referents = gc.get_referents(self.container)


def differ(now: "list[object]", then: "list[object]") -> bool:
    try:
        return now != then  # quick, since identical members are not compared
    except Exception:
        return True


class Watcher:
    def __init__(self, package: str, on_event: "Callable[[str], None]") -> None:
        """`on_event` is told at once what part of the process has changed."""
        self.package, self.on_event = package, on_event
        self.seen: dict[int, object] = {}  # it keeps them alive, so that no id is used twice
        self.caches: dict[str, list[Any]] = {}
        self.overwritten: set[str] = set()  # the tables that have done more than gain entries
        self.groups: list[tuple[list[Watch], list[object], list[object]]] = []
        self.process = self.process_state()
        sys.addaudithook(self.audit)
        self.spy(sys.modules["codecs"], "register", "the codecs")
        self.spy(sys.stdout, "write", "the output")

    def spy(self, owner: object, name: str, what: str) -> None:
        function = getattr(owner, name)

        def call(*arguments: object) -> object:
            self.on_event(what)
            return function(*arguments)

        setattr(owner, name, call)

    def audit(self, event: str, arguments: "tuple[Any, ...]") -> None:
        writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if (writes or event in AUDITED) and not is_caching_bytecode(sys._getframe(1).f_code.co_filename):
            self.on_event(AUDITED.get(event, "the file system"))

    def process_state(self) -> "dict[str, object]":
        return {
            "what runs at exit": atexit._ncallbacks(),
            "the signal handlers": [_signal.getsignal(number) for number in range(1, min(32, _signal.NSIG))],
            "the recursion limit": sys.getrecursionlimit(),
        }

    def add_module(self, name: str) -> None:
        module = sys.modules.get(name)
        if issubclass(type(module), Module) and name.partition(".")[0] not in PASSING_MODULES:
            self.add(module, name, ())

    def add(self, value: object, holder: str, path: "tuple[str, ...]") -> None:
        kind = type(value)
        if kind in ATOMS or id(value) in self.seen or (path and issubclass(kind, Module)):
            return
        if kind is Function and len(path) > 1:
            return
        if issubclass(kind, type) and not f"{holder}.".startswith(f"{self.package}.") and self.is_own(value):
            return  # it is watched as part of its own module
        self.seen[id(value)] = value
        if (holder, *path) in PASSING_PATHS or (path and is_passing(path[-1])):
            if len(path) == 1 and issubclass(kind, dict):
                self.caches.setdefault(holder, []).append(value)
            return
        if issubclass(kind, CONTAINERS) or namespace(value):
            if not self.groups or len(self.groups[-1][0]) == GROUP_SIZE:
                self.groups.append(([], [], []))
            watch = Watch(value, holder, path)
            watches, containers, referents = self.groups[-1]
            watches.append(watch)
            containers.append(watch.container)
            referents += watch.referents
        self.add_members(children(value), holder, path)

    def add_members(self, members: "list[tuple[Any, Any]]", holder: str, path: "tuple[str, ...]") -> None:
        if len(path) < MAX_DEPTH and (len(members) <= MAX_FAN_OUT or not path):
            for key, member in members:
                if type(member) not in ATOMS and id(member) not in self.seen:
                    self.add(member, holder, (*path, label(key)))

    def changes(self) -> "list[Change]":
        """Since the last call."""
        found: list[Change] = []
        grown = []
        for watches, containers, referents in self.groups:
            if not differ(now := gc.get_referents(*containers), referents):
                continue
            referents[:] = now
            for watch in watches:
                if differ(now := gc.get_referents(watch.container), watch.referents):
                    old, watch.pairs, watch.referents = watch.pairs, pairs(watch.container), now
                    before = {id(key): value for key, value in old}
                    new = [(k, v) for k, v in watch.pairs if before.get(id(k), watch) is not v]
                    grown.append((new, watch.holder, watch.path))
                    if len(watch.pairs) != len(old) + len(new):
                        self.overwritten.add(".".join((watch.holder, *watch.path)))
                    found += self.compare(watch, before, new)
        for members, holder, path in grown:
            self.add_members(members, holder, path)
        process, self.process = self.process, self.process_state()
        found += [("", (what,), []) for what in process if process[what] != self.process[what]]
        return found

    def compare(self, watch: Watch, before: "dict[int, Any]", new: "list[tuple[Any, Any]]") -> "list[Change]":
        found: list[Change] = []
        gained = []
        for key, value in new:
            old = before.get(id(key), watch)
            if not self.matters(watch, key, value, old):
                continue
            if type(value) in CONTAINERS and type(old) is type(value):  # as after `table = table | more`
                known = {fact(*pair) for pair in pairs(old)}
                more = [words for pair in pairs(value) if (words := fact(*pair)) not in known]
                found.append((watch.holder, (*watch.path, label(key)), more))
            else:
                gained.append(fact(key, value))
        if gained or (len(watch.pairs) < len(before) and watch.container is not sys.modules):
            found.append((watch.holder, watch.path, gained))
        return found

    def is_own(self, value: object) -> bool:
        return f" {self.package}." in f" {describe(value)}"

    def matters(self, watch: Watch, key: object, value: object, old: object) -> bool:
        """`old` is `watch` for a new key."""
        name = label(key)
        if issubclass(type(value), Module):  # the import system's own book-keeping
            return namespace(value).get("__name__") not in (name, f"{watch.holder}.{name}")
        if is_passing(name) and watch.container is not watch.owner:
            return False
        if type(old) is int and any(word in name.lower() for word in COUNTER_WORDS):
            return False
        if self.is_own(value):
            # What is filed under a class cannot be looked up before the class exists.
            by_class = watch.holder == "copyreg" or watch.path[-1:] == ("registry",)
            return not (by_class and key is not value and describe(key).startswith(f"class {self.package}."))
        if watch.container is watch.owner:
            return not self.goes_with_cache(watch, key)
        # An attribute that makes itself at its first use is no one's doing.
        makes_attributes = "__getattr__" in watch.container or hasattr(type(watch.owner), "__getattr__")
        is_private_slot = old is None and name.startswith("_")
        return not (is_private_slot or (old is watch and (makes_attributes or name == "__annotations__")))

    def goes_with_cache(self, watch: Watch, key: object) -> bool:
        """A private table that has the same keys as a cache beside it is part of that cache."""
        caches = self.caches.get(watch.holder, ())
        if not caches or not watch.path[0].startswith("_"):
            return False
        texts = {id(part) for part in parts_of(key) if type(part) is str}
        return any(
            id(part) in texts for cache in caches for other in dict.keys(cache) for part in parts_of(other)
        )


def parts_of(key: object) -> "tuple[object, ...]":
    return key if type(key) is tuple else (key,)


def is_caching_bytecode(caller: str) -> bool:
    return "importlib._bootstrap" in caller


def is_passing(name: str) -> bool:
    return any(word in name.lower() for word in PASSING_WORDS)

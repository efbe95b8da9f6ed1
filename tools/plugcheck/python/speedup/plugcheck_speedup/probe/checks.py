"""Observations to compare before and after a patch. What must happen first gets a fork of its own."""

import os
import sys

from .effects import is_passing
from .job import answer, read_job, run
from .objects import CONTAINERS, Module, describe, fact, facts_at, namespace, pairs
from .system import in_fork, set_alarm

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def try_import(name: str, seconds: int, then: str = "") -> "BaseException | None":
    set_alarm(seconds)
    try:
        __import__(name)
        exec(then, {})
    except BaseException as error:
        return error
    finally:
        set_alarm(0)
    return None


def frames_of(error: BaseException) -> "list[Any]":
    frames, step = [], error.__traceback__
    while step:
        frames.append(step.tb_frame)
        step = step.tb_next
    return frames + (frames_of(error.__cause__) if error.__cause__ else [])


def modules_of(error: BaseException) -> "list[str]":
    return [
        frame.f_globals.get("__name__") for frame in frames_of(error) if frame.f_code.co_name == "<module>"
    ]


def in_words(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".splitlines()[0]


def import_first(name: str, wanted: "list[str]", seconds: int) -> "dict[str, Any]":
    """The failures among `wanted`, which are `name` or lie within it. They all start by importing `name`."""
    if error := try_import(name, seconds):
        return dict.fromkeys(wanted, (in_words(error), modules_of(error)))
    branches: dict[str, list[str]] = {}
    for other in wanted:
        if other not in sys.modules and other != name:
            branches.setdefault(f"{name}.{other[len(name) + 1 :].partition('.')[0]}", []).append(other)
    failures: dict[str, Any] = {}
    for child, within in branches.items():
        died: dict[str, Any] = dict.fromkeys(within, ("it crashes or hangs", []))
        failures |= in_fork(child, lambda: import_first(child, within, seconds), died)  # noqa: B023
    return failures


def imports(job: "dict[str, Any]") -> "dict[str, Any]":
    """A stage has libraries that all its modules, and all later ones, import in any case."""
    failures: dict[str, Any] = {}
    for libraries, modules in job["stages"]:
        for name in libraries:
            try_import(name, job["seconds"])
        failures |= import_first(job["package"], modules, job["seconds"])
    return failures


def public_names(name: str, with_contents: bool) -> "dict[str, str]":
    module = sys.modules[name]
    found = {}
    listed = namespace(module).get("__all__", ())
    for key in {*dir(module), *listed, *namespace(module)}:
        try:
            value = namespace(module)[key] if key == "__all__" else getattr(module, key)
        except Exception:
            continue
        if key.startswith("_") and key not in ("__all__", "__version__") and key not in listed:
            if not issubclass(type(value), Module) and not is_passing(key) and key != "__annotations__":
                found[key] = "private"
            continue
        found[key] = describe(value)
        if with_contents and type(value) in CONTAINERS:
            found[key] += digest(value)
    return found


def digest(container: object) -> str:
    return f" {hash(tuple(sorted(fact(*pair) for pair in pairs(container)))):x}"


def private_tables(name: str) -> "dict[str, str]":
    """The containers of a module and of its classes, which a definition that was put off may have filled."""
    scope = namespace(sys.modules[name])
    found = {key: value for key, value in scope.items() if key.startswith("_")}
    for owner, value in scope.items():
        if issubclass(type(value), type) and namespace(value).get("__module__") == name:
            found |= {f"{owner}.{key}": member for key, member in namespace(value).items()}
    tables = {key: value for key, value in found.items() if type(value) in CONTAINERS}
    return {
        key: digest(value) for key, value in tables.items() if not key.endswith("__") and not is_passing(key)
    }


def names(job: "dict[str, Any]") -> "dict[tuple[str, str], str]":
    """Each public name as it is when it is asked for early, and once all has loaded in another order."""

    def early() -> "dict[tuple[str, str], str]":
        found: dict[tuple[str, str], str] = {}
        for name in job["modules"]:
            if not try_import(name, job["seconds"]):
                found |= {(name, key): words for key, words in public_names(name, False).items()}
        return found

    def moved_imports() -> "dict[tuple[str, str], str]":
        failures = {}
        for name, statement in job["statements"]:
            try:
                __import__(name)
                exec(statement, {"__name__": name, "__package__": sys.modules[name].__package__})
            except Exception as error:
                failures[name, ""] = f"can no longer run its own import: {in_words(error)}"
        return failures

    found = in_fork("early", early, {})
    failures: dict[tuple[str, str], str] = in_fork("moved", moved_imports, {})
    loaded = [name for name in reversed(job["modules"]) if not try_import(name, job["seconds"])]
    tables = {(name, f"{key}[...]"): words for name in loaded for key, words in private_tables(name).items()}
    late = {(name, key): words for name in loaded for key, words in public_names(name, True).items()}
    return failures | {place: f"{words}\n{late.get(place)}" for place, words in found.items()} | tables


def find_clash(error: BaseException, package: str) -> "tuple[str, str, str, str] | None":
    """A registration that was put off may find its key taken, by a default that the library made meanwhile.

    Gives the registering function, the table's module and name, and the key as that function can write it.
    """
    frames = frames_of(error)
    ours = [frame for frame in frames if f"{frame.f_globals.get('__name__')}.".startswith(f"{package}.")]
    if not ours:
        return None
    spellings: dict[int, str] = {}
    for name, value in ours[-1].f_locals.items():
        spellings |= {
            id(member): f"{name}.{key}" for key, member in namespace(value).items() if key[0] != "_"
        }
    spellings |= {id(value): name for name, value in ours[-1].f_locals.items()}
    variables = {id(value) for value in frames[-1].f_locals.values()}  # of the code that refuses
    held = (value for frame in frames for value in frame.f_locals.values())
    for scope in [*(namespace(value) for value in held if type(value) is Module), frames[-1].f_globals]:
        for name, table in scope.items():
            if type(table) is dict and (id(table) in variables or name in frames[-1].f_code.co_names):
                taken = set(map(id, table)) & variables & spellings.keys()
                if len(taken) == 1:
                    work = f"{ours[-1].f_globals['__name__']}:{ours[-1].f_code.co_name}"
                    return work, scope["__name__"], name, spellings[taken.pop()]
    return None


def registries(job: "dict[str, Any]") -> "dict[str, Any]":
    """What the registries hold for someone who runs the entry, and then imports only their module."""
    run(job["entry"], "--use")

    def look(holder: str) -> "dict[str, Any]":
        if error := try_import(holder, job["seconds"], job["fills"].get(holder, "")):
            chain = modules_of(error)
            return {"error": in_words(error), "chain": chain, "clash": find_clash(error, job["package"])}
        return {"facts": {path: facts_at(holder, path) for path in job["paths"][holder]}}

    died = {"error": "it crashes or hangs"}
    return {holder: in_fork(holder, lambda: look(holder), died) for holder in job["paths"]}  # noqa: B023


def fetches_submodule(job: "dict[str, Any]") -> bool:
    """Whether a package imports this submodule by itself when it is asked for it."""
    parent, _, child = job["module"].rpartition(".")
    if try_import(parent, job["seconds"]):
        return False
    namespace(sys.modules[parent]).pop(child, None)
    return hasattr(sys.modules[parent], child)


def main() -> None:
    job = read_job()
    run(job["setup"], "--setup")
    if job["check"] in ("imports", "names"):  # importing a stray script may write files
        try_import(job["package"], job["seconds"])
        sys.path[:] = map(os.path.abspath, sys.path)
        os.chdir(job["folder"])
    result = globals()[job["check"]](job)
    if "route" not in job:  # else it stands in for a fork, which it never came to
        answer(result)
    os._exit(0)

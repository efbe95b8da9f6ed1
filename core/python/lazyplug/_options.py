"""A registry's options: checked when given, and kept as plain data, which is what a Registry pickles as."""

import os

from ._discovery import directories
from ._prefix import worker

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping
    from typing import Any, Literal, TypeAlias, TypedDict

    Path: TypeAlias = str | os.PathLike[str]
    Paths: TypeAlias = Path | Iterable[Path]
    Config: TypeAlias = Mapping[str, Mapping[str, Any]]
    Log: TypeAlias = Callable[[int, str, str], object]
    Measure: TypeAlias = Literal["counts", "times"]

    class Options(TypedDict, total=False):
        discover: str | None
        disabled: Iterable[str]
        only: Iterable[str] | None
        config: Config | None
        host: tuple[str, str] | None
        threads: int
        log: Log | None
        trust_index: bool
        measure: Measure | None
        cache_dir: Path | None
        isolated: Iterable[str]
        timeout: float | None


_MEASURES = (None, "counts", "times")
_MAX_THREADS = 2**32 - 1


def check_name(name: str, what: str = "a plugin's name") -> str:
    if not isinstance(name, str):
        raise TypeError(f"{what} must be a str, not {type(name).__name__}")
    return name.encode(errors="backslashreplace").decode()


def check_names(names: "Iterable[str]", what: str) -> list[str]:
    if isinstance(names, str | bytes) or not hasattr(names, "__iter__"):
        raise TypeError(f"{what} must be a list of plugin names, not {type(names).__name__}")
    return [check_name(name) for name in names]


def _check_paths(paths: "Paths") -> list[str]:
    several = [paths] if isinstance(paths, str | bytes | os.PathLike) else paths
    if not hasattr(several, "__iter__"):
        raise TypeError(f"paths must be a directory or a list of them, not {type(paths).__name__}")
    found = [os.fsdecode(path) for path in several]
    for path in found:
        if not path or "\0" in path:
            raise ValueError(f"{path!r} is not the name of a directory")
    # Unlike abspath, this leaves "link/.." its meaning.
    return [path if os.path.isabs(path) else os.path.join(os.getcwd(), path) for path in found]


def _working_directory() -> str:
    try:
        return os.getcwd()
    except OSError:  # it has been removed
        return ""


def _check_config(config: "Config") -> "dict[str, dict[str, Any]]":
    if not hasattr(config, "items") or not all(hasattr(table, "items") for table in config.values()):
        raise TypeError("config must map plugins to their settings, as in {'plugin': {'key': 1}}")
    return {
        check_name(plugin): {check_name(key, "a setting's name"): value for key, value in table.items()}
        for plugin, table in config.items()
    }


def check(paths: "Paths | None", given: "Options") -> "dict[str, Any]":
    """Returns Registry's keyword arguments and `start`, which mean the same in any working directory."""
    options: dict[str, Any] = {**given, "paths": None if paths is None else _check_paths(paths)}
    if paths is None and "LAZYPLUG_PATH" in os.environ:  # the program may have set it since the import
        from ._search_path import anchor

        anchor()
    options["start"] = _working_directory()  # for what is still relative in LAZYPLUG_PATH when it is read
    options["disabled"] = check_names(given["disabled"], "disabled")
    options["config"] = _check_config(given["config"] or {})
    options["trust_index"] = bool(given["trust_index"])
    if given["only"] is not None:
        options["only"] = check_names(given["only"], "only")
    if (discover := given["discover"]) is not None and not check_name(discover, "discover").isidentifier():
        raise ValueError(f"discover must be the name of a folder, such as 'mylib_plugins', not {discover!r}")
    if (host := given["host"]) is not None:
        if not isinstance(host, tuple | list) or len(host) != 2:
            raise TypeError(f"host must be a (name, version) pair, not {host!r}")
        options["host"] = tuple(check_name(part, "the host's name or version") for part in host)
    if not isinstance(threads := given["threads"], int):
        raise TypeError(f"threads must be an int, not {type(threads).__name__}")
    if not 0 <= threads <= _MAX_THREADS:
        raise ValueError(f"threads must be a number of threads, or 0 for one per CPU, not {threads}")
    options["threads"] = int(threads)
    if given["log"] is not None and not callable(given["log"]):
        raise TypeError("log must be callable, as log(level, plugin, message)")
    if given["measure"] not in _MEASURES:
        raise ValueError(f"measure must be None, 'counts' or 'times', not {given['measure']!r}")
    if (cache_dir := given["cache_dir"]) is not None:
        if not isinstance(cache_dir, str | bytes | os.PathLike):
            raise TypeError(f"cache_dir must be a directory, not {type(cache_dir).__name__}")
        [options["cache_dir"]] = _check_paths(cache_dir)
    options["isolated"] = check_names(given["isolated"], "isolated")
    if (timeout := given["timeout"]) is not None:
        if isinstance(timeout, bool) or not isinstance(timeout, int | float):
            raise TypeError(f"timeout must be a number of seconds, not {type(timeout).__name__}")
        if not timeout > 0:
            raise ValueError(f"timeout must be more than 0 seconds, or None for no limit, not {timeout}")
    return options


def native_options(options: "dict[str, Any]") -> "dict[str, Any]":
    config = options["config"]
    return options | {
        "paths": [os.fsencode(path) for path in directories(options)],
        "config": [(plugin, key, value) for plugin, table in config.items() for key, value in table.items()],
        "measure": _MEASURES.index(options["measure"]),
        "cache_dir": os.fsencode(options["cache_dir"] or ""),
        "timeout": float(options["timeout"] or 0),
        "worker": os.fsencode(worker()) if options["isolated"] else b"",
    }

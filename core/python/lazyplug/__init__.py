"""Plugins and plain modules that load at their first use."""

# Each name is imported when first asked for, so that a program pays only for the parts it uses.
_HOMES = {
    "attach": "_attach",
    "lazy_import": "_lazy_import",
    "when_imported": "_when_imported",
}

__all__ = ["attach", "lazy_import", "when_imported"]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = globals()[name] = getattr(__import__(_HOMES[name], globals(), None, (name,), 1), name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})

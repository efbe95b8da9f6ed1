"""What attach, lazy_import and when_imported share. Imports built-in modules only, to cost nothing."""

import sys
from posix import environ  # the storage behind os.environ

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType as ModuleType
else:
    ModuleType = type(sys)


def is_eager() -> bool:
    return environ.get(b"LAZYPLUG_EAGER", b"") not in (b"", b"0")


def _is_module_name(name: str) -> bool:
    # A file's stem need not be an identifier: "migrations.0001_initial" imports.
    return all(part and f"_{part}".replace("-", "_").isidentifier() for part in name.split("."))


def absolute_name(name: str, package: str | None) -> str:
    """Resolves leading dots as `from ... import` would in `package`."""
    if not isinstance(name, str):
        raise TypeError(f"a module name must be a str, not {type(name).__name__}")
    rest = name.lstrip(".")
    level = len(name) - len(rest)
    if not (_is_module_name(rest) or (level and not rest)):
        raise ValueError(f"{name!r} is not a module name")
    if not level:
        return name
    if not package:
        raise ValueError(f"{name!r} is relative, but there is no package for it to be relative to")
    parents = package.rsplit(".", level - 1)
    if len(parents) < level:
        raise ValueError(f"{name!r} reaches above the top of package {package!r}")
    return f"{parents[0]}.{rest}" if rest else parents[0]


def is_running(module: object) -> bool:
    """Whether the module's body has yet to finish."""
    return bool(getattr(getattr(module, "__spec__", None), "_initializing", False))


def is_settled(module: object) -> bool:
    """Whether it may be kept: it has been run to the end, and is no mock that a test put in sys.modules."""
    return getattr(module, "__spec__", None) is not None and not is_running(module)


def load(name: str) -> ModuleType:
    """Imports a module on behalf of an attribute access, under no lock but the import system's own."""
    while True:
        try:
            # Unlike importlib.import_module, __import__ shows in -X importtime.
            __import__(name, None, None, ("__name__",))
        except AttributeError as error:
            # hasattr and `from ... import` would take this for a missing name, and drop its traceback.
            raise ImportError(f"importing {name!r} raised AttributeError: {error}", name=name) from error
        # Absent if we waited for another thread whose import then failed. Ours will say why.
        if (module := sys.modules.get(name)) is not None:
            return module

"""A plugin as a module, made from its manifest.

It is an exact module with every function in its dict, because the interpreter reads no other kind as fast.
What would be methods of a subclass are entries of that dict.
"""

import sys
from _frozen_importlib import ModuleSpec

from ._spelling import missing_attribute

TYPE_CHECKING = False
if TYPE_CHECKING:
    from inspect import Signature
    from types import ModuleType
    from typing import Any, Protocol

    from . import _native

    class Owner(Protocol):
        """What keeps a plugin's one Home, and can be pickled to find it again."""

        def _home(self, plugin: str) -> "Home": ...
else:
    ModuleType = type(sys)


HOOKS = ("__getattr__", "__dir__", "__reduce_ex__")


class _TypeName(str):
    """An annotation that prints as the manifest spells it, with no quotes."""

    __slots__ = ()
    __repr__ = str.__str__


class Home:
    """What a plugin's module and its functions share."""

    def __init__(self, owner: "Owner", native: "_native.Registry", plugin: str, module_name: str) -> None:
        self.owner = owner
        self.plugin = plugin
        self.module = ModuleType(module_name)
        self.functions: dict[str, _native.Function] = {}
        self.fill(native, keep_functions=False)
        vars(self.module).update(
            __spec__=ModuleSpec(module_name, None, origin=self.module.__file__),
            __getattr__=self.missing,
            __dir__=self.names,
            __reduce_ex__=self.reduce_module,
        )

    def fill(self, native: "_native.Registry", keep_functions: bool) -> None:
        """Makes the module say what the manifest does. A function can stay if its signature is the same."""
        version, description, file, docs, _, _ = native.manifest(self.plugin)
        namespace = vars(self.module)
        for name in self.functions.keys() - docs.keys():
            del self.functions[name]
            namespace.pop(name, None)
        for name, doc in docs.items():
            if not keep_functions or name not in self.functions:
                self.functions[name] = namespace[name] = native.function(f"{self.plugin}.{name}", self)
            self.functions[name].__dict__ |= {
                "__name__": name,
                "__qualname__": name,
                "__module__": namespace["__name__"],
                "__doc__": doc or None,
            }
        namespace.update(__doc__=description or None, __all__=list(docs), __file__=file, __version__=version)

    def missing(self, name: str) -> object:
        raise missing_attribute(self.module.__name__, name, self.functions)

    def names(self) -> list[str]:
        return [name for name in list(vars(self.module)) if name not in HOOKS]

    def on_call(self) -> None:
        # A __getattr__ doubles the cost of every attribute read. From here on, suggestions are Python's own.
        vars(self.module).pop("__getattr__", None)

    @staticmethod
    def signature(rows: "list[list[Any]]", result: str) -> "Signature":
        from inspect import Parameter, Signature

        parameters = [
            Parameter(
                name,
                Parameter.KEYWORD_ONLY if keyword_only else Parameter.POSITIONAL_OR_KEYWORD,
                default=default[0] if default else Parameter.empty,
                annotation=_TypeName(kind),
            )
            for name, kind, keyword_only, *default in rows
        ]
        return Signature(parameters, return_annotation=_TypeName(result))

    def reduce_module(self, protocol: int) -> tuple[object, ...]:
        return _find_module, (self.owner, self.plugin)

    def reduce_function(self, name: str) -> tuple[object, ...]:
        return _find_function, (self.owner, name)

    def __reduce__(self) -> tuple[object, ...]:  # cloudpickle copies a module that it cannot import
        return _find_home, (self.owner, self.plugin)


# Pickles name these three.


def _find_home(owner: "Owner", plugin: str) -> Home:
    return owner._home(plugin)


def _find_module(owner: "Owner", plugin: str) -> ModuleType:
    return owner._home(plugin).module


def _find_function(owner: "Owner", name: str) -> object:
    plugin, _, function = name.partition(".")
    return getattr(owner._home(plugin).module, function)

"""A plugin as a module, made from its manifest.

It is an exact module with every function in its dict, because the interpreter reads no other kind as fast.
What would be methods of a subclass are entries of that dict.
"""

from _frozen_importlib import ModuleSpec

from ._importing import ModuleType
from ._spelling import missing_attribute

TYPE_CHECKING = False
if TYPE_CHECKING:
    from inspect import Signature
    from typing import Any

    from ._registry import Registry

HOOKS = ("__getattr__", "__dir__", "__reduce_ex__")


class _TypeName(str):
    """An annotation that prints as the manifest spells it, with no quotes."""

    __slots__ = ()
    __repr__ = str.__str__


class Home:
    """What a plugin's module and its functions share."""

    def __init__(self, registry: "Registry", plugin: str, module_name: str) -> None:
        native = registry._open()
        version, description, file, docs, _, _ = native.manifest(plugin)
        self.registry = registry
        self.plugin = plugin
        self.module = ModuleType(module_name, description or None)
        self.functions = {name: native.function(f"{plugin}.{name}", self) for name in docs}
        for name, function in self.functions.items():
            vars(function).update(
                __name__=name, __qualname__=name, __module__=module_name, __doc__=docs[name] or None
            )
        vars(self.module).update(
            self.functions,
            __all__=list(docs),
            __file__=file,
            __spec__=ModuleSpec(module_name, None, origin=file),
            __version__=version,
            __getattr__=self.missing,
            __dir__=self.names,
            __reduce_ex__=self.reduce_module,
        )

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
        return _find_module, (self.registry, self.plugin)

    def reduce_function(self, name: str) -> tuple[object, ...]:
        return _find_function, (self.registry, name)

    def __reduce__(self) -> tuple[object, ...]:  # cloudpickle copies a module that it cannot import
        return _find_home, (self.registry, self.plugin)


# Pickles name these three.


def _find_home(registry: "Registry", plugin: str) -> Home:
    return registry._home(plugin)


def _find_module(registry: "Registry", plugin: str) -> ModuleType:
    return registry.module(plugin)


def _find_function(registry: "Registry", name: str) -> object:
    plugin, _, function = name.partition(".")
    return getattr(registry.module(plugin), function)

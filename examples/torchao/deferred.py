"""Stand-ins for PyTorch registrations that wait until their subject is imported.

prove.py copies this file into its scratch copy of torchao, as torchao/_deferred.py.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import lazyplug

T = TypeVar("T")


def allow_in_graph(target: T) -> T:
    lazyplug.when_imported("torch._dynamo", lambda dynamo: dynamo.allow_in_graph(target))
    return target


def register_decomposition(ops: list[Any]) -> Callable[[T], T]:
    def decorate(function: T) -> T:
        def register(inductor: Any) -> None:
            # On import, Inductor gives each composite operator that exists by then a default entry.
            for op in ops:
                inductor.decompositions.pop(op.default, None)
            inductor.register_decomposition(ops)(function)

        lazyplug.when_imported("torch._inductor.decomposition", register)
        return function

    return decorate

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
        lazyplug.when_imported(
            "torch._inductor.decomposition", lambda module: module.register_decomposition(ops)(function)
        )
        return function

    return decorate

from typing import Any, Protocol, TypeAlias


class _Buffer(Protocol):
    def __buffer__(self, flags: int, /) -> memoryview: ...


class _DLPack(Protocol):
    def __dlpack__(self) -> Any: ...


class _NumpyScalar(Protocol):
    @property
    def __array_interface__(self) -> Any: ...


TensorLike: TypeAlias = _Buffer | _DLPack | _NumpyScalar

"""The stream and the allocator of the library that a call's device tensors come from. It imports none."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Caller:
    """For one call, whose first tensor is `like`. This one goes by the array API standard."""

    stream = 0  # the default one

    def __init__(self, like: "Any") -> None:
        self.like = like

    def export(self, array: "Any") -> object:
        """A DLPack capsule, whose data is ready for work on our stream."""
        stream = {"stream": self.stream} if self.stream else {}
        try:
            return array.__dlpack__(max_version=(1, 0), **stream)
        except TypeError:  # older than DLPack 1.0
            return array.__dlpack__(**stream)

    def empty(self, shape: tuple[int, ...], dtype: str) -> "Any":
        if not hasattr(self.like, "__array_namespace__"):
            name = type(self.like).__name__
            raise TypeError(f"a {name} names no library that could make a result on its device; pass `out`")
        library = self.like.__array_namespace__()
        return library.empty(shape, dtype=getattr(library, dtype), device=self.like.device)

    def result(self, array: "Any") -> object:
        """What Python gets for an array from `empty`, once the work on it is queued."""
        return array


class _Torch(Caller):
    def __init__(self, like: "Any") -> None:
        self.like = like
        self.torch = sys.modules["torch"]
        if like.is_cuda:
            self.stream = self.torch.cuda.current_stream(like.device).cuda_stream

    def empty(self, shape: tuple[int, ...], dtype: str) -> "Any":
        return self.torch.empty(shape, dtype=getattr(self.torch, dtype), device=self.like.device)


class _CuPy(Caller):
    def __init__(self, like: "Any") -> None:
        self.like = like
        self.cupy = sys.modules["cupy"]
        self.stream = self.cupy.cuda.get_current_stream(like.device.id).ptr

    def empty(self, shape: tuple[int, ...], dtype: str) -> "Any":
        with self.like.device:
            return self.cupy.empty(shape, dtype)


class _Jax(Caller):
    """JAX has no current stream, but has one that it waits for when it takes another library's array."""

    def __init__(self, like: "Any") -> None:
        self.like = like
        self.stream = like.device.get_stream_for_external_ready_events()

    def result(self, array: "Any") -> object:
        return array.__array_namespace__().from_dlpack(array)


_LIBRARIES = (("torch", "Tensor", _Torch), ("cupy", "ndarray", _CuPy), ("jax", "Array", _Jax))


def caller_of(like: object) -> Caller:
    for module, name, kind in _LIBRARIES:
        if isinstance(like, getattr(sys.modules.get(module), name, ())):
            return kind(like)
    return Caller(like)

"""The stream and the allocator of the library that a call's device tensors come from. It imports none."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_CUDA_TYPES = (2, 13)  # DLPack's, for ordinary and for managed memory


def _for_dlpack(stream: int, array: "Any") -> dict[str, int]:
    """DLPack calls CUDA's default stream 1. PyTorch would take no stream at all for "do not wait"."""
    if stream:
        return {"stream": stream}
    return {"stream": 1} if array.__dlpack_device__()[0] in _CUDA_TYPES else {}


class Caller:
    """For one call, whose first tensor is `like`. This one goes by the array API standard."""

    stream = 0  # the default one
    guests: "tuple[Caller, ...]" = ()  # one for each other library that has an array in the call

    def __init__(self, like: "Any") -> None:
        self.like = like

    def export(self, array: "Any") -> object:
        """A DLPack capsule, whose data is ready for work on our stream."""
        kind = _kind_of(array)
        if all(type(known) is not kind for known in (self, *self.guests)):
            self.guests += (kind(array),)
        stream = _for_dlpack(self.stream, array)
        try:
            return array.__dlpack__(max_version=(1, 0), **stream)
        except TypeError:  # older than DLPack 1.0
            return array.__dlpack__(**stream)

    def empty(self, shape: tuple[int, ...], dtype: str) -> "Any":
        try:
            library = self.like.__array_namespace__()
            empty, kind, device = library.empty, getattr(library, dtype), self.like.device
        except AttributeError as lack:
            raise TypeError(
                f"a {type(self.like).__name__} cannot make a {dtype} result on its device: {lack}. It needs "
                "`device` and `__array_namespace__`, as in the array API; or pass `out` if there is one"
            ) from None
        return empty(shape, dtype=kind, device=device)

    def finish(self) -> None:
        """Makes the guests' streams wait for the queued work, before they read or reuse their arrays."""
        for guest in self.guests:
            if guest.stream != self.stream:
                latest = self.latest()
                latest.__dlpack__(**_for_dlpack(guest.stream, latest))
            guest.finish()

    def latest(self) -> "Any":
        """An array whose export waits for all that is queued on our stream."""
        return self.like

    def result(self, array: "Any") -> object:
        """What Python gets for an array from `empty`."""
        return array


class _Torch(Caller):
    def __init__(self, like: "Any") -> None:
        self.like = like
        self.torch = sys.modules["torch"]
        if like.is_cuda:
            self.stream = self.torch.cuda.current_stream(like.get_device()).cuda_stream

    def empty(self, shape: tuple[int, ...], dtype: str) -> "Any":
        return self.torch.empty(shape, dtype=getattr(self.torch, dtype), device=self.like.device)

    def latest(self) -> "Any":
        return self.like.detach()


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
        [self.device] = like.devices()
        self.stream = self.device.get_stream_for_external_ready_events()

    def empty(self, shape: tuple[int, ...], dtype: str) -> "Any":
        return sys.modules["jax.numpy"].empty(shape, dtype, device=self.device)

    def finish(self) -> None:
        super().finish()
        # JAX reuses the memory of a dropped array in the order of its own stream. This makes that one wait.
        self.latest().__neg__()

    def latest(self) -> "Any":
        return self.result(self.empty((), "int8"))

    def result(self, array: "Any") -> object:
        return sys.modules["jax.numpy"].from_dlpack(array)


_LIBRARIES = (("torch", "Tensor", _Torch), ("cupy", "ndarray", _CuPy), ("jax", "Array", _Jax))


def _kind_of(array: object) -> type[Caller]:
    for module, name, kind in _LIBRARIES:
        if isinstance(array, getattr(sys.modules.get(module), name, ())):
            return kind
    return Caller


def caller_of(like: object) -> Caller:
    return _kind_of(like)(like)

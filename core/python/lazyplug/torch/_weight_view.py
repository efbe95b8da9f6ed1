"""What a quantized layer shows as its `weight`."""
# mypy: disable-error-code=import-not-found, allow-subclassing-any

from collections.abc import Callable
from typing import Any

import torch
from torch.utils._pytree import tree_leaves, tree_map_only

from . import _operators
from ._weights import Weights

# Some parents ask these at every call, as T5 does for the type, so they must not cost a dequantization.
_DESCRIPTIONS = {
    *("device", "dim", "dtype", "element_size", "grad", "is_cpu", "is_cuda", "is_floating_point", "is_meta"),
    *("is_nested", "layout", "ndim", "numel", "requires_grad", "shape", "size", "__len__"),
}
_ASSIGNMENTS = {"__set__", "__setitem__"}
READ_ONLY = "the weight of a quantized layer is read-only; change the float model, and quantize it afterwards"


class WeightView(torch.Tensor):
    """Holds no values. `linear` with it is the layer's own product, and all else gets it dequantized."""

    weights: Weights
    like: torch.Tensor

    def __new__(cls, weights: Weights, like: torch.Tensor) -> "WeightView":
        view: WeightView = cls._make_wrapper_subclass(
            cls, weights.shape, dtype=like.dtype, device=like.device
        )
        view.weights, view.like = weights, like
        return view

    @classmethod
    def __torch_function__(cls, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        name = func.__self__.__name__ if func.__name__ == "__get__" else func.__name__
        if name in _DESCRIPTIONS:
            with torch._C.DisableTorchFunctionSubclass():
                return func(*args, **kwargs)
        if name in ("data", "detach") and args:
            return args[0]
        if func is torch.nn.functional.linear and len(args) > 1 and isinstance(args[1], cls):
            return _operators.linear(
                args[1].weights, args[0], args[2] if len(args) > 2 else kwargs.get("bias")
            )
        return _call_read_only(func, args, kwargs)

    @classmethod
    def __torch_dispatch__(cls, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        args, kwargs = tree_map_only(cls, _values, (args, kwargs or {}))
        return func(*args, **kwargs)


class ReadOnlyTensor(torch.Tensor):
    """A view of a dequantized copy, such as `weight[0]`. A write to it would never reach the layer."""

    @classmethod
    def __torch_function__(cls, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return _call_read_only(func, args, kwargs or {})


_GUARDED = (WeightView, ReadOnlyTensor)


def _values(tensor: torch.Tensor) -> torch.Tensor:
    if isinstance(tensor, WeightView):
        return _operators.dequantize(tensor.weights, tensor.like)
    with torch._C.DisableTorchFunctionSubclass():
        return tensor.as_subclass(torch.Tensor)


def _call_read_only(func: Callable[..., Any], args: Any, kwargs: Any) -> Any:
    """Calls with plain values. Refuses to write to them, now or through the result."""
    name = func.__name__
    in_place = name in _ASSIGNMENTS or kwargs.get("inplace") or (name.endswith("_") and name[-2:] != "__")
    written = next(iter([*args, *kwargs.values()])) if in_place else kwargs.get("out")
    if any(isinstance(each, _GUARDED) for each in tree_leaves(written)):
        raise RuntimeError(READ_ONLY)
    copies = []

    def unwrap(tensor: torch.Tensor) -> torch.Tensor:
        copies.append(_values(tensor))
        return copies[-1]

    def guard(result: Any) -> Any:
        is_view = type(result) is torch.Tensor and any(torch._C._is_alias_of(result, copy) for copy in copies)
        return result.as_subclass(ReadOnlyTensor) if is_view else result

    args, kwargs = tree_map_only(_GUARDED, unwrap, (args, kwargs))
    result = func(*args, **kwargs)
    if name in ("numpy", "__array__"):
        result.flags.writeable = False
    return type(result)(map(guard, result)) if type(result) in (tuple, list) else guard(result)

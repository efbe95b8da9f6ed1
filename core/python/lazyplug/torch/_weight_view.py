"""What a quantized layer shows as its `weight`."""
# mypy: disable-error-code=import-not-found, allow-subclassing-any

from collections.abc import Callable
from typing import Any

import torch
from torch.utils._pytree import tree_map_only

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
        in_place = name in _ASSIGNMENTS or (name.endswith("_") and not name.endswith("__"))
        if isinstance(next(iter([*args, *kwargs.values()])) if in_place else kwargs.get("out"), cls):
            raise RuntimeError(READ_ONLY)
        return _call_dequantized(func, args, kwargs)

    @classmethod
    def __torch_dispatch__(cls, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return _call_dequantized(func, args, kwargs or {})


def _call_dequantized(func: Callable[..., Any], args: Any, kwargs: Any) -> Any:
    args, kwargs = tree_map_only(
        WeightView, lambda view: _operators.dequantize(view.weights, view.like), (args, kwargs)
    )
    return func(*args, **kwargs)

"""A layer's quantized weights, and the plugins' functions that work on them."""
# mypy: disable-error-code=import-not-found

import os
import weakref
from collections.abc import Callable
from typing import Any

import torch

import lazyplug

from .._native import borrow_threads
from ._format import Format, read

INT8_EPS = 2.0**-23  # that of quantization.prepare
_by_key: "weakref.WeakValueDictionary[int, Weights]" = weakref.WeakValueDictionary()


def on_torch_threads(function: Callable[..., Any], *args: Any, **keywords: Any) -> Any:
    """A second pool of threads would compete with PyTorch's, which spin while they wait for work."""
    borrow_threads(torch.get_num_threads())
    try:
        return function(*args, **keywords)
    finally:
        borrow_threads(0)


def packs_on(device: torch.device) -> bool:
    """Whether the kernel plugin does the products there. Elsewhere PyTorch does, with dequantized weights."""
    return bool(device.type == "cpu")


def check_device(scheme: str, device: torch.device) -> None:
    if scheme == "int8_dynamic" and not packs_on(device) and device.type != "meta":
        raise RuntimeError(
            f"int8_dynamic runs only on the CPU, not on {device}; "
            "use int8_weight_only, int4_weight_only or float8_weight_only there"
        )


def quantize(weight: torch.Tensor, form: Format) -> dict[str, torch.Tensor]:
    """Returns the parts of the format, on the weight's device."""
    if form.scheme == "unquantized":
        return {"weight": weight}
    if weight.is_meta:
        return {name: weight.new_empty(shape, dtype=dtype) for name, (dtype, shape) in form.parts().items()}
    if form.scheme == "float8_weight_only":
        parts = on_torch_threads(lazyplug.plugins.float8.quantize, weight, "e4m3fn")
    elif form.scheme == "int4_weight_only":
        # Repeating the last column fills the last group, and leaves its range as it is.
        if missing := -form.features % form.group_size:
            weight = torch.cat([weight, weight[:, -1:].expand(-1, missing)], dim=1)
        by_group = {"granularity": "group", "group_size": form.group_size}
        parts = on_torch_threads(lazyplug.plugins.quantization.quantize, weight, "offset_uint4", **by_group)
    else:
        scale, zero = on_torch_threads(
            lazyplug.plugins.quantization.choose_params, weight, "int8", eps=INT8_EPS
        )
        parts = (
            on_torch_threads(lazyplug.plugins.quantization.quantize_with, weight, scale, zero, "int8"),
            scale,
        )
    return dict(zip(form.parts(), parts, strict=True))


class Weights:
    """Layers that shared a float weight share one of these. On the CPU it keeps only the packed codes."""

    # So that the layers save and load them once. PyTorch tells a layer nothing of the others.
    saved_as: "tuple[str, weakref.ref[torch.Tensor]] | None" = None  # a key and value of the latest state
    loaded_by: object = None  # the list of errors of the latest load_state_dict

    def __init__(self, form: Format, parts: dict[str, torch.Tensor]) -> None:
        self.shape = form.rows, form.features
        self.assign(form, parts)
        # Stands for these weights in a graph, which can hold tensors but no handle. It is random so that a
        # graph from another process finds nothing.
        number = int.from_bytes(os.urandom(7), "little")
        self.key = torch.tensor(number, device="cpu")
        _by_key[number] = self

    @staticmethod
    def of_key(key: torch.Tensor) -> "Weights":
        if (weights := _by_key.get(int(key))) is None:
            raise RuntimeError(
                "this graph was traced from a quantized model that is not in this process any more; "
                "save the model's state_dict instead of its graph"
            )
        return weights

    def __deepcopy__(self, memo: object) -> "Weights":
        return Weights(self.format, self.parts())

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, ({"format": self.format.to_tensor(False), **self.parts()},)

    def assign(self, form: Format, parts: dict[str, torch.Tensor]) -> None:
        """Keeps those of `parts` that it does not pack."""
        device = next(iter(parts.values())).device
        check_device(form.scheme, device)
        packed = None
        if form.scheme == "int4_weight_only" and packs_on(device):
            packed = on_torch_threads(
                lazyplug.plugins.kernel.pack_offset_uint4, *parts.values(), depth=form.features
            )
            parts = {}
        elif form.scheme != "unquantized" and packs_on(device):
            float8 = "e4m3fn" if form.scheme == "float8_weight_only" else None
            packed = on_torch_threads(lazyplug.plugins.kernel.pack, parts["codes"].T, float8)
            parts = {"scale": parts["scale"]}
        self.format, self.device, self._packed, self._plain = form, device, packed, parts
        self._scale_row = parts["scale"].T if "scale" in parts else None

    def parts(self) -> dict[str, torch.Tensor]:
        """New contiguous tensors, as they are saved."""
        parts = [part.clone(memory_format=torch.contiguous_format) for part in self._plain.values()]
        if self._packed is not None:
            parts[:0] = map(torch.from_dlpack, on_torch_threads(lazyplug.plugins.kernel.unpack, self._packed))
        return dict(zip(self.format.parts(), parts, strict=True))

    def is_in(self, state: dict[str, Any]) -> bool:
        if self.saved_as is None:
            return False
        key, value = self.saved_as
        return key in state and state[key] is value()

    def size(self) -> int:
        """In bytes, as saved."""
        return sum(
            (dtype or self._plain[name].dtype).itemsize * rows * columns
            for name, (dtype, (rows, columns)) in self.format.parts().items()
        )

    def move(self, like: torch.Tensor) -> None:
        """To the device of `like`. Its type matters only to unquantized weights."""
        if like.device == self.device and self.format.scheme != "unquantized":
            return
        check_device(self.format.scheme, like.device)
        parts = self._plain if self._packed is None else self.parts()
        if self.device.type == "meta":  # for Module.to_empty
            parts = {name: torch.zeros_like(part, device=like.device) for name, part in parts.items()}
        self.assign(self.format, placed(parts, like, copy=False))

    def dequantize(self) -> torch.Tensor:
        """The values that the codes stand for. Unquantized weights come as they are."""
        scheme = self.format.scheme
        parts = self._plain if self._packed is None else self.parts()
        if scheme == "unquantized":
            return parts["weight"]
        codes, scale = parts["codes"], parts["scale"]
        if codes.is_meta:
            return scale.new_empty(self.shape)
        if scheme == "float8_weight_only":
            return on_torch_threads(lazyplug.plugins.float8.dequantize, codes, scale, "e4m3fn")
        if scheme == "int4_weight_only":
            zero, dtype = parts["offset"], "offset_uint4"
        else:
            zero, dtype = torch.zeros_like(scale, dtype=torch.int32), "int8"
        values = on_torch_threads(lazyplug.plugins.quantization.dequantize, codes, scale, zero, dtype)
        return values[:, : self.format.features]

    def linear(self, x: torch.Tensor, bias: torch.Tensor | None) -> torch.Tensor:
        dtype = x.dtype
        if x.device != self.device or not dtype.is_floating_point or x.shape[-1:] != (self.format.features,):
            raise RuntimeError(
                f"this quantized layer takes floats of shape [..., {self.format.features}] on {self.device}, "
                f"not {dtype} of shape {list(x.shape)} on {x.device}"
            )
        if self._packed is None:
            bias = None if bias is None else bias.to(dtype)
            y = torch.nn.functional.linear(x, self.dequantize().to(dtype), bias)
        elif self.format.scheme == "int8_dynamic":
            y = on_torch_threads(
                lazyplug.plugins.kernel.dynamic_mm, x, self._packed, self._scale_row, bias=bias
            )
        else:
            y = on_torch_threads(
                lazyplug.plugins.kernel.scaled_mm, x, self._packed, None, self._scale_row, bias=bias
            )
        return y if y.dtype is dtype else y.to(dtype)


def placed(parts: dict[str, torch.Tensor], like: torch.Tensor, copy: bool) -> dict[str, torch.Tensor]:
    return {
        name: part.to(like.device, like.dtype if name == "weight" else part.dtype, copy=copy)
        for name, part in parts.items()
    }


def _unpickle(saved: dict[str, torch.Tensor]) -> Weights:  # pickles name it
    form, _, parts = read(saved)
    return Weights(form, parts)

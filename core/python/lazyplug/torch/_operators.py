"""The layers' work as PyTorch operators, for torch.compile, tracing and autograd.

These use the low-level registration, because torch.library.custom_op imports the compiler at its first call.
"""
# mypy: disable-error-code=import-not-found

from typing import Any

import torch
from torch.compiler import is_compiling

from ._weights import Weights


def _linear(x: torch.Tensor, key: torch.Tensor, bias: torch.Tensor | None, rows: int) -> torch.Tensor:
    return Weights.of_key(key).linear(x, bias).contiguous()


def _dequantize(like: torch.Tensor, key: torch.Tensor, shape: list[int]) -> torch.Tensor:
    return like.new_empty(shape).copy_(Weights.of_key(key).dequantize())


def _refuse_gradient(gradient: torch.Tensor, shape: list[int]) -> torch.Tensor:
    raise RuntimeError(
        "a layer from lazyplug.torch.quantize_ is for inference, and has no backward pass; "
        "train the float model, and quantize it afterwards"
    )


def _note_shapes(ctx: Any, inputs: tuple[Any, ...], output: torch.Tensor) -> None:
    ctx.shapes = [each.shape if isinstance(each, torch.Tensor) else None for each in inputs]


def _backward(ctx: Any, gradient: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
    """Fails in an operator, since torch.compile traces this before anyone has asked for a gradient."""
    return tuple(
        torch.ops.lazyplug.refuse_gradient(gradient, shape) if needed else None
        for needed, shape in zip(ctx.needs_input_grad, ctx.shapes, strict=True)
    )


_library = torch.library.Library("lazyplug", "FRAGMENT")


def _define(schema: str, run: Any, describe: Any) -> Any:
    name = _library.define(schema)
    _library.impl(name, run, "CompositeExplicitAutograd")
    _library.impl(name, describe, "Meta")
    return getattr(torch.ops.lazyplug, name).default


_linear_operator = _define(
    "linear(Tensor x, Tensor key, Tensor? bias, int rows) -> Tensor",
    _linear,
    lambda x, key, bias, rows: x.new_empty((*x.shape[:-1], rows)),
)
_dequantize_operator = _define(
    "dequantize(Tensor like, Tensor key, int[] shape) -> Tensor",
    _dequantize,
    lambda like, key, shape: like.new_empty(shape),
)
_define(
    "refuse_gradient(Tensor gradient, SymInt[] shape) -> Tensor",
    _refuse_gradient,
    lambda gradient, shape: gradient.new_empty(shape),
)
torch.library.register_autograd(_linear_operator, _backward, setup_context=_note_shapes, lib=_library)


def _autocast(x: torch.Tensor) -> torch.Tensor:
    """As for the input of torch.nn.functional.linear."""
    eligible = x.is_floating_point() and x.dtype != torch.float64 and not x.is_meta
    if eligible and torch.is_autocast_enabled(x.device.type):
        return x.to(torch.get_autocast_dtype(x.device.type))
    return x


def linear(weights: Weights, x: torch.Tensor, bias: torch.Tensor | None) -> torch.Tensor:
    if torch._C._is_any_autocast_enabled():
        x = _autocast(x)
    # The operator costs as much as a small product, so it is only for those who watch.
    if (
        is_compiling()
        or type(x) is not torch.Tensor
        or torch._C._is_tracing()
        or (torch.is_grad_enabled() and (x.requires_grad or (bias is not None and bias.requires_grad)))
    ):
        return _linear_operator(x, weights.key, bias, weights.shape[0])
    return weights.linear(x, bias)


def dequantize(weights: Weights, like: torch.Tensor) -> torch.Tensor:
    """A new tensor, with the type and device of `like`."""
    return _dequantize_operator(like, weights.key, weights.shape)

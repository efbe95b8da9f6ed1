"""quantize_: which of a model's layers are quantized, and with what."""
# mypy: disable-error-code=import-not-found

import warnings
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import TypeVar

import torch

from .._spelling import hint
from . import _auto, _memory
from ._format import SCHEMES, Format
from ._layer import QuantizedLinear
from ._report import REASON
from ._weights import Weights, check_device, packs_on, quantize

Model = TypeVar("Model", bound=torch.nn.Module)

_DEFAULT_GROUP_SIZE = 32
_DEFAULT_MIN_SQNR = 30.0
_LARGEST_GROUP = 4096
_MOST_EXACT_FEATURES = 131071
_FLOATS = (torch.float32, torch.bfloat16, torch.float16, torch.float64)
# What a subclass may define and still be no more than a Linear, once it is made.
_HARMLESS = {"__annotate_func__", "__init__", "reset_parameters", "extra_repr"}


def quantize_(
    model: Model,
    scheme: str = "int8_dynamic",
    *,
    skip: Iterable[str] = (),
    group_size: int = _DEFAULT_GROUP_SIZE,
    example: object = None,
    min_sqnr: float = _DEFAULT_MIN_SQNR,
) -> Model:
    """Turns each torch.nn.Linear of the model into a QuantizedLinear, in place, and returns the model.

    scheme      int8_dynamic, int8_weight_only, int4_weight_only, float8_weight_only, or auto
    skip        names of modules to leave as they are, with all inside them; `*` matches any text
    group_size  for int4_weight_only: how many weights share a scale, a multiple of 8
    example     for auto: an input of the model, a tuple of arguments, or a mapping of keywords
    min_sqnr    for auto: the least signal to noise ratio of each layer's output, in dB

    A layer that cannot be quantized stays as it is, with a warning. `report(model)` lists them all.
    """
    _check_arguments(model, scheme, group_size, example, min_sqnr)
    _check_buffers(model)
    layers, reasons = _select(model, scheme, [skip] if isinstance(skip, str) else list(skip))
    for layer in layers:
        device = layer.weight.device
        check_device(scheme, device)
        if scheme == "auto" and not packs_on(device) and device.type != "meta":
            raise RuntimeError(f"auto measures only on the CPU, not on {device}; name a weight-only scheme")
    inputs = _auto.record_inputs(model, layers, example)

    sharing: dict[int, list[torch.nn.Linear]] = {}
    for layer in layers:
        sharing.setdefault(id(layer.weight), []).append(layer)
    # One weight at a time, so that each is freed before the next is quantized.
    for group in sharing.values():
        weight = group[0].weight.detach()
        own_scheme, chosen = scheme, None
        if scheme == "auto":
            samples = [sample for layer in group for sample in inputs.pop(layer)]
            own_scheme, chosen = _auto.choose(weight, samples, min_sqnr, group_size)
        rows, features = weight.shape
        form = Format(own_scheme, rows, features, group_size if own_scheme == "int4_weight_only" else 0)
        weights = Weights(form, quantize(weight, form))
        for layer in group:
            QuantizedLinear._take_over(layer, weights, chosen)
        if own_scheme != "unquantized":
            _memory.release_file_pages(weight)
        del weight
    _memory.trim_heap()

    for layer, reason in reasons.items():
        setattr(layer, REASON, reason)
    _leave_fused_paths(model)
    return model


def _check_arguments(model: object, scheme: str, group_size: int, example: object, min_sqnr: float) -> None:
    if not isinstance(model, torch.nn.Module):
        raise TypeError(f"model must be a torch.nn.Module, not {type(model).__name__}")
    if scheme not in (*SCHEMES[1:], "auto"):
        raise ValueError(f"scheme must be {', '.join(SCHEMES[1:])} or auto, not {scheme!r}")
    if not isinstance(group_size, int) or not 0 < group_size <= _LARGEST_GROUP or group_size % 8 != 0:
        raise ValueError(f"group_size must be a multiple of 8, up to {_LARGEST_GROUP}, not {group_size!r}")
    if group_size != _DEFAULT_GROUP_SIZE and scheme not in ("int4_weight_only", "auto"):
        raise ValueError(f"group_size would be ignored with {scheme}; only int4_weight_only has groups")
    if scheme != "auto" and (example is not None or min_sqnr != _DEFAULT_MIN_SQNR):
        raise ValueError(f"example and min_sqnr would be ignored with {scheme}; they are for auto")


def _check_buffers(model: torch.nn.Module) -> None:
    """Some operators take a tensor on the meta device, and return whatever was in memory."""
    for prefix, module in model.named_modules():
        for name, buffer in module.named_buffers(prefix, recurse=False):
            if buffer.is_meta and name.rpartition(".")[2] in module._non_persistent_buffers_set:
                raise ValueError(
                    f"the buffer {name!r} is on the meta device, and no state_dict holds its values; "
                    "put only the parameters on that device, as docs/quantizing-a-model.md shows"
                )


def _select(
    model: torch.nn.Module, scheme: str, skip: list[str]
) -> tuple[list[torch.nn.Linear], dict[torch.nn.Module, str]]:
    """Returns the layers to quantize, and the reason for each other one. Warns of those not asked for."""
    named = dict(model.named_modules(remove_duplicate=False))
    excluded: set[torch.nn.Module] = set()
    for pattern in skip:
        if not isinstance(pattern, str):
            raise TypeError(f"skip takes the names of modules, not a {type(pattern).__name__}")
        matches = [module for name, module in named.items() if name == pattern or fnmatchcase(name, pattern)]
        if not matches:
            deeper = any(name.endswith(f".{pattern}") for name in named)
            ending = f"; write '*.{pattern}' to match it at any depth" if deeper else hint(pattern, named)
            raise ValueError(f"skip has {pattern!r}, but the model has no module of that name{ending}")
        excluded.update(inner for module in matches for inner in module.modules())

    names = {module: name or "the model" for name, module in model.named_modules()}
    linear = [module for module in names if isinstance(module, torch.nn.Linear)]
    reasons = {
        layer: reason
        for layer in linear
        if (reason := "named in skip" if layer in excluded else _obstacle(layer, scheme))
    }
    # Codes beside floats that have to stay would make the model larger, and undo the tie.
    keepers = {
        id(parameter): name
        for module, name in names.items()
        if module in reasons or not isinstance(module, torch.nn.Linear)
        for parameter in module.parameters(recurse=False)
    }
    for layer in linear:
        if layer not in reasons and (keeper := keepers.get(id(layer.weight))):
            reasons[layer] = f"its weight is tied to {keeper}, which keeps the floats"
    layers = [layer for layer in linear if layer not in reasons]

    complaints = [f"{names[layer]} ({reason})" for layer, reason in reasons.items() if layer not in excluded]
    if complaints:
        more = f", and {len(complaints) - 3} more" if len(complaints) > 3 else ""
        message = f"quantize_ skipped {', '.join(complaints[:3])}{more}; see lazyplug.torch.report(model)"
        warnings.warn(message, stacklevel=3)
    elif not layers and not reasons:
        warnings.warn("quantize_ changed nothing: the model has no torch.nn.Linear", stacklevel=3)
    return layers, reasons


def _obstacle(layer: torch.nn.Module, scheme: str) -> str | None:
    if isinstance(layer, QuantizedLinear):
        return f"it is {layer.scheme} already"
    weight = layer._parameters.get("weight")
    if weight is None or "bias" not in layer._parameters:
        return "its weight or bias is computed, as by pruning or a parametrization; remove that first"
    if torch.nn.parameter.is_lazy(weight):
        return "it has no weights until the model has run"
    subclasses = [kind for kind in type(layer).__mro__ if kind not in torch.nn.Linear.__mro__]
    code = {name for kind in subclasses for name, value in vars(kind).items() if hasattr(value, "__get__")}
    if code - _HARMLESS or "forward" in vars(layer):
        return f"this {type(layer).__name__} has code of its own, which would be lost"
    if type(weight) is not torch.nn.Parameter or weight.layout != torch.strided or weight.dim() != 2:
        return "its weight is not a plain matrix"
    if weight.dtype not in _FLOATS:
        return f"its weight is {weight.dtype}"
    if weight.numel() == 0:
        return "its weight is empty"
    if scheme == "int8_dynamic" and weight.shape[1] > _MOST_EXACT_FEATURES:
        return f"int8_dynamic takes at most {_MOST_EXACT_FEATURES} input features"
    if not weight.is_meta:
        least, greatest = map(float, weight.detach().aminmax())
        if not max(-least, greatest, greatest - least) <= torch.finfo(torch.float32).max:
            return "its weight holds a NaN, an infinity or a range too wide for float32"
    return None


def _leave_fused_paths(model: torch.nn.Module) -> None:
    """PyTorch's encoders would hand their layers' float weights to one fused operator."""
    for module in model.modules():
        is_encoder = isinstance(module, torch.nn.TransformerEncoder | torch.nn.TransformerEncoderLayer)
        if is_encoder and any(isinstance(inner, QuantizedLinear) for inner in module.modules()):
            is_stack = isinstance(module, torch.nn.TransformerEncoder)
            setattr(module, "use_nested_tensor" if is_stack else "activation_relu_or_gelu", False)

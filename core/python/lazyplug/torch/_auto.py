"""The scheme "auto": the autoquant plugin tries each layer on the input that it gets in the model."""
# mypy: disable-error-code=import-not-found

from collections.abc import Mapping
from typing import Any

import torch

import lazyplug

from ._weights import on_torch_threads

_MOST_CALLS = 4  # that are kept of a layer which runs again and again
_ROWS_WITHOUT_EXAMPLE = 32
_SECONDS_PER_CANDIDATE = 0.01


def record_inputs(
    model: torch.nn.Module, layers: list[torch.nn.Linear], example: object
) -> dict[torch.nn.Linear, list[torch.Tensor]]:
    """Runs the model once, as for inference."""
    inputs: dict[torch.nn.Linear, list[torch.Tensor]] = {layer: [] for layer in layers}
    if example is None:
        return inputs

    def keep(layer: torch.nn.Linear, args: tuple[Any, ...], keywords: dict[str, Any]) -> None:
        x = args[0] if args else keywords["input"]
        if len(inputs[layer]) < _MOST_CALLS:
            inputs[layer].append(torch.cat(x.unbind()) if x.is_nested else x.detach().clone())

    training = {module: module.training for module in model.modules()}
    hooks = [layer.register_forward_pre_hook(keep, with_kwargs=True) for layer in layers]
    try:
        model.eval()
        with torch.no_grad():
            if isinstance(example, Mapping):
                model(**example)
            else:
                model(*(example if isinstance(example, tuple) else (example,)))
    finally:
        for hook in hooks:
            hook.remove()
        for module, was in training.items():
            module.training = was
    return inputs


def choose(
    weight: torch.Tensor, samples: list[torch.Tensor], min_sqnr: float, group_size: int
) -> tuple[str, str]:
    """Returns the scheme, and what was measured."""
    if weight.is_meta:
        return "unquantized", "left to the checkpoint"
    if not samples:
        generator = torch.Generator("cpu").manual_seed(0)
        samples = [torch.randn(_ROWS_WITHOUT_EXAMPLE, weight.shape[1], generator=generator, device="cpu")]
    limits = {"min_sqnr": min_sqnr, "group_size": group_size, "budget": _SECONDS_PER_CANDIDATE}
    layer, _ = on_torch_threads(lazyplug.plugins.autoquant.tune, weight, samples, **limits)
    names, sqnrs, seconds, verdicts = lazyplug.plugins.autoquant.trials(layer)
    best, unquantized = verdicts.index("chosen"), names.index("float32")
    if best == unquantized:
        why = f"that reaches {min_sqnr:g} dB is faster" if "slower" in verdicts else "is accurate enough"
        return "unquantized", f"no scheme {why}"
    speed = seconds[unquantized] / seconds[best]
    return names[best], f"{sqnrs[best]:.1f} dB, {speed:.1f} times as fast as float32"

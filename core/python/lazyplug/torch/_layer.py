"""The module that a linear layer becomes."""
# mypy: disable-error-code=import-not-found, allow-subclassing-any

import weakref
from collections.abc import Callable
from typing import Any

import torch

from . import _format, _operators
from ._weight_view import READ_ONLY, WeightView
from ._weights import Weights, placed


class QuantizedLinear(torch.nn.Linear):
    """A linear layer with quantized weights, for inference. Only `quantize_` makes one.

    It has the `in_features`, `out_features` and `bias` of the layer that it was, and a read-only `weight`.
    """

    __module__ = "lazyplug.torch"

    in_features: int
    out_features: int
    bias: torch.nn.Parameter | None
    _weights: Weights
    _like: torch.Tensor  # empty; it has the type and device that the float weight would have
    _chosen: str | None  # how "auto" chose the scheme, which a checkpoint may then overrule

    def __init__(self) -> None:
        raise TypeError("call lazyplug.torch.quantize_ on a torch.nn.Linear to get a QuantizedLinear")

    @classmethod
    def _take_over(cls, layer: torch.nn.Linear, weights: Weights, chosen: str | None) -> None:
        """Changing its class keeps its hooks, and every reference to it."""
        like = layer.weight.detach().new_empty(0)
        del layer.weight
        layer.__class__ = cls
        layer.out_features, layer.in_features = weights.shape
        layer._weights, layer._like, layer._chosen = weights, like, chosen
        layer.requires_grad_(False)

    @property
    def scheme(self) -> str:
        """As given to `quantize_`. Under "auto" it is the one that was chosen, which may be "unquantized"."""
        return self._weights.format.scheme

    @property
    def weight(self) -> torch.Tensor:
        if torch.compiler.is_compiling() or torch.jit.is_tracing():
            return _operators.dequantize(self._weights, self._like)
        return WeightView(self._weights, self._like)

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        return _operators.linear(self._weights, input, self._parameters["bias"])

    def extra_repr(self) -> str:
        features = f"in_features={self.in_features}, out_features={self.out_features}"
        return f"{features}, bias={self.bias is not None}, scheme={self.scheme}"

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "weight":
            raise RuntimeError(READ_ONLY)
        super().__setattr__(name, value)

    def _apply(self, fn: Callable[[torch.Tensor], torch.Tensor], *args: Any, **keywords: Any) -> Any:
        like = fn(self._like)
        self._weights.move(like)
        self._like = like
        return super()._apply(fn, *args, **keywords)

    def _save_to_state_dict(self, destination: dict[str, Any], prefix: str, keep_vars: bool) -> None:
        weights, key = self._weights, prefix + "format"
        destination[key] = weights.format.to_tensor(self.bias is not None)
        # safetensors refuses one tensor under two names, so only the first layer that shares them has them.
        if not weights.is_in(destination):
            destination.update({prefix + name: part for name, part in weights.parts().items()})
            weights.saved_as = key, weakref.ref(destination[key])
        super()._save_to_state_dict(destination, prefix, keep_vars)

    def _load_from_state_dict(
        self,
        state: dict[str, Any],
        prefix: str,
        metadata: dict[str, Any],
        strict: bool,
        missing: list[str],
        unexpected: list[str],
        errors: list[str],
    ) -> None:
        own = {prefix + name: name for name in ("format", *_format.PART_NAMES)}
        saved = {name: state[key] for key, name in own.items() if key in state}
        try:
            if list(saved) == ["format"] and self._weights.loaded_by is errors:
                self._load_shared(saved["format"])
            elif saved:
                self._load(saved, metadata.get("assign_to_params_buffers", False))
                self._weights.loaded_by = errors
            else:
                missing.extend(prefix + name for name in ("format", *self._weights.format.parts()))
        except (ValueError, RuntimeError) as refusal:
            # PyTorch raises these even with strict=False.
            errors.append(f"cannot load the quantized layer {prefix[:-1]!r}: {refusal}")
            return
        rest = {key: value for key, value in state.items() if key not in own}
        super()._load_from_state_dict(rest, prefix, metadata, strict, missing, unexpected, errors)

    def _load(self, saved: dict[str, Any], assign: bool) -> None:
        found, had_bias, parts = _format.read(saved)
        own = self._weights.format
        if (found.rows, found.features) != (own.rows, own.features):
            raise ValueError(f"the checkpoint has {found}, but the model has {own}; it is another model's")
        if had_bias != (self.bias is not None):
            raise ValueError(f"it has a bias only in the {'checkpoint' if had_bias else 'model'}")
        if found != own and self._chosen is None:
            raise ValueError(
                f"the checkpoint has {found}, but the model has {own}; "
                "call quantize_ with the scheme and group_size of the model that was saved"
            )
        like = self._like.new_empty(0, device=next(iter(parts.values())).device) if assign else self._like
        if like.is_meta:
            raise ValueError("it is on the meta device; pass assign=True to load_state_dict")
        self._weights.assign(found, placed(parts, like, copy=True))
        self._note_loaded()

    def _load_shared(self, header: object) -> None:
        """An earlier layer has loaded the weights."""
        own = self._weights.format
        if (
            not isinstance(header, torch.Tensor)
            or header.tolist() != own.to_tensor(self.bias is not None).tolist()
        ):
            raise ValueError(f"its 'format' does not fit the weights that it shares, {own}, or its bias")
        self._note_loaded()

    def _note_loaded(self) -> None:
        self._like = self._like.new_empty(0, device=self._weights.device)
        if self._chosen is not None:
            self._chosen = "as in the checkpoint"

"""What became of a model's layers."""
# mypy: disable-error-code=import-not-found

from typing import NamedTuple

import torch

from ._layer import QuantizedLinear

REASON = "_lazyplug_skipped"  # the attribute of a linear layer that says why it stayed as it was


class LayerRecord(NamedTuple):
    name: str
    scheme: str  # "skipped" if the layer is as it was
    size: int  # of the weights, in bytes
    note: str  # why it was skipped, or how "auto" chose


class LayerReport(tuple[LayerRecord, ...]):
    """Prints as a table."""

    def __str__(self) -> str:
        rows = [("layer", "scheme", "bytes", "note")]
        rows += [(name or "(the model)", scheme, f"{size:,}", note) for name, scheme, size, note in self]
        first, second, third = (max(len(row[column]) for row in rows) for column in range(3))
        return "\n".join(f"{a:{first}}  {b:{second}}  {c:>{third}}  {d}".rstrip() for a, b, c, d in rows)


def report(model: torch.nn.Module) -> LayerReport:
    """Lists each quantized layer, and each other module that has a matrix among its own parameters."""
    records = []
    for name, module in model.named_modules():
        if isinstance(module, QuantizedLinear):
            records.append(LayerRecord(name, module.scheme, module._weights.size(), module._chosen or ""))
            continue
        own = [each for each in module.parameters(recurse=False) if not torch.nn.parameter.is_lazy(each)]
        size = sum(each.numel() * each.element_size() for each in own if each.dim() == 2)
        if isinstance(module, torch.nn.Linear):
            records.append(LayerRecord(name, "skipped", size, getattr(module, REASON, "not quantized yet")))
        elif size:
            records.append(LayerRecord(name, "skipped", size, f"{type(module).__name__} is not a Linear"))
    return LayerReport(records)

"""Quantizes the linear layers of a PyTorch model. See docs/quantizing-a-model.md."""

from ._layer import QuantizedLinear
from ._quantize import quantize_
from ._report import LayerRecord, LayerReport, report

__all__ = ["LayerRecord", "LayerReport", "QuantizedLinear", "quantize_", "report"]

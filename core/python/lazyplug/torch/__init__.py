"""Quantizes the linear layers of a PyTorch model. See docs/quantizing-a-model.md."""

from .. import _fetch  # type: ignore[attr-defined]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._layer import QuantizedLinear as QuantizedLinear
    from ._quantize import quantize_ as quantize_
    from ._report import LayerRecord as LayerRecord
    from ._report import LayerReport as LayerReport
    from ._report import report as report

# As in lazyplug itself, each name is imported when first asked for.
_HOMES = {
    "LayerRecord": "_report",
    "LayerReport": "_report",
    "QuantizedLinear": "_layer",
    "quantize_": "_quantize",
    "report": "_report",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    return _fetch(globals(), _HOMES, name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})

"""The tensors that a layer is saved as. plugins/common/packed_layer.hpp reads and writes the same."""
# mypy: disable-error-code=import-not-found

from collections.abc import Mapping
from typing import NamedTuple

import torch

VERSION = 1
# A scheme is stored as its position.
SCHEMES = ("unquantized", "int8_dynamic", "int8_weight_only", "int4_weight_only", "float8_weight_only")
PART_NAMES = ("weight", "codes", "scale", "offset")


class Format(NamedTuple):
    scheme: str
    rows: int
    features: int
    group_size: int  # 0 for the schemes that have no groups

    def __str__(self) -> str:
        groups = f" in groups of {self.group_size}" if self.group_size else ""
        return f"{self.scheme}{groups} of shape [{self.rows}, {self.features}]"

    def parts(self) -> dict[str, tuple[torch.dtype | None, tuple[int, int]]]:
        """The type and shape of each tensor. None stands for any floats."""
        if self.scheme == "unquantized":
            return {"weight": (None, (self.rows, self.features))}
        if self.scheme == "int4_weight_only":
            groups = -(-self.features // self.group_size)
            by_group = torch.float32, (self.rows, groups)
            codes = torch.uint8, (self.rows, groups * self.group_size // 2)
            return {"codes": codes, "scale": by_group, "offset": by_group}
        storage = torch.uint8 if self.scheme == "float8_weight_only" else torch.int8
        return {"codes": (storage, (self.rows, self.features)), "scale": (torch.float32, (self.rows, 1))}

    def to_tensor(self, has_bias: bool) -> torch.Tensor:
        fields = [VERSION, SCHEMES.index(self.scheme), self.rows, self.features, self.group_size, has_bias]
        return torch.tensor(fields, dtype=torch.int32, device="cpu")


def read(saved: Mapping[str, object]) -> tuple[Format, bool, dict[str, torch.Tensor]]:
    """Returns the format, whether there was a bias, and the parts. Raises ValueError if they do not agree."""
    header = saved.get("format")
    if header is None:
        if "weight" in saved:
            raise ValueError("the checkpoint has float weights; load it first, and call quantize_ afterwards")
        raise ValueError("the checkpoint lacks the layer's 'format'")
    if not isinstance(header, torch.Tensor) or header.dtype != torch.int32 or header.dim() != 1:
        raise ValueError("'format' must be a vector of int32; do not convert a quantized checkpoint's types")
    fields = header.tolist()
    if fields and fields[0] != VERSION:
        raise ValueError(
            f"it was saved in format version {fields[0]}, but this lazyplug reads only version {VERSION}; "
            "load it with the lazyplug that saved it"
        )
    if not _describes_a_layer(fields):
        raise ValueError(f"the format {fields[:8]} describes no layer; the checkpoint is damaged")
    found = Format(SCHEMES[fields[1]], *fields[2:5])
    expected = found.parts()
    given = [name for name in PART_NAMES if name in saved]
    if not given:
        raise ValueError(
            "the checkpoint has no weights for it; if it shared an earlier layer's when it was saved, "
            "tie the two before quantize_, and load them together"
        )
    if given != list(expected):
        raise ValueError(f"{found.scheme} is saved as {list(expected)}, but the checkpoint has {given}")
    return found, fields[5] == 1, {name: _checked(name, saved[name], *expected[name]) for name in given}


def _describes_a_layer(fields: list[int]) -> bool:
    if len(fields) != 6 or min(fields) < 0 or fields[1] >= len(SCHEMES) or fields[5] > 1:
        return False
    return fields[4] % 8 == 0 and (fields[4] > 0) == (SCHEMES[fields[1]] == "int4_weight_only")


def _checked(name: str, part: object, dtype: torch.dtype | None, shape: tuple[int, int]) -> torch.Tensor:
    if not isinstance(part, torch.Tensor) or part.is_meta:
        raise ValueError(f"'{name}' must be a tensor that holds data")
    if not (part.is_floating_point() if dtype is None else part.dtype == dtype):
        raise ValueError(
            f"'{name}' must be {dtype or 'floats'}, not {part.dtype}; "
            "do not convert a quantized checkpoint's types"
        )
    if part.shape != shape:
        raise ValueError(f"by the layer's format, '{name}' has shape {list(shape)}, not {list(part.shape)}")
    if dtype == torch.float32 and not (part.isfinite().all() and (name != "scale" or (part > 0).all())):
        raise ValueError(f"'{name}' holds a number that no quantizer gives; the checkpoint is damaged")
    return part.detach()

# Written by `plugcheck stubs`. Edit the manifest, not this file.
# fmt: off
# ruff: noqa
"""Operators that make one pass over memory"""

from lazyplug import TensorLike as _TensorLike
from typing import Any as _Any

__version__: str

def rms_norm(x: _TensorLike, weight: _TensorLike, eps: float = 1e-06) -> _Any:
    """Divides each row of x by its root mean square, and multiplies it by weight."""

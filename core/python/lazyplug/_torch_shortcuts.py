"""Finds what native/torch_shortcuts.hpp calls. A mangled name spells its arguments, so no other can match.

PyTorch for Windows spells its names otherwise, so there none is found, and calls go through Python.
"""

import ctypes
import sys

_SYMBOLS = (
    "_ZN2at6native6is_negERKNS_6TensorE",
    "_ZN2at6native12is_inferenceERKNS_6TensorE",
    "_ZN5torch8autograd4impl12bump_versionERKN2at6TensorE",
    "_ZNK3c1010TensorImpl13requires_gradEv",
    "_ZN2at17toDLPackNonOwningERKNS_6TensorEP8DLTensor",
)


def find(tensor: object) -> tuple[object, ...] | None:
    """The two plain types, where their objects hold an at::Tensor, and the functions' addresses."""
    torch = sys.modules["torch"]
    word = ctypes.sizeof(ctypes.c_void_p)
    try:
        base = torch._C.TensorBase
        words = (ctypes.c_void_p * (base.__basicsize__ // word)).from_address(id(tensor))
        offset = word * list(words).index(base._cdata.__get__(tensor))
        library = ctypes.CDLL(torch._C.__file__)
        addresses = [ctypes.cast(library[symbol], ctypes.c_void_p).value for symbol in _SYMBOLS]
    except (AttributeError, OSError, ValueError):
        return None
    return torch.Tensor, torch.nn.Parameter, offset, *addresses

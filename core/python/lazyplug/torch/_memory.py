"""Gives the memory of float weights back to the system, which dropping a tensor often does not."""
# mypy: disable-error-code=import-not-found

import ctypes
import mmap

import torch

_MADV_PAGEOUT = 21
_libc = ctypes.CDLL(None)


def page_out(weight: torch.Tensor) -> None:
    """A checkpoint stays mapped for as long as any tensor of it lives. This changes no value."""
    if weight.is_cpu and weight.is_contiguous() and not weight.untyped_storage().resizable():
        start = weight.data_ptr() // mmap.PAGESIZE * mmap.PAGESIZE
        size = weight.data_ptr() + weight.nbytes - start
        _libc.madvise(ctypes.c_void_p(start), ctypes.c_size_t(size), _MADV_PAGEOUT)


def trim_heap() -> None:
    """glibc keeps freed blocks that lie between live ones."""
    if hasattr(_libc, "malloc_trim"):
        _libc.malloc_trim(ctypes.c_size_t(0))

"""Gives the memory of float weights back to the system, which dropping a tensor often does not on Linux."""
# mypy: disable-error-code=import-not-found

import ctypes
import mmap
import sys

import torch

_FROM_A_FILE = 1 << 61  # in a page's entry of /proc/self/pagemap; a private write clears it


def release_file_pages(weight: torch.Tensor) -> None:
    """A checkpoint stays mapped for as long as any tensor of it lives. A later read brings the pages back."""
    if sys.platform != "linux":
        return
    if not weight.is_cpu or not weight.is_contiguous():
        return
    first = -(-weight.data_ptr() // mmap.PAGESIZE)
    count = (weight.data_ptr() + weight.nbytes) // mmap.PAGESIZE - first
    if count > 0 and _are_from_a_file(first, count):
        start, size = ctypes.c_void_p(first * mmap.PAGESIZE), ctypes.c_size_t(count * mmap.PAGESIZE)
        ctypes.CDLL(None).madvise(start, size, mmap.MADV_DONTNEED)


def _are_from_a_file(first: int, count: int) -> bool:
    """Any other page would lose its values, and someone may still hold the weight."""
    try:
        with open("/proc/self/pagemap", "rb", buffering=0) as pagemap:
            pagemap.seek(8 * first)
            entries = memoryview(pagemap.read(8 * count)).cast("Q")
    except OSError:
        return False
    return len(entries) == count and all(entry & _FROM_A_FILE for entry in entries)


def trim_heap() -> None:
    """glibc keeps freed blocks that lie between live ones."""
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "malloc_trim"):
        libc.malloc_trim(ctypes.c_size_t(0))

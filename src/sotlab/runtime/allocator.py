"""Tunes the C library's allocator for large arrays that come and go with every frame."""

import ctypes
import platform

# These are from glibc's malloc.h. The largest kept block is the most that it accepts.
_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3
_KEPT_BYTES, _LARGEST_KEPT_BLOCK = 512 * 2**20, 32 * 2**20


def keep_freed_memory() -> None:
    """Stop glibc from returning large blocks to the system, which would zero them every frame."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_MMAP_THRESHOLD, _LARGEST_KEPT_BLOCK)
        libc.mallopt(_TRIM_THRESHOLD, _KEPT_BYTES)

"""What the hardware is and offers."""

import ctypes
import platform

import torch

CPU = torch.device("cpu")

# These are from glibc's malloc.h. The largest kept block is the most that it accepts.
_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3
_KEPT_BYTES, _LARGEST_KEPT_BLOCK = 512 * 2**20, 32 * 2**20


def device_name(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    name = torch.cpu.get_capabilities().get("cpu_name", platform.machine())
    return f"{name} ({torch.backends.cpu.get_cpu_capability()})"


def has_native_bfloat16(device: torch.device) -> bool:
    """Tell whether the device has bfloat16. Emulated, it is many times slower than float32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    wide = device.type == "cpu" and torch.backends.cpu.get_cpu_capability() == "AVX512"
    return wide and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def keep_freed_memory() -> None:
    """Stop glibc from returning large blocks to the system, which would zero them every frame."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_MMAP_THRESHOLD, _LARGEST_KEPT_BLOCK)
        libc.mallopt(_TRIM_THRESHOLD, _KEPT_BYTES)

"""What PyTorch's devices offer."""

import torch

CPU = torch.device("cpu")


def has_native_bfloat16(device: torch.device) -> bool:
    """Tell whether the device has bfloat16. Emulated, it is many times slower than float32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    wide = device.type == "cpu" and torch.backends.cpu.get_cpu_capability() == "AVX512"
    return wide and bool(torch.cpu.get_capabilities().get("avx512_bf16"))

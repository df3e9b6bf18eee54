"""Moving arrays to and from a device, with as little waiting for it as possible."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor


def upload(values: np.ndarray, device: torch.device) -> Tensor:
    """Copy an array without waiting for the device's earlier work. float64 becomes float32."""
    narrow = values.astype(np.float32) if values.dtype == np.float64 else values
    return torch.from_numpy(np.ascontiguousarray(narrow)).to(device, non_blocking=True)


def download(tensors: Iterable[Tensor]) -> list[np.ndarray]:
    """Fetch tensors of one dtype in a single copy, since each copy waits for the device."""
    tensors = list(tensors)
    if tensors[0].device.type == "cpu":
        return [one.numpy(force=True) for one in tensors]
    joined = torch.cat([one.flatten() for one in tensors]).numpy(force=True)
    parts = np.split(joined, np.cumsum([one.numel() for one in tensors[:-1]], dtype=int))
    return [part.reshape(one.shape) for part, one in zip(parts, tensors, strict=True)]

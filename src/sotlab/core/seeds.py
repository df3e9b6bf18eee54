"""Seeds that follow from what is being done, and not from what was done before."""

import random
import sys
import zlib

import numpy as np


def seed_by(*keys: object) -> None:
    """Seed the global generators of Python, NumPy and, if it is in use, PyTorch from the keys."""
    seed = zlib.crc32("/".join(map(str, keys)).encode())
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)

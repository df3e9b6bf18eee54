"""Seeds that follow from what is being done, and not from what was done before."""

import zlib

from lightning.pytorch import seed_everything


def seed_by(*keys: object) -> None:
    """Seed the global generators of Python, NumPy and PyTorch from the keys."""
    seed_everything(zlib.crc32("/".join(map(str, keys)).encode()), verbose=False)

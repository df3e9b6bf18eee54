"""Sheets of small patches."""

import numpy as np

from sotlab.core.frames import Image
from sotlab.core.sheets import sheet


def in_columns(groups: Image, columns: int) -> Image:
    """(groups, patches, side, side, 3) as a sheet with a few groups a row, a blank between them."""
    blanks = ((0, -len(groups) % columns), (0, 1), (0, 0), (0, 0), (0, 0))
    padded = np.pad(groups, blanks, constant_values=255)
    return sheet(padded.reshape(-1, columns * padded.shape[1], *groups.shape[2:])[:, :-1])

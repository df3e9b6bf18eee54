"""Small pictures of one size, side by side."""

import numpy as np

from sotlab.core.frames import Image

GAP = 2


def sheet(tiles: Image) -> Image:
    """Join (rows, columns, height, width, 3) tiles into one picture, with white between them."""
    margins = ((0, 0), (0, 0), (0, GAP), (0, GAP), (0, 0))
    return np.vstack([np.hstack(list(row)) for row in np.pad(tiles, margins, constant_values=255)])

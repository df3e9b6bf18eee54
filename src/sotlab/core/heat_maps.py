"""Scores as colours."""

import cv2
import numpy as np

from sotlab.core.frames import Image


def heat_map(scores: cv2.typing.MatLike) -> Image:
    """Colour one pixel for each score, from dark at the lowest to bright at the highest."""
    level = 255 * (scores - scores.min()) / max(np.ptp(scores), 1e-12)
    heat = cv2.applyColorMap(level.astype(np.uint8), cv2.COLORMAP_VIRIDIS)
    return np.asarray(cv2.cvtColor(heat, cv2.COLOR_BGR2RGB), dtype=np.uint8)

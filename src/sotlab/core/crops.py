"""The one crop routine, shared by training and tracking."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from sotlab.core.boxes import Floats
from sotlab.core.frames import Image

_MAX_OVERSAMPLING = 3
_MEAN_COLOUR_STEP = 8


@dataclass(frozen=True)
class Window:
    """A region of a frame that becomes a square crop."""

    centre: Floats
    size: Floats
    """Width and height in frame pixels. A negative width mirrors the crop."""
    angle: float = 0.0
    """Radians."""

    def axes(self, side: int) -> Floats:
        """(2, 2): as columns, the frame displacements of one crop pixel right and one down."""
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        return np.asarray(np.array([[cos, -sin], [sin, cos]]) * self.size / side)

    def offset_of(self, points: Floats, side: int) -> Floats:
        """Where (..., 2) points of the frame land, in crop pixels from the crop's centre."""
        return np.asarray((points - self.centre) @ np.linalg.inv(self.axes(side)).T, np.float64)


def context_side(size: Floats, context: float) -> float:
    """The side of the square with the area of a (w, h) box plus `context` * (w + h) each way."""
    return math.sqrt((size + context * size.sum()).prod())


def mean_colour(image: Image) -> cv2.typing.Scalar:
    return cv2.mean(image[::_MEAN_COLOUR_STEP, ::_MEAN_COLOUR_STEP])


def crop(image: Image, window: Window, side: int) -> Image:
    """Warp a window to (side, side, 3). What lies outside the frame takes its mean colour."""
    # Bilinear sampling aliases when it shrinks, so large windows are sampled finer and averaged.
    oversampling = min(max(round(np.abs(window.size).max() / side), 1), _MAX_OVERSAMPLING)
    fine_side = side * oversampling
    axes = window.axes(fine_side)
    # OpenCV puts pixel centres on whole numbers; ours lie half a pixel further.
    origin = window.centre - 0.5 - axes.sum(axis=1) * (fine_side - 1) / 2
    patch = cv2.warpAffine(
        image,
        np.column_stack([axes, origin]),
        (fine_side, fine_side),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderValue=mean_colour(image),
    )
    if oversampling > 1:
        patch = cv2.resize(patch, (side, side), interpolation=cv2.INTER_AREA)
    return np.asarray(patch, dtype=np.uint8)

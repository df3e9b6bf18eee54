"""The one crop routine, shared by training and tracking."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from sotlab.core.boxes import Floats
from sotlab.core.frames import Image

_MAX_OVERSAMPLING = 3
_MEAN_COLOUR_STEP = 8
# Along the longer side, so that a crop costs no more in a larger frame.
_MEAN_COLOUR_POINTS = 80


@dataclass(frozen=True)
class Window:
    """A region of a frame that becomes a crop."""

    centre: Floats
    size: Floats
    """Width and height in frame pixels. A negative width mirrors the crop."""
    angle: float = 0.0
    """Radians."""

    def axes(self, side: int | Floats) -> Floats:
        """(2, 2): as columns, the frame displacements of one crop pixel right and one down."""
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        return np.asarray(np.array([[cos, -sin], [sin, cos]]) * self.size / side)

    def offset_of(self, points: Floats, side: int) -> Floats:
        """Where (..., 2) points of the frame land, in crop pixels from the crop's centre."""
        return np.asarray((points - self.centre) @ np.linalg.inv(self.axes(side)).T, np.float64)


def context_side(size: Floats, context: float) -> float:
    """The side of the square with the area of a (w, h) box plus `context` * (w + h) each way."""
    return math.sqrt((size + context * size.sum()).prod())


def mean_colour(image: Image) -> list[float]:
    step = max(_MEAN_COLOUR_STEP, max(image.shape) // _MEAN_COLOUR_POINTS)
    return list(np.ravel(cv2.mean(image[::step, ::step]))[:3])


def oversampling_of(window: Window, sides: int | Floats) -> int:
    """Bilinear sampling aliases when it shrinks, so a large window is sampled finer."""
    return min(max(round(float((np.abs(window.size) / sides).max())), 1), _MAX_OVERSAMPLING)


def crop(
    image: Image, window: Window, size: int | tuple[int, int], repeat_border: bool = False
) -> Image:
    """Warp a window to a square of a side, or to a (width, height).

    What lies outside the frame takes its mean colour, or repeats its border.
    """
    sides = np.array((size, size) if isinstance(size, int) else size)
    oversampling = oversampling_of(window, sides)
    fine_sides = sides * oversampling
    axes = window.axes(fine_sides)
    # OpenCV puts pixel centres on whole numbers; ours lie half a pixel further.
    origin = window.centre - 0.5 - axes @ (fine_sides - 1) / 2
    reach = np.abs(axes) @ fine_sides / 2 + 1
    inside = (reach <= window.centre).all() and (window.centre + reach <= image.shape[1::-1]).all()
    patch = cv2.warpAffine(
        image,
        np.column_stack([axes, origin]),
        fine_sides.tolist(),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE if repeat_border else cv2.BORDER_CONSTANT,
        borderValue=0 if inside or repeat_border else mean_colour(image),
    )
    if oversampling > 1:
        patch = cv2.resize(patch, sides.tolist(), interpolation=cv2.INTER_AREA)
    return np.asarray(patch, dtype=np.uint8)

"""The one crop routine, shared by training and tracking."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from sotlab.core.boxes import Floats, box_around, centres
from sotlab.core.frames import Image

_MAX_OVERSAMPLING = 3
_MEAN_COLOUR_STEP = 8
# At most about this many points span the longer side, so a larger frame costs no more.
_MEAN_COLOUR_POINTS = 80


@dataclass(frozen=True)
class Window:
    """A region of a frame that becomes a crop."""

    centre: Floats
    size: Floats
    """The width and height in frame pixels. A negative width mirrors the crop."""
    angle: float = 0.0
    """The rotation, in radians."""

    def axes(self, side: int | Floats) -> Floats:
        """Return (2, 2) columns: the frame displacements of one crop pixel right and one down."""
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        return np.asarray(np.array([[cos, -sin], [sin, cos]]) * self.size / side)

    def offset_of(self, points: Floats, side: int) -> Floats:
        """Map (..., 2) points of the frame to crop pixels from the crop's centre."""
        return np.asarray((points - self.centre) @ np.linalg.inv(self.axes(side)).T, np.float64)

    def box_in_crop(self, box: Floats, side: int) -> Floats:
        """Map a box of the frame into the crop. If rotated, it bounds the inscribed ellipse."""
        size = np.linalg.norm(np.linalg.inv(self.axes(side)) * box[2:], axis=1)
        return box_around(self.offset_of(centres(box), side) + side / 2, size)

    def box_in_frame(self, box: Floats, side: int) -> Floats:
        """Return where a box of the crop lies in the frame."""
        axes = self.axes(side)
        size = np.linalg.norm(axes * box[2:], axis=1)
        return box_around(self.centre + axes @ (centres(box) - side / 2), size)


def context_side(size: Floats, context: float) -> float:
    """Return sqrt((w + p)(h + p)) for a (w, h) box, with the margin p = `context` * (w + h)."""
    return math.sqrt((size + context * size.sum()).prod())


def mean_colour(image: Image) -> list[float]:
    step = max(_MEAN_COLOUR_STEP, max(image.shape) // _MEAN_COLOUR_POINTS)
    return list(np.ravel(cv2.mean(image[::step, ::step]))[:3])


def oversampling(sizes: Floats, sides: int | Floats) -> np.ndarray:
    """Return how much finer to sample (..., 2) window sizes, of which large ones would alias."""
    ratios = np.rint((np.abs(sizes) / sides).max(axis=-1))
    return np.asarray(np.minimum(np.maximum(ratios, 1), _MAX_OVERSAMPLING), int)


def crop(
    image: Image, window: Window, size: int | tuple[int, int], repeat_border: bool = False
) -> Image:
    """Warp a window to a square of a side, or to a (width, height).

    What lies outside the frame takes its mean colour, or repeats its border.
    """
    sides = np.array((size, size) if isinstance(size, int) else size)
    fineness = int(oversampling(window.size, sides))
    fine_sides = sides * fineness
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
    if fineness > 1:
        patch = cv2.resize(patch, sides.tolist(), interpolation=cv2.INTER_AREA)
    return np.asarray(patch, dtype=np.uint8)

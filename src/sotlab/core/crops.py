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

    def axes(self, side: int) -> Floats:
        """Return (2, 2) columns: the frame displacements of one crop pixel right and one down."""
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        return np.asarray(np.array([[cos, -sin], [sin, cos]]) * self.size / side)

    def offset_of(self, points: Floats, side: int) -> Floats:
        """Map (..., 2) points of the frame to crop pixels from the crop's centre."""
        return np.asarray((points - self.centre) @ self._inverse_axes(side).T, np.float64)

    def box_in_crop(self, box: Floats, side: int) -> Floats:
        """Map a box of the frame into the crop. If rotated, it bounds the inscribed ellipse."""
        size = np.hypot(*(self._inverse_axes(side) * box[2:]).T)
        return box_around(self.offset_of(centres(box), side) + side / 2, size)

    def box_in_frame(self, box: Floats, side: int) -> Floats:
        """Return where a box of the crop lies in the frame."""
        axes = self.axes(side)
        size = np.linalg.norm(axes * box[2:], axis=1)
        return box_around(self.centre + axes @ (centres(box) - side / 2), size)

    def _inverse_axes(self, side: int) -> Floats:
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        return np.asarray(
            np.array([[cos, sin], [-sin, cos]]) * side / np.reshape(self.size, (-1, 1))
        )


def context_side(size: Floats, context: float) -> float:
    """Return sqrt((w + p)(h + p)) for a (w, h) box, with the margin p = `context` * (w + h)."""
    return math.sqrt((size + context * size.sum()).prod())


def mean_colour(image: Image) -> list[float]:
    step = max(_MEAN_COLOUR_STEP, max(image.shape) // _MEAN_COLOUR_POINTS)
    return list(np.ravel(cv2.mean(image[::step, ::step]))[:3])


def oversampling(ratio: float) -> int:
    """Return how much finer to sample a window of `ratio` times its crop, which would alias."""
    return max(round(min(_MAX_OVERSAMPLING, ratio)), 1)


def crop(
    image: Image, window: Window, size: int | tuple[int, int], repeat_border: bool = False
) -> Image:
    """Warp a window to a square of a side, or to a (width, height).

    What lies outside the frame takes its mean colour, or repeats its border.
    """
    # This runs several times for each sample and frame, and scalars are quicker than small arrays.
    sides = (size, size) if isinstance(size, int) else (int(size[0]), int(size[1]))
    (x, y), (width, height) = map(float, window.centre), map(float, window.size)
    fineness = oversampling(max(abs(width) / sides[0], abs(height) / sides[1]))
    columns, rows = sides[0] * fineness, sides[1] * fineness
    cos, sin = math.cos(window.angle), math.sin(window.angle)
    matrix, inside = [], True
    for centre, extent, right, down in (
        (x, image.shape[1], cos * width / columns, -sin * height / rows),
        (y, image.shape[0], sin * width / columns, cos * height / rows),
    ):
        # OpenCV puts pixel centres on whole numbers; ours lie half a pixel further.
        matrix.append((right, down, centre - 0.5 - (right * (columns - 1) + down * (rows - 1)) / 2))
        reach = (abs(right) * columns + abs(down) * rows) / 2 + 1
        inside &= reach <= centre <= extent - reach
    patch = cv2.warpAffine(
        image,
        np.array(matrix),
        (columns, rows),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE if repeat_border else cv2.BORDER_CONSTANT,
        borderValue=0 if inside or repeat_border else mean_colour(image),
    )
    if fineness > 1:
        patch = cv2.resize(patch, sides, interpolation=cv2.INTER_AREA)
    return np.asarray(patch, dtype=np.uint8)

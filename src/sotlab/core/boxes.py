"""Boxes as x, y, w, h in pixels, 0-based: pixel i covers [i, i + 1).

The functions take one box or any array of them, shaped (..., 4).
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]


def shifted(boxes: Floats, pixels: int) -> Floats:
    """Shift boxes right and down by `pixels`, as from 0-based to 1-based coordinates."""
    return np.asarray(boxes + np.array([pixels, pixels, 0.0, 0.0]))


def centres(boxes: Floats) -> Floats:
    return boxes[..., :2] + boxes[..., 2:] / 2


def box_around(centre: ArrayLike, size: ArrayLike) -> Floats:
    size = np.asarray(size, dtype=np.float64)
    return np.concatenate([np.asarray(centre) - size / 2, size], axis=-1)


def bounds(points: ArrayLike) -> Floats:
    """Return the smallest box around (n, 2) points."""
    points = np.asarray(points, dtype=np.float64)
    return np.concatenate([points.min(axis=0), np.ptp(points, axis=0)])


def has_area(boxes: Floats) -> NDArray[np.bool_]:
    return np.asarray(np.isfinite(boxes).all(axis=-1) & (boxes[..., 2:] > 0).all(axis=-1))


def touches_frame(boxes: Floats, frame_size: ArrayLike) -> NDArray[np.bool_]:
    """Tell whether any part of each box lies in a (width, height) frame."""
    before_end = boxes[..., :2] < np.asarray(frame_size)
    after_start = boxes[..., :2] + boxes[..., 2:] > 0
    return np.asarray(has_area(boxes) & (before_end & after_start).all(axis=-1))


def overlaps(first: Floats, second: Floats) -> Floats:
    """Return the intersection over union, which is 0 where a box is empty or NaN."""
    near = np.maximum(first[..., :2], second[..., :2])
    far = np.minimum(first[..., :2] + first[..., 2:], second[..., :2] + second[..., 2:])
    intersection = np.clip(far - near, 0, None).prod(axis=-1)
    union = first[..., 2:].prod(axis=-1) + second[..., 2:].prod(axis=-1) - intersection
    ratio = np.divide(intersection, union, out=np.zeros_like(union), where=union > 0)
    # Rounding can lift equal boxes just above 1, which would pass the last success threshold.
    return np.asarray(np.minimum(ratio, 1.0))


def centre_errors(first: Floats, second: Floats) -> Floats:
    return np.asarray(np.linalg.norm(centres(first) - centres(second), axis=-1))

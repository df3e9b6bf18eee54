"""Overlaps in whole pixels within the frame, of boxes, polygons and masks, as VOT counts them."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sotlab.core.boxes import Floats, has_area, overlaps
from sotlab.core.region_files import corners_of, is_shape, mask_of
from sotlab.core.sequence import Sequence


class _Patch(NamedTuple):
    """A region's pixels within its window."""

    window: Floats
    """The left, top, right and bottom. The last two lie just outside."""
    pixels: NDArray[np.bool_] | None = None
    """None for a box, which fills its window."""

    def within(self, window: Floats) -> NDArray[np.bool_]:
        left, top, right, bottom = (window - np.tile(self.window[:2], 2)).astype(int)
        if self.pixels is None:
            return np.broadcast_to(True, (bottom - top, right - left))
        return self.pixels[top:bottom, left:right]


def pixel_overlaps(
    predicted: Floats, sequence: Sequence, regions: NDArray[np.object_] | None = None
) -> Floats:
    """Return each frame's overlap, which is 1 where neither side has a region.

    `regions` are the tracker's polygons or masks, if `predicted` only bounds them.
    """
    size = sequence.frame_size
    frame = np.array([0, 0, *size] if size else [-np.inf, -np.inf, np.inf, np.inf], np.float64)
    sides = (predicted, regions), (sequence.boxes, sequence.regions)
    shown = [has_area(boxes) for boxes, _ in sides]
    windows = [_windows(boxes) for boxes, _ in sides]
    first, second = (_as_boxes(_cut(one, frame)) for one in windows)
    overlap = np.where(shown[0] | shown[1], overlaps(first, second), 1)
    for at in np.flatnonzero(shown[0] & shown[1]) if any(r is not None for _, r in sides) else ():
        rows = ["" if own is None else own[at] for _, own in sides]
        if any(map(is_shape, rows)):
            left = max(min(windows[0][at, 0], windows[1][at, 0]), frame[0])
            patches = (_patch(row, own[at], left) for row, own in zip(rows, windows, strict=True))
            overlap[at] = _overlap(*patches, frame=frame)
    return overlap


def _windows(boxes: Floats) -> Floats:
    whole = np.where(has_area(boxes)[:, None], boxes, 0).astype(np.float32).round()
    return np.hstack([whole[:, :2], whole[:, :2] + whole[:, 2:]]).astype(np.float64)


def _cut(windows: Floats, limit: Floats) -> Floats:
    return np.asarray(np.clip(windows, np.tile(limit[:2], 2), np.tile(limit[2:], 2)))


def _as_boxes(windows: Floats) -> Floats:
    return np.hstack([windows[:, :2], windows[:, 2:] - windows[:, :2]])


def _overlap(*patches: _Patch, frame: Floats) -> float:
    windows, areas = [_cut(one.window, frame) for one in patches], []
    common = _cut(*windows)
    if (common[2:] <= common[:2]).any():
        return 0.0
    for one, window in zip(patches, windows, strict=True):
        is_box = one.pixels is None
        areas.append(np.prod(window[2:] - window[:2]) if is_box else one.within(window).sum())
    both = np.count_nonzero(patches[0].within(common) & patches[1].within(common))
    return float(both / max(sum(areas) - both, 1))


def _patch(row: str, window: Floats, left: float) -> _Patch:
    if not is_shape(row):
        return _Patch(window)
    return _mask(row) if row.startswith("m") else _polygon(corners_of(row), left)


@lru_cache(maxsize=256)
def _mask(row: str) -> _Patch:
    left, top, pixels = mask_of(row)
    height, width = pixels.shape
    return _Patch(np.array([left, top, left + width, top + height], np.float64), pixels)


def _polygon(corners: Floats, left: float) -> _Patch:
    """Fill each row between pairs of its crossings with the edges, both ends included.

    The toolkit truncates crossings as counted from `left`, which decides those on a pixel's edge.
    """
    corners = corners.astype(np.float32).round().astype(np.float64)
    near, far = corners.min(axis=0), corners.max(axis=0) + 1
    (x, y), (run, rise) = (corners - (left, 0)).T, (np.roll(corners, 1, axis=0) - corners).T
    rows = np.arange(near[1], far[1])[:, None]
    crosses = (np.minimum(y, y + rise) <= rows) & (rows <= np.maximum(y, y + rise))
    places = np.trunc(x + (rows - y) / np.where(rise, rise, np.inf) * run) + left
    places, counts = np.sort(np.where(crosses, places, np.inf)), crosses.sum(axis=1)
    columns = np.arange(near[0] - 1, far[0])
    pixels, due = np.zeros((len(rows), len(columns)), bool), np.zeros(len(rows), int)
    for at in range(counts.max() - 1):
        is_due = (due == at) & (at < counts - 1)
        # A corner crosses the row twice, once for each of its edges.
        is_corner = is_due & (places[:, at] == places[:, at + 1]) & (at < counts - 2)
        due += 2 * is_due - is_corner
        spans = places[fills := is_due & ~is_corner, at : at + 2]
        pixels[fills] |= (spans[:, :1] <= columns) & (columns <= spans[:, 1:])
    return _Patch(np.array([near[0] - 1, near[1], *far]), pixels)

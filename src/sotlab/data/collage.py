"""Crops pieced together from several frames, for when there are few videos to learn from.

With a few dozen targets, each the one large object in its frame, a network can learn to find
whatever stands out instead of what the exemplar shows. Collages supply new targets and clutter.
"""

import math
from collections.abc import Iterable
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from sotlab.core.boxes import Floats, box_around, centres
from sotlab.core.crops import Window, context_side, crop
from sotlab.core.frames import Image

Opacity = NDArray[np.float32]

CORNERS = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])


class Cutout:
    """A made-up target: a random blob of one frame, to be shown before another frame."""

    def __init__(self, image: Image, object_box: Floats, scenery: Image, rng: Generator) -> None:
        self.image, self.scenery, self.rng = image, scenery, rng
        self.box = _random_box(image, rng)
        if rng.random() < 0.5:  # The labelled object is often the frame's richest part.
            inside = object_box[:2] + object_box[2:] * rng.uniform(0.2, 0.8, 2)
            self.box = box_around(inside, self.box[2:])
        self.outline = random_blob(self.box, rng)
        self.place = _random_box(scenery, rng)

    def view(self, window: Window, side: int, distractors: int) -> Image:
        """Crop the blob by a window. Its outline, its texture and the scenery move each time."""
        rng, size = self.rng, self.box[2:]
        reach = context_side(size, 0.5)
        zoom = context_side(self.place[2:], 0.5) / reach
        spot = centres(self.place) + zoom * reach * rng.uniform(-0.5, 0.5, 2)
        canvas = crop(self.scenery, Window(spot, zoom * np.abs(window.size)), side)

        piece = round(0.63 * side * reach / np.abs(window.size).mean())
        for _ in range(distractors if piece < side else 0):
            near = centres(self.box) + rng.normal(0, 0.6 * reach, 2)
            source = Window(near, np.full(2, 0.63 * reach), rng.uniform(0, 2 * math.pi))
            outline = random_blob(box_around((0, 0), piece * rng.uniform(0.4, 0.9, 2)), rng)
            left, top = rng.integers(side - piece, size=2)
            region = canvas[top : top + piece, left : left + piece]
            region[:] = paste(crop(self.image, source, piece), region, outline)

        slid = replace(window, centre=window.centre + size * rng.normal(0, 0.05, 2))
        outline = self.outline + size * rng.normal(0, 0.03, self.outline.shape)
        return paste(crop(self.image, slid, side), canvas, window.offset_of(outline, side))


def deformed(window: Window, rng: Generator) -> Window:
    """Turned, and stretched at equal area: what time would do to a real target."""
    stretch = np.exp(rng.uniform(-0.15, 0.15) * np.array([1, -1]))
    return Window(window.centre, window.size * stretch, window.angle + rng.uniform(-0.2, 0.2))


def with_backdrop(
    image: Image, box: Floats, window: Window, side: int, scenery: Image, rng: Generator
) -> Image:
    """Return a crop in which scenery replaces all but the target and a margin around it."""
    margin = context_side(box[2:], 0.5) * rng.uniform(0.05, 0.3)
    kept = np.clip(centres(box) + CORNERS * (box[2:] / 2 + margin), 0, image.shape[1::-1])
    frame = np.array(scenery.shape[1::-1])
    extent = np.full(2, frame.min() * rng.uniform(0.4, 1))
    backdrop = crop(scenery, Window(rng.uniform(extent / 2, frame - extent / 2), extent), side)
    return paste(crop(image, window, side), backdrop, window.offset_of(kept, side), side // 18)


def opacity_of(polygons: Iterable[Floats], side: int, feather: int = 1) -> Opacity:
    """Return a crop's (side, side) opacity inside polygons, given in pixels from its centre."""
    mask = np.zeros((side, side), dtype=np.uint8)
    corners = [np.round(one + (side - 1) / 2).astype(np.int32) for one in polygons]
    cv2.fillPoly(mask, corners, (255,), cv2.LINE_AA)
    return np.divide(cv2.blur(mask, (feather | 1, feather | 1)), 255, dtype=np.float32)


def blend(front: Image, back: Image, opacity: Opacity) -> Image:
    return np.asarray(cv2.blendLinear(front, back, opacity, 1 - opacity), dtype=np.uint8)


def paste(front: Image, back: Image, outline: Floats, feather: int = 1) -> Image:
    """Show `front` inside one polygon, and `back` outside it."""
    return blend(front, back, opacity_of([outline], len(front), feather))


def _random_box(image: Image, rng: Generator) -> Floats:
    frame = np.array(image.shape[1::-1])
    aspect = np.exp(rng.uniform(-0.55, 0.3) * np.array([1, -1]))
    size = frame.min() * aspect * 0.1 * 4 ** rng.random()
    return box_around(rng.uniform(size / 2, frame - size / 2), size)


def random_blob(box: Floats, rng: Generator) -> Floats:
    """Return a random (corners, 2) polygon that touches all four sides of the box."""
    count = rng.choice([5, 8, 16])
    angles = (np.arange(count) + rng.random()) * 2 * math.pi / count
    points = np.column_stack([np.cos(angles), np.sin(angles)]) * rng.uniform(0.7, 1, (count, 1))
    return np.asarray(box[:2] + box[2:] * (points - points.min(axis=0)) / np.ptp(points, axis=0))

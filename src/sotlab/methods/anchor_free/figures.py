"""Objects cut out of still images by their outlines, to be shown before other images."""

import math
from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np
from numpy.random import Generator

from sotlab.core.boxes import Floats, box_around, centres
from sotlab.core.crops import Window, crop
from sotlab.core.frames import Image
from sotlab.data.collage import Opacity, blend, opacity_of, random_blob

# The share of the scenery's shorter side that one pixel of a crop shows.
_SCENERY_SHARES = (0.004, 0.008)
_PART_SIDES = np.log([0.2, 0.65])
_PART_LOG_ASPECTS = (-0.45, 0.3)


@dataclass(frozen=True)
class Figure:
    """An object in its image. Positions are in that image's pixels."""

    image: Image
    box: Floats
    outline: list[Floats]

    def scrap(self, rng: Generator) -> Self:
        """Return a random blob of the image, of this object's shape but not of its outline."""
        frame = np.array(self.image.shape[1::-1])
        size = self.box[2:] * (frame / self.box[2:]).min() * rng.uniform(0.2, 0.5)
        box = box_around(rng.uniform(size / 2, frame - size / 2), size)
        return replace(self, box=box, outline=[random_blob(box, rng)])

    def random_part(self, rng: Generator) -> Floats:
        """Return a box on the object. Of two, it is the one with more contrast to follow."""
        parts = (self._any_part(rng) for _ in range(2))
        return max(
            parts,
            key=lambda box: (
                crop(self.image, Window(centres(box), box[2:]), 8).std(axis=(0, 1)).sum()
            ),
        )

    def _any_part(self, rng: Generator) -> Floats:
        """Return a box that is often at the rim, as a head or a hand would be."""
        aspect = np.exp(rng.uniform(*_PART_LOG_ASPECTS) * np.array([1, -1]))
        size = math.sqrt(self.box[2:].prod()) * math.exp(rng.uniform(*_PART_SIDES)) * aspect
        rim = rng.choice(max(self.outline, key=len))
        inwards = centres(self.box) - rim
        depth = max(rng.random() ** 2, min(0.35 * size.mean() / (np.hypot(*inwards) + 1), 1))
        return box_around(rim + depth * inwards, size)

    def layer(self, window: Window, side: int) -> tuple[Image, Opacity]:
        """Return a crop of the image, and the object's opacity in it."""
        polygons = (window.offset_of(polygon, side) for polygon in self.outline)
        return crop(self.image, window, side), opacity_of(polygons, side)

    def before(self, scenery: Image, window: Window, side: int, rng: Generator) -> Image:
        """Return a crop of the object, with a random region of the scenery as its background."""
        frame = np.array(scenery.shape[1::-1])
        extent = np.full(2, frame.min() * min(rng.uniform(*_SCENERY_SHARES) * side, 1))
        back = crop(scenery, Window(rng.uniform(extent / 2, frame - extent / 2), extent), side)
        front, opacity = self.layer(window, side)
        if rng.random() < 0.5:
            # The true edge, in a fading margin, keeps the head from looking for a pasted one.
            reach = 2 * int(rng.integers(2, 7)) + 1
            opacity = np.maximum(opacity, np.minimum(3 * cv2.blur(opacity, (reach, reach)), 1))
        # Before a background of its own colours, an object stands out as little as a real one.
        change = rng.random() ** 2 * (_mean_colour(front, opacity) - cv2.mean(back)[:3])
        return blend(front, _tinted(back, change), opacity)

    def paste(
        self, canvas: Image, centre: Floats, size: float, tint: Floats | None, rng: Generator
    ) -> Opacity:
        """Paint the object over a canvas, and return the opacity with which it covers each pixel.

        `size` is the side of a square with its box's area there. `tint` is its new mean colour.
        """
        zoom = size / math.sqrt(self.box[2:].prod())
        side = min(math.ceil(1.15 * zoom * self.box[2:].max()) + 2, len(canvas))
        extent = side / zoom * np.array([rng.choice([-1, 1]), 1])
        front, opacity = self.layer(Window(centres(self.box), extent, rng.normal(0, 0.2)), side)
        if tint is not None:
            front = _tinted(front, tint - _mean_colour(front, opacity))
        corner = np.round(centre - side / 2).astype(int)
        low, high = np.clip([corner, corner + side], 0, len(canvas))
        cover = np.zeros(canvas.shape[:2], np.float32)
        if (high > low).all():
            there, here = (
                np.s_[a[1] : b[1], a[0] : b[0]]
                for a, b in ((low, high), (low - corner, high - corner))
            )
            cover[there] = opacity[here]
            canvas[there] = blend(front[here], canvas[there], cover[there])
        return cover


def _mean_colour(image: Image, opacity: Opacity) -> Floats:
    return np.array(cv2.mean(image, (opacity > 0.5).view(np.uint8))[:3])


def _tinted(image: Image, change: Floats) -> Image:
    return np.asarray(cv2.add(image, (*change.tolist(), 0)), np.uint8)

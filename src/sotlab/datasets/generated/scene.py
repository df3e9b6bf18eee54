"""A whole video: actors before a backdrop, filmed by an imperfect camera."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from sotlab.core.boxes import Floats
from sotlab.core.frames import Image
from sotlab.datasets.generated.actors import Actor
from sotlab.datasets.generated.motion import Wave, motion_blur
from sotlab.datasets.generated.textures import Pixels, palette, texture

FRAME_SIZE = (320, 240)
TARGET = 1
"""The actor that a benchmark follows: one actor passes behind it and two in front."""

_ACTORS = 4
_BACKDROP_SIDE = 320


@dataclass(frozen=True)
class Shot:
    image: Image
    boxes: Floats
    """The (actors, 4) boxes, from back to front."""
    visible: Floats
    """The (actors,) share of each actor that is not occluded."""


class Scene:
    def __init__(self, rng: Generator) -> None:
        self.rng = rng
        scenery, troupe = palette(rng), palette(rng)
        self.backdrop = texture(rng, _BACKDROP_SIDE, scenery, shapes=int(rng.integers(60, 700)))
        # Shared colours make distractors and camouflage, so that colour alone cannot track.
        costumes = [
            (troupe, troupe, scenery, palette(rng))[rng.integers(4)] for _ in range(_ACTORS)
        ]
        self.actors = [Actor(rng, colours, np.array(FRAME_SIZE, float)) for colours in costumes]
        self.pan = Wave(rng, rng.uniform(0, (200, 60)), period=200)
        self.shake = Wave(rng, np.full(2, rng.uniform(0, 8)), period=12)
        self.log_zoom = Wave(rng, 0.3, period=200)
        self.log_light = Wave(rng, rng.uniform(0.1, 0.7), period=80)
        self.log_tint = Wave(rng, np.full(3, 0.12), period=80)
        self.defocus = Wave(rng, rng.uniform(0, 1.8), period=40)
        self.shutter = rng.uniform(0.2, 1.2)
        self.grain = rng.uniform(0.5, 5)

    def shoot(self, time: float) -> Shot:
        canvas = self._backdrop_at(time)
        layers = [actor.draw(time, self.shake(time), self.shutter) for actor in self.actors]
        owner = np.full(canvas.shape[:2], -1, dtype=np.int8)
        for index, layer in enumerate(layers):
            behind = canvas[layer.region]
            behind[:] = cv2.blendLinear(layer.colour, behind, layer.opacity, 1 - layer.opacity)
            owner[layer.region][layer.opacity > 0.5] = index
        visible = [
            (owner[layer.region] == index).sum() / max((layer.opacity > 0.5).sum(), 1)
            for index, layer in enumerate(layers)
        ]
        boxes = np.array([layer.box for layer in layers])
        return Shot(self._expose(canvas, time), boxes, np.array(visible))

    def _backdrop_at(self, time: float) -> Pixels:
        zoom = 1.3 * float(np.exp(self.log_zoom(time)))
        corner = (
            (np.array(FRAME_SIZE) - zoom * _BACKDROP_SIDE) / 2 + self.pan(time) + self.shake(time)
        )
        matrix = np.column_stack([zoom * np.eye(2), corner])
        view = cv2.warpAffine(self.backdrop, matrix, FRAME_SIZE, borderMode=cv2.BORDER_REFLECT)
        return motion_blur(np.asarray(view, np.float32), self.pan.velocity(time) * self.shutter)

    def _expose(self, canvas: Pixels, time: float) -> Image:
        blurred = cv2.GaussianBlur(canvas, (0, 0), 0.4 + abs(float(self.defocus(time))))
        lit = cv2.transform(blurred, np.diag(np.exp(self.log_light(time) + self.log_tint(time))))
        grain = self.grain * self.rng.standard_normal((*canvas.shape[:2], 1), dtype=np.float32)
        return np.clip(lit + grain, 0, 255).astype(np.uint8)

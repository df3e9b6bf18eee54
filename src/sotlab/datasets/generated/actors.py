"""Textured shapes that wander, turn, bend and change size."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from sotlab.core.boxes import Floats
from sotlab.datasets.generated.motion import Wave, motion_blur
from sotlab.datasets.generated.textures import Pixels, texture

_SIDE = 96
_BLUR_MARGIN = 6


@dataclass(frozen=True)
class Layer:
    """An actor as it appears in one frame."""

    region: tuple[slice, slice]
    colour: Pixels
    opacity: Pixels
    box: Floats
    """The box of the whole shape, including its occluded parts."""


class Actor:
    def __init__(self, rng: Generator, colours: Pixels, frame_size: Floats) -> None:
        self.frame_size = frame_size
        self.skin = texture(rng, _SIDE, colours, shapes=int(rng.integers(15, 120)))
        self.silhouette = _silhouette(rng)
        aspect = np.exp(rng.uniform(-0.55, 0.3))
        self.radii = (
            frame_size.min() * np.exp(rng.uniform(-2.4, -1.4)) * np.array([aspect, 1 / aspect])
        )
        self.home = frame_size * rng.uniform(0.3, 0.7, 2)
        self.path = Wave(rng, frame_size * 0.28, period=rng.uniform(50, 160))
        self.log_zoom = Wave(rng, 0.5, period=170)
        self.log_stretch = Wave(rng, (0.25, 0.15), period=70)
        self.angle = Wave(rng, rng.uniform(0.1, 0.8), period=110)
        # The skin slides under the outline, as when a solid object turns.
        self.slide = Wave(rng, rng.uniform(0, (0.5, 0.2)), period=110)
        self.bend = Wave(rng, np.full((2, 2), rng.uniform(0.02, 0.25)), period=35)
        self.log_light = Wave(rng, 0.35, period=70)

    def draw(self, time: float, camera_shake: Floats, shutter: float) -> Layer:
        centre = self.home + self.path(time) + camera_shake
        radii = self.radii * np.exp(self.log_zoom(time) + self.log_stretch(time))
        reach = 1.25 * radii.max() + _BLUR_MARGIN
        left, top = np.clip(centre - reach, 0, self.frame_size - 1).astype(int)
        right, bottom = np.clip(centre + reach, 1, self.frame_size).astype(int)
        x, y = np.meshgrid(np.arange(left, right) - centre[0], np.arange(top, bottom) - centre[1])

        # u and v run from -1 to 1 across the shape.
        cos, sin = np.cos(self.angle(time)), np.sin(self.angle(time))
        u = ((cos * x + sin * y) / radii[0]).astype(np.float32)
        v = ((cos * y - sin * x) / radii[1]).astype(np.float32)
        (sway, twist), (bow, ripple) = self.bend(time).tolist()
        u, v = (
            u + sway * np.cos(3 * v) + twist * np.sin(4 * v),
            v + (bow * np.cos(3 * u) + ripple * np.sin(4 * u)) / 2,
        )
        slide_u, slide_v = self.slide(time).tolist()
        opacity = _sample(self.silhouette, u, v, cv2.BORDER_CONSTANT)
        colour = _sample(self.skin, u + slide_u, v + slide_v, cv2.BORDER_REFLECT)
        colour *= np.exp(self.log_light(time))

        box = np.add(cv2.boundingRect((opacity > 0.5).astype(np.uint8)), (left, top, 0.0, 0.0))
        travel = self.path.velocity(time) * shutter
        region = (slice(top, bottom), slice(left, right))
        return Layer(region, motion_blur(colour, travel), motion_blur(opacity, travel), box)


def _sample(pixels: Pixels, u: Pixels, v: Pixels, border: int) -> Pixels:
    half = (_SIDE - 1) / 2
    sampled = cv2.remap(pixels, (u + 1) * half, (v + 1) * half, cv2.INTER_LINEAR, borderMode=border)
    return np.asarray(sampled, dtype=np.float32)


def _silhouette(rng: Generator) -> Pixels:
    """Return the mask of a round or angular body, often with limbs."""
    mask = np.zeros((_SIDE, _SIDE), dtype=np.uint8)
    middle = _SIDE / 2
    limbs = int(rng.choice([0, 0, 2, 3, 5]))
    corners = int(rng.choice([4, 6, 12, 24]))
    angles = (np.arange(corners) + 0.5) * 2 * np.pi / corners
    radii = middle * (0.62 if limbs else 0.9) * (1 + rng.uniform(-1, 1, corners) / corners**0.7)
    body = middle + radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    cv2.fillPoly(mask, [body.astype(np.int32)], (255,), cv2.LINE_AA)
    for angle in rng.uniform(0, 2 * np.pi, limbs):
        tip = middle + 0.8 * middle * np.array([np.cos(angle), np.sin(angle)])
        root = middle + rng.normal(0, 8, 2)
        ends = np.array([root, tip]).astype(int).tolist()
        cv2.line(mask, ends[0], ends[1], (255,), int(rng.integers(8, 22)), cv2.LINE_AA)
    return (mask / 255).astype(np.float32)

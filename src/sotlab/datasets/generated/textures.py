"""Random textures with the statistics of photographs: edges and detail at every scale."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Pixels = NDArray[np.float32]

_PALETTE_SIZE = 8


def palette(rng: Generator) -> Pixels:
    """Return (colours, 3) RGB in 0-255. As in photographs, brightness varies more than hue."""
    brightness = rng.uniform(70, 170) + rng.normal(0, rng.uniform(20, 65), (_PALETTE_SIZE, 1))
    tint = rng.normal(0, 14, 3) + rng.normal(0, rng.uniform(3, 30), (_PALETTE_SIZE, 3))
    return np.clip(brightness + tint, 5, 250).astype(np.float32)


def fractal_noise(rng: Generator, side: int, roughness: float) -> Pixels:
    """Return (side, side) noise of unit variance, each finer octave `roughness` times as strong."""
    noise: cv2.typing.MatLike = rng.standard_normal((3, 3), dtype=np.float32)
    strength = 1.0
    while len(noise) < side:
        finer = min(2 * len(noise), side)
        strength *= roughness
        noise = cv2.resize(noise, (finer, finer), interpolation=cv2.INTER_CUBIC)
        noise = noise + strength * rng.standard_normal((finer, finer), dtype=np.float32)
    return np.asarray((noise - noise.mean()) / noise.std(), dtype=np.float32)


def texture(rng: Generator, side: int, colours: Pixels, shapes: int) -> Pixels:
    """Return (side, side, 3) overlapping shapes, partly patterned, shaded and grainy."""
    pixels = _dead_leaves(rng, side, colours, shapes)
    pattern = _stripes if rng.random() < 0.4 else _marble
    covered = fractal_noise(rng, side, 0.5) > rng.uniform(0.2, 1.8)
    pixels[covered] = pattern(rng, side, colours)[covered]
    shading = 1 + rng.uniform(0.05, 0.25) * fractal_noise(rng, side, rng.uniform(0.5, 1.0))
    return pixels * shading[..., None]


def _dead_leaves(rng: Generator, side: int, colours: Pixels, shapes: int) -> Pixels:
    canvas = np.full((side, side, 3), colours[0], dtype=np.uint8)
    # Many small shapes lie over a few large ones, so the picture is alike at every zoom.
    radii = np.sort(side * 0.45 / np.sqrt(rng.uniform(1, shapes, shapes)))[::-1]
    upright = rng.random()
    for radius in radii:
        colour = (rng.choice(colours) + rng.normal(0, 12)).tolist()
        centre = rng.uniform(0, side, 2)
        size = radius * np.exp(rng.normal(0, 0.5, 2))
        angle = rng.normal(0, 3) if rng.random() < upright else rng.uniform(0, 180)
        kind = rng.random()
        if kind < 0.12:
            size *= (3, 0.12)
        outline = (centre.tolist(), (2 * size).tolist(), angle)
        if kind < 0.4:
            corners = cv2.boxPoints(outline).astype(np.int32)
            cv2.fillConvexPoly(canvas, corners, colour, cv2.LINE_AA)
        elif kind < 0.6:
            corners = (centre + rng.normal(0, radius, (5, 2))).astype(np.int32)
            cv2.fillPoly(canvas, [corners], colour, cv2.LINE_AA)
        else:
            cv2.ellipse(canvas, outline, colour, cv2.FILLED, cv2.LINE_AA)
    return canvas.astype(np.float32)


def _stripes(rng: Generator, side: int, colours: Pixels) -> Pixels:
    axis = np.arange(side, dtype=np.float32)
    across, down = rng.normal(0, 0.3, 2).tolist()
    bend = rng.uniform(0, 3) * fractal_noise(rng, side, 0.4)
    light = np.clip(0.5 + 2 * np.sin(across * axis + down * axis[:, None] + bend), 0, 1)
    first, second = rng.choice(colours, 2, replace=False)
    return np.asarray(first + light[..., None] * (second - first))


def _marble(rng: Generator, side: int, colours: Pixels) -> Pixels:
    ramp = cv2.resize(rng.choice(colours, (4, 1)), (1, 256))[:, 0]
    level = 128 + 55 * fractal_noise(rng, side, rng.uniform(0.6, 1.1))
    return np.asarray(ramp.take(np.clip(level, 0, 255).astype(np.uint8), axis=0))

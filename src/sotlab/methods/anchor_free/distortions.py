"""What time and a camera do to a target, imitated on one crop."""

import cv2
import numpy as np
from numpy.random import Generator

from sotlab.core.boxes import Floats
from sotlab.core.frames import Image

_WAVES = 4
_KNOTS = 12


def bend(image: Image, points: Floats, amount: float, rng: Generator) -> tuple[Image, Floats]:
    """Warp a crop smoothly by about `amount` pixels, and move (n, 2) points of it alike."""
    # Waves at least 30 times as long as their height never fold the image.
    lengths = amount * rng.uniform(30, 70, _WAVES)
    angles, phases = rng.uniform(0, 2 * np.pi, (2, _WAVES))
    numbers = 2 * np.pi / lengths * np.array([np.cos(angles), np.sin(angles)])
    heights = amount * rng.uniform(-1, 1, (_WAVES, 2))

    def displacement(places: Floats) -> Floats:
        return np.asarray(np.sin(places @ numbers + phases) @ heights)

    side = len(image)
    knots = (np.arange(2 * _KNOTS) + 0.5) * side / (2 * _KNOTS)
    coarse = displacement(np.stack(np.meshgrid(knots, knots), axis=2)).astype(np.float32)
    bent = cv2.remap(
        image,
        cv2.resize(coarse, (side, side)),
        None,
        cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    # The map says where each pixel comes from. This iteration finds where a point goes.
    moved = points
    for _ in range(5):
        moved = points - displacement(moved)
    return np.asarray(bent, np.uint8), moved


def degrade(exemplar: Image, search: Image, share: float, rng: Generator) -> tuple[Image, Image]:
    """Apply uneven light, a low resolution, a fast motion and noise, each with some chance."""
    coarseness = rng.uniform(1.2, 2.4) if rng.random() < 0.5 * share else 0
    noise = rng.uniform(0, 6) if rng.random() < 0.7 * share else 0
    crops = []
    for image, motion in ((exemplar, 0.1), (search, 0.25)):
        if rng.random() < share:
            image = _relit(image, rng)
        if rng.random() < motion * share:
            image = _smeared(image, rng)
        if noise:
            grain = rng.integers(-100, 101, image.shape[:2], np.int16) * np.float32(noise / 58)
            image = np.asarray(cv2.add(image, cv2.merge([grain] * 3), dtype=cv2.CV_8U), np.uint8)
        if coarseness:
            image = _coarsened(image, max(coarseness * rng.uniform(0.7, 1.3), 1))
        crops.append(image)
    return crops[0], crops[1]


def _relit(image: Image, rng: Generator) -> Image:
    knots = len(image) // 30 + 2
    gains = np.exp(
        rng.normal(0, 0.22, (knots, knots, 1)) + rng.normal(-0.1, 0.25) + rng.normal(0, 0.04, 3)
    )
    light = cv2.resize(gains.astype(np.float32), image.shape[1::-1])
    return np.asarray(cv2.multiply(image, light, dtype=cv2.CV_8U), np.uint8)


def _smeared(image: Image, rng: Generator) -> Image:
    reach, angle = int(rng.integers(1, 7)), rng.uniform(0, np.pi)
    end = np.round(reach * np.array([np.cos(angle), np.sin(angle)])).astype(int)
    kernel = np.zeros((2 * reach + 1, 2 * reach + 1), np.float32)
    cv2.line(kernel, (reach - end).tolist(), (reach + end).tolist(), (1,))
    return np.asarray(cv2.filter2D(image, -1, kernel / kernel.sum()), np.uint8)


def _coarsened(image: Image, factor: float) -> Image:
    side = max(round(len(image) / factor), 1)
    small = cv2.resize(image, (side, side))
    return np.asarray(cv2.resize(small, image.shape[1::-1]), np.uint8)

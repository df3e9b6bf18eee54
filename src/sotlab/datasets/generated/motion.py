"""Smooth random motion, and the blur that it leaves."""

import math

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from sotlab.core.boxes import Floats
from sotlab.datasets.generated.textures import Pixels

_HARMONICS = 3


class Wave:
    """A smooth random function of time that stays within its amplitude. Time is in frames."""

    def __init__(self, rng: Generator, amplitude: ArrayLike, period: float) -> None:
        shape = (_HARMONICS, *np.shape(amplitude))
        self.amplitude = np.asarray(amplitude)
        self.rates = 2 * np.pi / period * np.exp(rng.uniform(-0.8, 0.8, shape))
        self.phases = rng.uniform(0, 2 * np.pi, shape)

    def __call__(self, time: float) -> Floats:
        return np.asarray(self.amplitude * np.sin(self.rates * time + self.phases).mean(axis=0))

    def velocity(self, time: float) -> Floats:
        return self(time + 0.5) - self(time - 0.5)


def motion_blur(pixels: Pixels, travel: Floats) -> Pixels:
    """Smear evenly along `travel`, the x, y pixels moved while the shutter is open."""
    reach = math.ceil(np.abs(travel).max() / 2 - 0.5)
    if reach < 1:
        return pixels
    kernel = np.zeros((2 * reach + 1, 2 * reach + 1), dtype=np.float32)
    half = np.clip(np.round(travel / 2), -reach, reach).astype(int)
    cv2.line(kernel, (reach - half).tolist(), (reach + half).tolist(), (1.0,))
    return np.asarray(cv2.filter2D(pixels, -1, kernel / kernel.sum()), dtype=np.float32)

"""A filter for the box's scale or aspect ratio, after DSST (Danelljan et al., 2014)."""

import cv2
import numpy as np

from sotlab.core.boxes import Floats
from sotlab.core.crops import Window, crop
from sotlab.core.frames import Image
from sotlab.methods.correlation import fourier
from sotlab.methods.correlation.fourier import Spectra
from sotlab.methods.correlation.hog import CELL, hog
from sotlab.methods.correlation.peaks import find_peak

GROW, WIDEN = np.array([1.0, 1.0]), np.array([1.0, -1.0])

_SHAPE = (1, 15)
_TILE_CELLS = 49
_CELL_LIMITS = (3, 16)
_CONTEXT = 1.2
_LABEL_SIGMA = 1.0
_RATE = 0.02
_RIDGE = 0.01


class SizeFilter:
    """A 1-D filter over the powers of `steps`, the factors of the width and the height."""

    def __init__(
        self, image: Image, centre: Floats, size: Floats, steps: Floats, damping: float
    ) -> None:
        self.steps, self.damping = steps, damping
        powers = np.arange(_SHAPE[1]) - _SHAPE[1] // 2
        self.factors = self.steps ** powers[:, None]
        cells = np.clip(size * np.sqrt(_TILE_CELLS / size.prod()), *_CELL_LIMITS)
        self.tile = CELL * cells.round().astype(int)
        self.window = fourier.hann_window(_SHAPE)
        self.labels = fourier.transform(fourier.gaussian_labels(_SHAPE, _LABEL_SIGMA))
        self.template = self._sample(image, centre, size)
        self.energy = _energy(self.template)

    def resize(self, image: Image, centre: Floats, size: Floats) -> Floats:
        """Return `size` moved towards the best fit, and update the filter at that fit."""
        sample = self._sample(image, centre, size)
        match = fourier.correlate(self.template, sample)
        peak = find_peak(fourier.restore(self.labels * match / (self.energy + _RIDGE), _SHAPE))
        move = np.array([peak.move[0], 0])
        self.template += _RATE * (fourier.moved(sample, -move, _SHAPE) - self.template)
        self.energy += _RATE * (_energy(sample) - self.energy)
        return np.asarray(size * self.steps ** (self.damping * move[0]))

    def _sample(self, image: Image, centre: Floats, size: Floats) -> Spectra:
        """Return (features, 1, frequencies) spectra, from the HOG of all tiles in one strip."""
        widest = self.factors.max(axis=0)
        pixels = np.ceil(self.tile * widest).astype(int)
        window = Window(centre, _CONTEXT * size * pixels / self.tile)
        region = crop(image, window, tuple(pixels), repeat_border=True)
        lines = [np.arange(side) - (side - 1) / 2 for side in self.tile]
        x = self.factors[:, None, None, 0] * lines[0] + (pixels[0] - 1) / 2
        y = self.factors[:, None, None, 1] * lines[1][:, None] + (pixels[1] - 1) / 2
        x, y = np.array(np.broadcast_arrays(x, y), np.float32).reshape(2, -1, len(lines[0]))
        strip = cv2.remap(region, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        features = hog(np.asarray(strip, np.uint8))
        by_tile = features.reshape(len(features), len(self.factors), -1).transpose(0, 2, 1)
        rows = by_tile.reshape(-1, *_SHAPE)
        # What all tiles share would only vote for the window's own middle.
        return fourier.transform((rows - rows.mean(axis=2, keepdims=True)) * self.window)


def _energy(spectra: Spectra) -> np.ndarray:
    return np.asarray((spectra.real**2 + spectra.imag**2).sum(axis=0))

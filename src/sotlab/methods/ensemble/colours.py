"""A colour histogram model of the target, after Staple (Bertinetto et al., 2016)."""

import cv2
import numpy as np

from sotlab.core.boxes import Floats
from sotlab.core.frames import Image
from sotlab.methods.correlation.fourier import Maps, Shape

_BITS = 4
_RATE = 0.03
_CORE = 0.8
_SURROUNDINGS = 2.0


class ColourModel:
    """Target and background histograms. Positions and sizes are fractions of the crop."""

    def __init__(self, patch: Image, target: Floats) -> None:
        self.target = target
        self.histograms = self._histograms(patch, np.zeros(2))

    def odds(self, image: Image) -> Maps:
        """Return the probability that each pixel belongs to the target, given its colour."""
        inside, around = self.histograms
        return np.asarray((inside / (inside + around + 1e-5)).astype(np.float32)[_bins(image)])

    def respond(self, patch: Image, shape: Shape) -> Maps:
        """Return the mean target probability in a box at each shift, minus the crop's mean."""
        cells = cv2.resize(self.odds(patch), shape[::-1], interpolation=cv2.INTER_AREA)
        box = (_CORE * self.target * shape[0]).astype(int) | 1
        means = cv2.blur(cells, box.tolist(), borderType=cv2.BORDER_CONSTANT)
        # An even grid's centre lies between four cells.
        means = cv2.blur(means, (2, 2))
        return np.asarray(np.fft.ifftshift(means - means.mean()), np.float32)

    def learn(self, patch: Image, position: Floats) -> None:
        self.histograms += _RATE * (self._histograms(patch, position) - self.histograms)

    def _histograms(self, patch: Image, position: Floats) -> Floats:
        def count(size: Floats) -> Floats:
            middle, reach = (position + 0.5) * len(patch), size * len(patch) / 2
            left, top = np.maximum(middle - reach, 0).astype(int)
            right, bottom = np.ceil(middle + reach).astype(int)
            bins = _bins(patch[top:bottom, left:right])
            return np.bincount(bins.ravel(), minlength=8**_BITS).astype(np.float64)

        around = count(self.target + (_SURROUNDINGS - 1) * self.target.mean()) - count(self.target)
        counts = np.array([count(_CORE * self.target), around])
        return np.asarray(counts / np.maximum(counts.sum(axis=1, keepdims=True), 1))


def _bins(pixels: Image) -> np.ndarray:
    levels = (pixels >> 8 - _BITS).astype(np.uint16)
    return np.asarray(levels[..., 0] << 2 * _BITS | levels[..., 1] << _BITS | levels[..., 2])

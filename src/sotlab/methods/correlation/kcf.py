"""KCF (Henriques et al., 2015): kernel ridge regression on all cyclic shifts of a sample."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field, PositiveFloat
from scipy.fft import next_fast_len

from sotlab.core.boxes import Floats, centres
from sotlab.core.frames import Image
from sotlab.core.settings import Share, checked
from sotlab.methods.correlation.fourier import (
    Shape,
    Spectra,
    correlate,
    gaussian_labels,
    inner,
    restore,
    transform,
)
from sotlab.methods.correlation.grid import Grid
from sotlab.methods.correlation.hog import CELL, hog
from sotlab.methods.correlation.peaks import find_peak
from sotlab.methods.correlation.tracker import FilterTracker, Target

# Smaller targets are enlarged, and no box is so thin or so long that its grid gets out of hand.
_MIN_SIDE = 16
_CELL_LIMITS = (4, 256)


@dataclass
class KCFTarget(Target):
    labels: Spectra
    sample: Spectra
    duals: Spectra


class KCFTracker(FilterTracker[KCFTarget]):
    """conf/tracker/kcf.yaml explains the settings."""

    @checked
    def __init__(
        self,
        window: Annotated[float, Field(ge=1, le=10)] = 2.5,
        kernel_sigma: PositiveFloat = 0.5,
        label_sigma: PositiveFloat = 0.1,
        ridge: PositiveFloat = 1e-4,
        rate: Share = 0.02,
        max_side: Annotated[float, Field(ge=_MIN_SIDE)] = 64.0,
    ) -> None:
        self.window, self.max_side = window, max_side
        self.kernel_sigma, self.label_sigma = kernel_sigma, label_sigma
        self.ridge, self.rate = ridge, rate
        hog(np.zeros((CELL, CELL, 3), np.uint8))  # Compiled now, and not in a timed frame.

    def start(self, image: Image, box: Floats) -> KCFTarget:
        side = math.sqrt(box[2:].prod())
        cell = CELL * side / min(max(side, _MIN_SIDE), self.max_side)
        cells = np.clip(self.window * box[2:] / cell, *_CELL_LIMITS).round().astype(int)
        columns, rows = (next_fast_len(count) for count in cells)
        grid = Grid((rows, columns), cell)
        labels = transform(gaussian_labels(grid.shape, self.label_sigma * side / cell))
        sample = grid.sample(image, centres(box))
        duals = self.solve(sample, labels, grid.shape)
        return KCFTarget(grid, centres(box), box[2:], labels, sample, duals)

    def follow(self, target: KCFTarget, image: Image) -> float:
        grid, confidence = target.grid, 0.0
        # A blank sample has nothing to teach, and its duals only amplify rounding.
        if has_learned := target.sample.any():
            kernel = self.kernel(target.sample, grid.sample(image, target.centre), grid.shape)
            response = restore(target.duals * kernel, grid.shape)  # Eq. 22.
            move, confidence = find_peak(response)
            target.move(move, response, image)
        if (sample := grid.sample(image, target.centre)).any():
            rate = self.rate if has_learned else 1
            target.duals = (1 - rate) * target.duals + rate * self.solve(
                sample, target.labels, grid.shape
            )
            target.sample += rate * (sample - target.sample)
        return confidence

    def solve(self, sample: Spectra, labels: Spectra, shape: Shape) -> Spectra:
        """Eq. 17: the weight of each shift of the sample."""
        return np.asarray(labels / (self.kernel(sample, sample, shape) + self.ridge))

    def kernel(self, first: Spectra, second: Spectra, shape: Shape) -> Spectra:
        """Eq. 31: the Gaussian kernel between `second` and each shift of `first`."""
        products = restore(correlate(first, second), shape)
        if first is second:
            distances = 2 * (products[0, 0] - products)
        else:
            distances = inner(first, first, shape) + inner(second, second, shape) - 2 * products
        mean_distances = np.maximum(distances, 0) / (len(first) * products.size)
        return transform(np.exp(-mean_distances / self.kernel_sigma**2))

"""KCF (Henriques et al., 2015): kernel ridge regression on all cyclic shifts of a sample."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field, PositiveFloat
from scipy.fft import next_fast_len

from sotlab.core.boxes import Floats, centres
from sotlab.core.frames import Image
from sotlab.core.settings import Share, configured
from sotlab.methods.correlation import fourier
from sotlab.methods.correlation.fourier import Shape, Spectra
from sotlab.methods.correlation.grid import Grid
from sotlab.methods.correlation.hog import CELL, hog
from sotlab.methods.correlation.peaks import find_peak
from sotlab.methods.correlation.tracker import FilterTracker, TrackState

# Small targets are enlarged, and the grid of a very thin or long box is bounded.
_MIN_SIDE = 16
_CELL_LIMITS = (4, 256)


@dataclass
class KCFState(TrackState):
    labels: Spectra
    sample: Spectra
    duals: Spectra


@configured("tracker/kcf")
@dataclass(eq=False, repr=False)
class KCFTracker(FilterTracker[KCFState]):
    can_fork = True

    window: Annotated[float, Field(ge=1, le=10)]
    kernel_sigma: PositiveFloat
    label_sigma: PositiveFloat
    ridge: PositiveFloat
    rate: Share
    max_side: Annotated[float, Field(ge=_MIN_SIDE)]

    def __post_init__(self) -> None:
        hog(np.zeros((CELL, CELL, 3), np.uint8))  # This keeps compiling out of timed frames.

    def start(self, image: Image, box: Floats) -> KCFState:
        side = math.sqrt(box[2:].prod())
        cell = CELL * side / min(max(side, _MIN_SIDE), self.max_side)
        cells = np.clip(self.window * box[2:] / cell, *_CELL_LIMITS).round().astype(int)
        columns, rows = (next_fast_len(count) for count in cells)
        grid = Grid((rows, columns), cell)
        sigma = self.label_sigma * side / cell
        labels = fourier.transform(fourier.gaussian_labels(grid.shape, sigma))
        sample = grid.sample(image, centres(box))
        duals = self.solve(sample, labels, grid.shape)
        return KCFState(grid, centres(box), box[2:], labels, sample, duals)

    def follow(self, state: KCFState, image: Image) -> float:
        grid, confidence = state.grid, 0.0
        # A blank sample has nothing to teach, and its duals only amplify rounding.
        if has_learned := state.sample.any():
            kernel = self.kernel(state.sample, grid.sample(image, state.centre), grid.shape)
            response = fourier.restore(state.duals * kernel, grid.shape)  # Eq. 22.
            move, confidence = find_peak(response)
            state.move(move, response, image)
        if (sample := grid.sample(image, state.centre)).any():
            rate = self.rate if has_learned else 1
            duals = self.solve(sample, state.labels, grid.shape)
            state.duals = (1 - rate) * state.duals + rate * duals
            state.sample += rate * (sample - state.sample)
        return confidence

    def solve(self, sample: Spectra, labels: Spectra, shape: Shape) -> Spectra:
        """Solve Eq. 17 for the dual coefficients, one for each shift of the sample."""
        return np.asarray(labels / (self.kernel(sample, sample, shape) + self.ridge))

    def kernel(self, first: Spectra, second: Spectra, shape: Shape) -> Spectra:
        """Evaluate the Gaussian kernel of Eq. 31 between `second` and each shift of `first`."""
        products = fourier.restore(fourier.correlate(first, second), shape)
        if first is second:
            distances = 2 * (products[0, 0] - products)
        else:
            energies = fourier.inner(first, first, shape) + fourier.inner(second, second, shape)
            distances = energies - 2 * products
        mean_distances = np.maximum(distances, 0) / (len(first) * products.size)
        return fourier.transform(np.exp(-mean_distances / self.kernel_sigma**2))

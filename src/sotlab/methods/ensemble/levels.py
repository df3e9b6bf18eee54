"""One correlation filter on the features of one resolution."""

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat, PositiveFloat

from sotlab.core.boxes import Floats
from sotlab.core.settings import Share
from sotlab.methods.correlation import fourier
from sotlab.methods.correlation.fourier import Maps, Shape, Spectra
from sotlab.methods.correlation.regularised import RegularisedFilter, quadratic_penalty

# SRDCF's HOG has this energy on the target, so that its penalties apply at any resolution.
_ENERGY = 150.0
_LEAST_PENALTY = 0.1
_FIRST_ITERATIONS = 60


class LevelSettings(BaseModel):
    """The settings of one level, which conf/tracker/default.yaml explains."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)
    weight: NonNegativeFloat
    channels: int = Field(ge=1, le=256)
    label_sigma: PositiveFloat
    edge_penalty: PositiveFloat
    rate: Share
    iterations: int = Field(ge=1, le=100)
    augmented: bool


class Level:
    """One resolution's filter. Positions and sizes are fractions of the crop at every level."""

    def __init__(self, settings: LevelSettings, first: list[list[Maps]], target: Floats) -> None:
        """Fit the filter to `first`, the feature blocks of the first crop and of its copies."""
        self.settings = settings
        self.shape: Shape = first[0][0].shape[1:]
        self.window, cells = fourier.hann_window(self.shape), target * self.shape[0]
        self.gain = np.sqrt(_ENERGY / cells.prod())
        first = first if settings.augmented else first[:1]
        self.bases = [
            _main_directions([_centred(one) * self.window for one in block], settings.channels)
            for block in zip(*first, strict=True)
        ]
        self.filter = RegularisedFilter(
            sum(map(len, self.bases)),
            fourier.gaussian_labels(self.shape, settings.label_sigma * np.sqrt(cells.prod())),
            quadratic_penalty(self.shape, cells, _LEAST_PENALTY, settings.edge_penalty),
        )
        for count, blocks in enumerate(first, start=1):
            self.filter.learn(self.sample(blocks), rate=1 / count)
        self.filter.solve(_FIRST_ITERATIONS)
        self.first_filter = self.filter.filter.copy()

    def sample(self, blocks: list[Maps]) -> Spectra:
        """Project each block on its principal components, equalise their energy, and transform."""
        parts = []
        for basis, block in zip(self.bases, blocks, strict=True):
            part = _centred(np.tensordot(basis, block, axes=1))
            energy = len(blocks) * np.vdot(part, part) / self.window.size
            parts.append(part * (self.window * float(self.gain / np.sqrt(energy + 1e-4))))
        return fourier.transform(np.concatenate(parts))

    def respond(self, sample: Spectra, shape: Shape) -> Spectra:
        """Return the (2, ...) response spectra of the current filter and of the first one."""
        filters = (self.filter.filter, self.first_filter)
        both = np.array([fourier.correlate(one, sample) for one in filters])
        return self.settings.weight * fourier.resized(both, self.shape, shape)

    def learn(self, sample: Spectra, position: Floats, frames: int) -> None:
        """Update the filter from a sample whose target lies at `position` from its centre."""
        centred = fourier.moved(sample, -position * self.shape[0], self.shape)
        self.filter.learn(centred, 1 - (1 - self.settings.rate) ** frames)
        self.filter.solve(self.settings.iterations)


def _centred(maps: Maps) -> Maps:
    return np.asarray(maps - maps.mean(axis=(1, 2), keepdims=True))


def _main_directions(samples: list[Maps], count: int) -> Maps:
    """Return the (count, channels) principal components of the cells."""
    cells = np.hstack([one.reshape(len(one), -1) for one in samples])
    return np.ascontiguousarray(np.linalg.eigh(cells @ cells.T)[1].T[::-1][:count], np.float32)

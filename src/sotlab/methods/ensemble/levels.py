"""One correlation filter on the features of one resolution."""

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat, PositiveFloat

from sotlab.core.boxes import Floats
from sotlab.core.settings import Share
from sotlab.methods.correlation.fourier import (
    Maps,
    Shape,
    Spectra,
    correlate,
    gaussian_labels,
    hann_window,
    moved,
    resized,
    transform,
)
from sotlab.methods.correlation.regularised import RegularisedFilter, quadratic_penalty

# Of a sample on the target, as SRDCF's HOG has it, so that its penalties apply at any resolution.
_ENERGY = 150.0
_LEAST_PENALTY = 0.1
_FIRST_ITERATIONS = 60


class LevelSettings(BaseModel):
    """conf/tracker/default.yaml explains them."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)
    weight: NonNegativeFloat
    channels: int = Field(ge=1, le=256)
    label_sigma: PositiveFloat
    edge_penalty: PositiveFloat
    rate: Share
    iterations: int = Field(ge=1, le=100)
    augmented: bool


class Level:
    """Positions and sizes are in sides of the crop, so all levels share them."""

    def __init__(self, settings: LevelSettings, first: list[list[Maps]], target: Floats) -> None:
        """`first` has the feature blocks of the first crop, and then of its variants."""
        self.settings = settings
        self.shape: Shape = first[0][0].shape[1:]
        self.window, cells = hann_window(self.shape), target * self.shape[0]
        self.gain = np.sqrt(_ENERGY / cells.prod())
        first = first if settings.augmented else first[:1]
        self.bases = [
            _main_directions([_centred(one) * self.window for one in block], settings.channels)
            for block in zip(*first, strict=True)
        ]
        self.filter = RegularisedFilter(
            sum(map(len, self.bases)),
            gaussian_labels(self.shape, settings.label_sigma * np.sqrt(cells.prod())),
            quadratic_penalty(self.shape, cells, _LEAST_PENALTY, settings.edge_penalty),
        )
        for count, blocks in enumerate(first, start=1):
            self.filter.learn(self.sample(blocks), rate=1 / count)
        self.filter.solve(_FIRST_ITERATIONS)
        self.first_filter = self.filter.filter.copy()

    def sample(self, blocks: list[Maps]) -> Spectra:
        """Each block keeps its main directions, and gets an equal share of the energy."""
        parts = []
        for basis, block in zip(self.bases, blocks, strict=True):
            part = _centred(np.tensordot(basis, block, axes=1))
            energy = len(blocks) * np.vdot(part, part) / self.window.size
            parts.append(part * (self.window * float(self.gain / np.sqrt(energy + 1e-4))))
        return transform(np.concatenate(parts))

    def respond(self, sample: Spectra, shape: Shape) -> Spectra:
        """(2, ...): the response of the filter as it is now, and as it was at first."""
        both = np.array([correlate(one, sample) for one in (self.filter.filter, self.first_filter)])
        return self.settings.weight * resized(both, self.shape, shape)

    def learn(self, sample: Spectra, position: Floats) -> None:
        """From a sample that had the target at `position` from its centre."""
        self.filter.learn(moved(sample, -position * self.shape[0], self.shape), self.settings.rate)
        self.filter.solve(self.settings.iterations)


def _centred(maps: Maps) -> Maps:
    return np.asarray(maps - maps.mean(axis=(1, 2), keepdims=True))


def _main_directions(samples: list[Maps], count: int) -> Maps:
    """(count, channels): the principal components of the cells."""
    cells = np.hstack([one.reshape(len(one), -1) for one in samples])
    return np.ascontiguousarray(np.linalg.eigh(cells @ cells.T)[1].T[::-1][:count], np.float32)

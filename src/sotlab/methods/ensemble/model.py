"""One run's appearance model: a filter at each stride, and the target's colours."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from sotlab.core.boxes import Floats
from sotlab.core.frames import Image
from sotlab.methods.correlation.fourier import Maps, Shape, Spectra, gaussian_labels, restore
from sotlab.methods.correlation.peaks import find_peak
from sotlab.methods.ensemble.colours import ColourModel
from sotlab.methods.ensemble.features import STRIDES, Features
from sotlab.methods.ensemble.levels import Level, LevelSettings

# A Gaussian prior favours small moves. This is its sigma, in sides of the target.
_PRIOR = 1.0
# The intercept and the weight of familiarity come from benchmarks/calibration.py on DAVIS.
_LOG_ODDS = (-1.73, 13.18)


class Match(NamedTuple):
    """The best match in one crop."""

    position: Floats
    """The offset from the crop's centre, as a fraction of the crop."""
    score: float
    """The response there, which is about 1 for the target as the filters have learned it."""
    familiarity: float
    """The response there of the filters as they were after the first frame."""
    response: Maps
    patch: Image
    samples: list[Spectra]

    @property
    def confidence(self) -> float:
        """The probability that this is the target. It ignores `score`, which adapts to drift."""
        return float(expit(np.dot(_LOG_ODDS, (1, self.familiarity))))


class Appearance:
    def __init__(
        self,
        patch: Image,
        features: list[Features],
        target: Floats,
        levels: list[LevelSettings],
        colour_weight: float,
    ) -> None:
        """Fit to the first crop and its copies. `target` is a size, as a fraction of the crop."""
        self.levels = {
            at: Level(settings, [one[at] for one in features], target)
            for at, settings in enumerate(levels)
            if settings.weight
        }
        self.colours, self.colour_weight = ColourModel(patch, target), colour_weight
        cells = len(patch) // STRIDES[0]
        self.shape: Shape = (cells, cells)
        self.prior = gaussian_labels(self.shape, _PRIOR * cells * math.sqrt(target.prod()))

    def match(self, patch: Image, features: Features) -> Match:
        levels, shape = self.levels.values(), self.shape
        samples = [level.sample(features[at]) for at, level in self.levels.items()]
        spectra = [one.respond(sample, shape) for one, sample in zip(levels, samples, strict=True)]
        response, first = restore(np.sum(spectra, axis=0), shape)
        response += self.colour_weight * self.colours.respond(patch, shape)
        move = find_peak(response * self.prior).move
        cell = tuple(move[::-1].round().astype(int))
        total = sum(level.settings.weight for level in levels)
        scores = float(response[cell] / total), float(first[cell] / total)
        return Match(move / shape[0], *scores, response, patch, samples)

    def learn(self, match: Match) -> None:
        for level, sample in zip(self.levels.values(), match.samples, strict=True):
            level.learn(sample, match.position)
        self.colours.learn(match.patch, match.position)

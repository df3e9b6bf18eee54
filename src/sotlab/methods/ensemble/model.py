"""One run's appearance model: a filter at each stride, and the target's colours."""

from typing import NamedTuple

import numpy as np

from sotlab.core.boxes import Floats
from sotlab.core.crops import Window
from sotlab.core.frames import Image
from sotlab.methods.correlation.fourier import Maps, Shape, Spectra, restore
from sotlab.methods.ensemble.colours import ColourModel
from sotlab.methods.ensemble.features import STRIDES, Features
from sotlab.methods.ensemble.levels import Level, LevelSettings


class Match(NamedTuple):
    """The responses to one crop, with the zero shift first. A perfect match gives about 1."""

    window: Window
    response: Maps
    """The response of the filters and the colours together."""
    scores: Maps
    """That of the filters alone."""
    familiarities: Maps
    """That of the filters as they were after the first frame."""
    patch: Image
    samples: list[Spectra]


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
        self.total_weight = sum(settings.weight for settings in levels)
        self.colours, self.colour_weight = ColourModel(patch, target), colour_weight
        cells = len(patch) // STRIDES[0]
        self.shape: Shape = (cells, cells)

    def match(self, window: Window, patch: Image, features: Features) -> Match:
        levels, shape = self.levels.values(), self.shape
        samples = [level.sample(features[at]) for at, level in self.levels.items()]
        spectra = [one.respond(sample, shape) for one, sample in zip(levels, samples, strict=True)]
        scores, first = restore(np.sum(spectra, axis=0), shape) / self.total_weight
        colours = self.colour_weight / self.total_weight * self.colours.respond(patch, shape)
        return Match(window, scores + colours, scores, first, patch, samples)

    def learn(self, match: Match, centre: Floats, frames: int) -> None:
        """Learn the target at a point of the frame, as much as from this many frames."""
        position = (centre - match.window.centre) / match.window.size
        for level, sample in zip(self.levels.values(), match.samples, strict=True):
            level.learn(sample, position, frames)
        self.colours.learn(match.patch, position)

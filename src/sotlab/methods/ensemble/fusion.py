"""Joins the filters' response and the box head's candidates into one sighting of the target."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from pydantic import BaseModel, ConfigDict, NonNegativeFloat, PositiveFloat
from scipy.special import expit

from sotlab.core.boxes import Floats, centres
from sotlab.core.settings import Share
from sotlab.methods.anchor_free.candidates import Candidates
from sotlab.methods.correlation.fourier import shifts
from sotlab.methods.correlation.peaks import find_peak
from sotlab.methods.ensemble.model import Match

# The filters' peak is sought under a Gaussian of this sigma, in sides of the target.
_NEAR = 0.4
# The weights of 1, the quality and the familiarity come from benchmarks/calibration.py.
_LOG_ODDS = (-3.9, 3.9, 11.55)


class HeadSettings(BaseModel):
    """How the box head takes part, which conf/tracker/default.yaml explains."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)
    momentum: Share
    motion_sigma: PositiveFloat
    filter_weight: NonNegativeFloat
    centre_share: Share
    size_rate: Share
    score_share: Share


class Sighting(NamedTuple):
    centre: Floats
    size: Floats
    """The size that the head predicts."""
    quality: float
    """The overlap that the head expects of its box."""
    response: float
    """The response of the filters, which know the target as it looked lately."""
    score: float
    """A weighted mean of that and the quality."""
    familiarity: float
    """The response of the filters as they were after the first frame."""
    match: Match

    @property
    def confidence(self) -> float:
        """The probability that this is the target. It ignores `response`, which adapts to drift."""
        return float(expit(np.dot(_LOG_ODDS, (1, self.quality, self.familiarity))))


def fuse(match: Match, candidates: Candidates, size: Floats, head: HeadSettings) -> Sighting:
    """Choose a cell by both, and find the filters' peak near its box. The crops share a centre."""
    cells, extent = len(match.response), match.window.size
    votes = head.filter_weight * _at_cells(match, candidates)
    box, quality = candidates.best(head.motion_sigma, votes)

    distances = shifts(cells)[:, None] * extent / cells - (centres(box) - match.window.centre)
    across, down = np.exp(-np.square(distances / (_NEAR * math.sqrt(size.prod()))) / 2).T
    move = find_peak(match.response * np.outer(down, across).astype(np.float32)).move
    cell = tuple(move[::-1].round().astype(int))
    response, familiarity = max(float(match.scores[cell]), 0), float(match.familiarities[cell])

    weights = head.centre_share * quality, (1 - head.centre_share) * response + 1e-6
    centre = np.average([centres(box), match.window.centre + move * extent / cells], 0, weights)
    score = response + head.score_share * (quality - response)
    return Sighting(centre, box[2:], quality, response, score, familiarity, match)


def _at_cells(match: Match, candidates: Candidates) -> Floats:
    """Sample the filters' response at each of the head's cells, with 0 beyond their crop."""
    count, cells = len(candidates.qualities), len(match.response)
    offsets = (np.arange(count) - (count - 1) / 2) * candidates.response.region[2] / count
    lines = offsets * cells / match.window.size[:, None] + cells // 2
    x, y = np.meshgrid(*lines.astype(np.float32))
    return np.asarray(cv2.remap(np.fft.fftshift(match.response), x, y, cv2.INTER_LINEAR))

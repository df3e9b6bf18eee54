"""The peak of a periodic response, located with sub-cell precision."""

from functools import cache
from typing import NamedTuple

import numpy as np

from sotlab.core.boxes import Floats
from sotlab.methods.correlation.fourier import Maps, shifts

_STEPS = np.linspace(-1, 1, 41)
# A response that varies less than this holds only rounding noise.
_FLAT = 1e-5


class Peak(NamedTuple):
    move: Floats
    """The displacement (x, y) in cells."""
    height: float
    """The peak's value, or 0 for a flat response."""


def find_peak(response: Maps) -> Peak:
    """Find the maximum of the response's Fourier interpolation, to a twentieth of a cell."""
    if not np.ptp(response) > _FLAT:
        return Peak(np.zeros(2), 0.0)
    rows, columns = response.shape
    row, column = divmod(int(response.argmax()), columns)
    nearby = np.roll(response, (-row, -column), axis=(0, 1))
    fine = _interpolation(rows) @ nearby @ _interpolation(columns).T
    down, right = divmod(int(fine.argmax()), len(_STEPS))
    move = shifts(columns)[column] + _STEPS[right], shifts(rows)[row] + _STEPS[down]
    return Peak(np.array(move), float(fine[down, right]))


@cache
def _interpolation(cells: int) -> Maps:
    """Return the (steps, cells) matrix that interpolates a periodic signal at `_STEPS`."""
    distances = _STEPS[:, None] - np.arange(cells)
    waves = np.cos(2 * np.pi * distances[..., None] * shifts(cells) / cells)
    return np.asarray(waves.mean(axis=-1), np.float32)

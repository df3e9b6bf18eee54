"""The 31-channel histograms of oriented gradients of Felzenszwalb et al., 2010."""

import cv2
import numpy as np

from sotlab.core.frames import Image
from sotlab.methods.correlation.fourier import Maps
from sotlab.runtime.compiling import compiled

CELL = 4
CHANNELS = 31

_DIRECTIONS = 18
_AXES = _DIRECTIONS // 2
_CLIP = 0.2
_FAINT_ENERGY = 1e-4 * 255**2


def hog(image: Image) -> Maps:
    """Return (31, H / 4, W / 4) features: 18 signed, 9 unsigned and 4 energy channels."""
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    return _normalise(_histograms(_gradient(grey, 1, 0), _gradient(grey, 0, 1)))


def _gradient(grey: cv2.typing.MatLike, right: int, down: int) -> Maps:
    steps = cv2.Sobel(grey, cv2.CV_32F, right, down, ksize=1, borderType=cv2.BORDER_REPLICATE)
    return np.asarray(steps, np.float32)


@compiled(fastmath=True, nogil=True, error_model="numpy")
def _histograms(right: Maps, down: Maps) -> Maps:
    """Return (rows, columns, 18) votes: each pixel's nearest direction, in its nearest 4 cells."""
    height, width = right.shape
    angles = np.arange(_AXES) * np.pi / _AXES
    cos, sin = np.cos(angles).astype(np.float32), np.sin(angles).astype(np.float32)
    # A border of one cell takes the votes that fall outside.
    votes = np.zeros((height // CELL + 2, (width // CELL + 2) * _DIRECTIONS), np.float32)
    line = np.empty(votes.shape[1], np.float32)
    places = (np.arange(max(height, width)) + 0.5) / CELL + 0.5
    cells, shares = places.astype(np.uint32), (places % 1).astype(np.float32)
    best, direction = np.empty(width, np.float32), np.empty(width, np.uint32)
    for y in range(height):
        # The compiler turns these short loops over a row into vector instructions.
        dx, dy = right[y], down[y]
        best[:] = -1
        for axis in range(_AXES):
            forwards, backwards = np.uint32(axis), np.uint32(axis + _AXES)
            for x in range(width):
                along = cos[axis] * dx[x] + sin[axis] * dy[x]
                nearest = forwards if along >= 0 else backwards
                direction[x] = nearest if abs(along) > best[x] else direction[x]
                best[x] = max(best[x], abs(along))
        for x in range(width):
            best[x] = np.sqrt(dx[x] * dx[x] + dy[x] * dy[x])
        line[:] = 0
        for x in range(width):
            slot = np.uint32(cells[x] * _DIRECTIONS + direction[x])
            line[slot] += best[x] - best[x] * shares[x]
            line[np.uint32(slot + _DIRECTIONS)] += best[x] * shares[x]
        above, below = votes[cells[y]], votes[cells[y] + 1]
        for at in range(len(line)):
            above[at] += line[at] - line[at] * shares[y]
            below[at] += line[at] * shares[y]
    return votes.reshape(len(votes), -1, _DIRECTIONS)[1:-1, 1:-1]


@compiled(fastmath=True, nogil=True, error_model="numpy")
def _normalise(histograms: Maps) -> Maps:
    """Normalise each cell by the energy of each of its four 2x2 blocks, then clip and sum."""
    rows, columns, _ = histograms.shape
    cells = rows * columns
    votes = np.empty((_DIRECTIONS + _AXES, cells), np.float32)
    energy = np.zeros((rows, columns), np.float32)
    for y in range(rows):
        for x in range(columns):
            for axis in range(_AXES):
                one, other = histograms[y, x, axis], histograms[y, x, axis + _AXES]
                votes[axis, y * columns + x], votes[axis + _AXES, y * columns + x] = one, other
                votes[axis + _DIRECTIONS, y * columns + x] = one + other
                energy[y, x] += (one + other) ** 2

    features = np.zeros((CHANNELS, cells), np.float32)
    gains, clip = np.empty(cells, np.float32), np.float32(_CLIP)
    for block, (up, left) in enumerate(((-1, -1), (-1, 1), (1, -1), (1, 1))):
        for y in range(rows):
            near = min(max(y + up, 0), rows - 1)
            for x in range(columns):
                side = min(max(x + left, 0), columns - 1)
                total = energy[y, x] + energy[y, side] + energy[near, x] + energy[near, side]
                gains[y * columns + x] = (total + _FAINT_ENERGY) ** -0.5
        texture = features[len(votes) + block]
        for channel in range(len(votes)):
            weight = np.float32(_DIRECTIONS**-0.5 if channel < _DIRECTIONS else 0)
            for at in range(cells):
                level = min(votes[channel, at] * gains[at], clip)
                features[channel, at] += np.float32(0.5) * level
                texture[at] += weight * level
    return features.reshape(CHANNELS, rows, columns)

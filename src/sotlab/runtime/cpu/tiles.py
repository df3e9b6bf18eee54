"""The two transforms of Winograd's convolution, between images and their tiles' points.

Images are (batch, height, width, channels). Tiles lie 4 pixels apart, and their points are
(points, points, groups, batch, rows, columns * a group's channels).

Each row of tiles is first sorted by column modulo 4, so that all sums run along long vectors.
"""

import numpy as np
from numba import prange, uint64
from numpy.typing import NDArray

from sotlab.runtime.compiling import compiled
from sotlab.runtime.cpu.parallel import run_loop

STEP = 4

Array = NDArray[np.float32]
Indices = NDArray[np.int64]


def to_points(images: Array, matrix: Array, points: Array) -> None:
    """Fill `points` with M X Mᵀ of each tile X. Tiles are as wide as M, and 0 beyond the image."""
    units = points.shape[3] * points.shape[4]
    run_loop(_to_points, _to_points_threaded, units, images, matrix, points)


def to_images(points: Array, matrix: Array, images: Array, bias: Array, floor: float) -> None:
    """Fill `images` with max(M P Mᵀ + bias, floor) of each tile's points P.

    Tiles of over 4 pixels overlap. They are then added to `images`, without bias or floor.
    """
    # No two threads may add to one pixel, so tiles that overlap take turns.
    turns, (batch, rows) = -(-len(matrix) // STEP), points.shape[3:5]
    for turn in range(turns):
        units = np.add.outer(np.arange(batch) * rows, np.arange(turn, rows, turns)).ravel()
        arguments = units, points, matrix, images, bias, np.float32(floor)
        run_loop(_to_images, _to_images_threaded, len(units), *arguments)


@compiled(fastmath={"contract"}, nogil=True)
def _combine(weights: Array, source: Array, starts: Indices, out: Array, add: bool) -> None:
    """Sum the weighted vectors that begin at `starts`, four at a time and without the zeros."""
    at = 0
    while at < len(weights):
        k0 = k1 = k2 = k3 = 0
        w0 = w1 = w2 = w3 = np.float32(0)
        found = 0
        while at < len(weights) and (found < 4 or weights[at] == 0):
            if weights[at] != 0:
                k0, k1, k2, k3 = starts[at], k0, k1, k2
                w0, w1, w2, w3 = weights[at], w0, w1, w2
                found += 1
            at += 1
        a = uint64(k0)
        b, c, d = uint64(k1 if w1 else k0), uint64(k2 if w2 else k0), uint64(k3 if w3 else k0)
        if add:
            for x in range(uint64(len(out))):
                out[x] += (
                    w0 * source[a + x]
                    + w1 * source[b + x]
                    + w2 * source[c + x]
                    + w3 * source[d + x]
                )
        else:
            for x in range(uint64(len(out))):
                out[x] = (
                    w0 * source[a + x]
                    + w1 * source[b + x]
                    + w2 * source[c + x]
                    + w3 * source[d + x]
                )
        add = True


@compiled(nogil=True)
def _to_points(first: int, last: int, images: Array, matrix: Array, points: Array) -> None:
    count, side = matrix.shape
    _, height, width, channels = images.shape
    groups, rows, length = points.shape[2], points.shape[4], points.shape[5]
    own = channels // groups
    line = length + (side - 1) // STEP * own  # A tile reaches into the next columns.
    whole, pixels = STEP * groups * line, images.reshape(-1)
    band, mixed = np.zeros(side * whole, np.float32), np.empty(whole, np.float32)
    taps = np.arange(side)
    down, across = taps * whole, taps % STEP * groups * line + taps // STEP * own
    for unit in range(first, last):
        image, row = unit // rows, unit % rows
        for tap in range(side):
            y = STEP * row + tap
            if y >= height:
                band[tap * whole : (tap + 1) * whole] = 0
                continue
            for x in range(width):
                for group in range(groups):
                    place = uint64(
                        tap * whole + (x % STEP * groups + group) * line + x // STEP * own
                    )
                    start = uint64(((image * height + y) * width + x) * channels + group * own)
                    for channel in range(uint64(own)):
                        band[place + channel] = pixels[start + channel]
        for i in range(count):
            _combine(matrix[i], band, down, mixed, False)
            for group in range(groups):
                for j in range(count):
                    out = points[i, j, group, image, row]
                    _combine(matrix[j], mixed[group * line :], across, out, False)


@compiled(nogil=True)
def _to_images(
    first: int,
    last: int,
    units: Indices,
    points: Array,
    matrix: Array,
    images: Array,
    bias: Array,
    floor: float,
) -> None:
    side, count = matrix.shape
    _, height, width, channels = images.shape
    _, _, groups, batch, rows, length = points.shape
    own = channels // groups
    line, plane = length + (side - 1) // STEP * own, batch * rows * length
    whole, values, pixels = STEP * groups * line, points.reshape(-1), images.reshape(-1)
    band, mixed = np.zeros(count * whole, np.float32), np.empty(whole, np.float32)
    down, across = np.arange(count) * whole, np.arange(count) * groups * plane
    for unit in units[first:last]:
        image, row = unit // rows, unit % rows
        for i in range(count):
            for group in range(groups):
                source = values[(i * count * groups + group) * plane + unit * length :]
                for tap in range(side):
                    at = i * whole + (tap % STEP * groups + group) * line
                    if tap < STEP:
                        band[at + length : at + line] = 0
                    at += tap // STEP * own
                    _combine(matrix[tap], source, across, band[at : at + length], tap >= STEP)
        for tap in range(min(side, height - STEP * row)):
            _combine(matrix[tap], band, down, mixed, False)
            for x in range(width):
                for group in range(groups):
                    place = uint64((x % STEP * groups + group) * line + x // STEP * own)
                    offset = uint64(group * own)
                    start = (
                        uint64(((image * height + STEP * row + tap) * width + x) * channels)
                        + offset
                    )
                    if side > STEP:
                        for channel in range(uint64(own)):
                            pixels[start + channel] += mixed[place + channel]
                    else:
                        for channel in range(uint64(own)):
                            level = mixed[place + channel] + bias[offset + channel]
                            pixels[start + channel] = floor if level < floor else level


@compiled(parallel=True)
def _to_points_threaded(
    count: int, parts: int, images: Array, matrix: Array, points: Array
) -> None:
    for part in prange(parts):
        first, last = int(np.int64(part)) * count // parts, int(np.int64(part + 1)) * count // parts
        _to_points(first, last, images, matrix, points)


@compiled(parallel=True)
def _to_images_threaded(
    count: int,
    parts: int,
    units: Indices,
    points: Array,
    matrix: Array,
    images: Array,
    bias: Array,
    floor: float,
) -> None:
    for part in prange(parts):
        first, last = int(np.int64(part)) * count // parts, int(np.int64(part + 1)) * count // parts
        _to_images(first, last, units, points, matrix, images, bias, floor)

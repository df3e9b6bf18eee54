"""Hierarchical grouping of regions (Uijlings et al., 2013, algorithm 1), compiled."""

import numpy as np
from numpy.typing import NDArray

from sotlab.core.frames import Image
from sotlab.methods.proposals.segmentation import Labels
from sotlab.runtime.compiling import compiled

Table = NDArray[np.float32]

_COLOUR_BINS = 25
_TEXTURE_BINS = 10
_DIRECTIONS = 8
_COLOUR_COLUMNS = 3 * _COLOUR_BINS
_COLUMNS = _COLOUR_COLUMNS + 3 * _DIRECTIONS * _TEXTURE_BINS
# A derivative's bin spans this many grey levels across two pixels. The last bin is open-ended.
_SLOPE_STEP = 6.0


@compiled()
def group(labels: Labels, colours: Image, smooth: Table) -> NDArray[np.int32]:
    """Return the (2n - 1, 4) left, top, right, bottom of the n regions, then of each merger."""
    histograms, sizes, bounds = describe(labels, colours, smooth)
    count, area = len(sizes), labels.size
    pairs = neighbours(labels)
    scores = np.array([similarity(histograms, sizes, bounds, area, a, b) for a, b in pairs])
    found = np.empty((2 * count - 1, 4), np.int32)
    found[:count] = bounds
    seen_in = np.full(count, -1)
    for merger in range(count - 1):
        # The merged region takes the first one's row.
        kept, gone = pairs[scores.argmax()]
        total = sizes[kept] + sizes[gone]
        histograms[kept] = (sizes[kept] * histograms[kept] + sizes[gone] * histograms[gone]) / total
        sizes[kept] = total
        bounds[kept, :2] = np.minimum(bounds[kept, :2], bounds[gone, :2])
        bounds[kept, 2:] = np.maximum(bounds[kept, 2:], bounds[gone, 2:])
        found[count + merger] = bounds[kept]

        seen_in[kept] = seen_in[gone] = merger
        remaining = 0
        for at in range(len(pairs)):
            first, second, score = pairs[at, 0], pairs[at, 1], scores[at]
            if first in (kept, gone) or second in (kept, gone):
                first, second = kept, second if first in (kept, gone) else first
                if seen_in[second] == merger:
                    continue
                seen_in[second] = merger
                score = similarity(histograms, sizes, bounds, area, first, second)
            pairs[remaining, 0], pairs[remaining, 1], scores[remaining] = first, second, score
            remaining += 1
        pairs, scores = pairs[:remaining], scores[:remaining]
    return found


@compiled(fastmath=True)
def similarity(
    histograms: Table, sizes: Table, bounds: Labels, area: int, first: int, second: int
) -> float:
    """Sum the similarities in colour, texture, size and fill (Eq. 6)."""
    shared = np.float32(0)
    for column in range(_COLUMNS):
        shared += min(histograms[first, column], histograms[second, column])
    one, other = bounds[first], bounds[second]
    width = max(one[2], other[2]) - min(one[0], other[0])
    height = max(one[3], other[3]) - min(one[1], other[1])
    joint = sizes[first] + sizes[second]
    return float(shared + (1 - joint / area) + (1 - (width * height - joint) / area))


@compiled()
def describe(labels: Labels, colours: Image, smooth: Table) -> tuple[Table, Table, Labels]:
    """Return each region's colour and texture histograms (each sums to 1), size and bounds."""
    height, width = labels.shape
    count = labels.max() + 1
    histograms, sizes = np.zeros((count, _COLUMNS), np.float32), np.zeros(count, np.float32)
    bounds = np.zeros((count, 4), np.int32)
    bounds[:, 0], bounds[:, 1] = width, height
    for y in range(height):
        above, below = max(y - 1, 0), min(y + 1, height - 1)
        for x in range(width):
            left, right, at = max(x - 1, 0), min(x + 1, width - 1), labels[y, x]
            sizes[at] += 1
            bounds[at, 0], bounds[at, 1] = min(bounds[at, 0], x), min(bounds[at, 1], y)
            bounds[at, 2], bounds[at, 3] = max(bounds[at, 2], x + 1), y + 1
            for channel in range(3):
                level = colours[y, x, channel] * _COLOUR_BINS >> 8
                histograms[at, channel * _COLOUR_BINS + level] += 1
                across = np.float64(smooth[y, right, channel] - smooth[y, left, channel])
                down = np.float64(smooth[below, x, channel] - smooth[above, x, channel])
                slopes = (across, down, 0.7071 * (across + down), 0.7071 * (across - down))
                for axis in range(4):
                    # Each axis has two directions, and the one that falls counts as flat.
                    slope, first = slopes[axis], channel * _DIRECTIONS + 2 * axis
                    level = min(int(abs(slope) / _SLOPE_STEP), _TEXTURE_BINS - 1)
                    rising, falling = first + (slope < 0), first + (slope >= 0)
                    histograms[at, _COLOUR_COLUMNS + rising * _TEXTURE_BINS + level] += 1
                    histograms[at, _COLOUR_COLUMNS + falling * _TEXTURE_BINS] += 1
    for at in range(count):
        histograms[at, :_COLOUR_COLUMNS] /= 3 * sizes[at]
        histograms[at, _COLOUR_COLUMNS:] /= 3 * _DIRECTIONS * sizes[at]
    return histograms, sizes, bounds


@compiled()
def neighbours(labels: Labels) -> NDArray[np.int64]:
    """Return the (pairs, 2) labels of the regions that touch, each pair once."""
    height, width = labels.shape
    count = np.int64(labels.max()) + 1
    codes = []
    for y in range(height):
        for x in range(width):
            here = labels[y, x]
            for there in (labels[y, min(x + 1, width - 1)], labels[min(y + 1, height - 1), x]):
                if here != there:
                    codes.append(min(here, there) * count + max(here, there))
    ordered = np.unique(np.array(codes))
    return np.column_stack((ordered // count, ordered % count))

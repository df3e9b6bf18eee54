"""Graph-based segmentation (Felzenszwalb and Huttenlocher, 2004), compiled."""

import numpy as np
from numpy.typing import NDArray

from sotlab.runtime.compiling import compiled

Labels = NDArray[np.int32]

# Edges are sorted by counting, in this many steps a grey level.
_STEPS = 16


@compiled()
def segment(image: NDArray[np.float32], scale: float, min_size: int) -> Labels:
    """Segment an (H, W, C) image in grey levels into (H, W) labels that count from 0.

    Two regions join while the edge between them is no stronger than either's strongest inner
    edge plus `scale` over its size. Regions under `min_size` pixels then join a neighbour.
    """
    height, width, _ = image.shape
    edges, weights = _sorted_edges(image)
    parent = np.arange(height * width, dtype=np.int32)
    size = np.ones(height * width, np.int32)
    tolerance = np.full(height * width, scale, np.float32)
    left_over = 0
    for at in range(len(edges)):
        first, second = _roots(parent, edges[at], width)
        if first == second:
            continue
        if weights[at] <= min(tolerance[first], tolerance[second]):
            root = _join(parent, size, first, second)
            tolerance[root] = weights[at] + scale / size[root]
        else:
            edges[left_over] = edges[at]
            left_over += 1
    for edge in edges[:left_over]:
        first, second = _roots(parent, edge, width)
        if first != second and min(size[first], size[second]) < min_size:
            _join(parent, size, first, second)

    labels, count = np.full(height * width, -1, np.int32), 0
    for pixel in range(height * width):
        root = _root(parent, pixel)
        if labels[root] < 0:
            labels[root], count = count, count + 1
        labels[pixel] = labels[root]
    return labels.reshape(height, width)


@compiled()
def _sorted_edges(image: NDArray[np.float32]) -> tuple[Labels, NDArray[np.float32]]:
    """Sort the edges, weakest first. Edge 2p goes right from pixel p, and edge 2p + 1 down."""
    height, width, channels = image.shape
    steps = np.full(2 * height * width, -1, np.int32)
    for y in range(height):
        for x in range(width):
            for down in range(2):
                if y + down < height and x + 1 - down < width:
                    square = np.float32(0)
                    for channel in range(channels):
                        gap = image[y, x, channel] - image[y + down, x + 1 - down, channel]
                        square += gap**2
                    steps[2 * (y * width + x) + down] = int(np.sqrt(square) * _STEPS + 0.5)
    starts = np.zeros(steps.max() + 2, np.int64)
    for step in steps:
        if step >= 0:
            starts[step + 1] += 1
    starts = starts.cumsum()
    edges, weights = np.empty(starts[-1], np.int32), np.empty(starts[-1], np.float32)
    for edge, step in enumerate(steps):
        if step >= 0:
            edges[starts[step]], weights[starts[step]] = edge, step / _STEPS
            starts[step] += 1
    return edges, weights


@compiled(inline="always")
def _roots(parent: Labels, edge: int, width: int) -> tuple[int, int]:
    pixel = edge >> 1
    return _root(parent, pixel), _root(parent, pixel + (width if edge & 1 else 1))


@compiled(inline="always")
def _root(parent: Labels, pixel: int) -> int:
    while parent[pixel] != pixel:
        parent[pixel] = parent[parent[pixel]]
        pixel = parent[pixel]
    return pixel


@compiled(inline="always")
def _join(parent: Labels, size: Labels, first: int, second: int) -> int:
    if size[first] < size[second]:
        first, second = second, first
    parent[second] = first
    size[first] += size[second]
    return first

"""Regions of many frames in one image, so that one upload and one call sample all of them."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import grid_sample

from sotlab.core.boxes import Floats
from sotlab.core.frames import Image
from sotlab.runtime.transfers import upload


class Atlas:
    def __init__(
        self, regions: Sequence[Image], fills: Sequence[Sequence[float]], device: torch.device
    ) -> None:
        """Each region gets a border of one pixel in its fill, which is all that lies beyond it."""
        self.sizes = np.array([region.shape[1::-1] for region in regions])
        corners = _packed(self.sizes + 2)
        self.origins, self.extent = corners + 1, (corners + self.sizes + 2).max(axis=0)
        pixels = np.empty((*self.extent[::-1], 3), np.uint8)
        for region, fill, (x, y) in zip(regions, fills, corners.tolist(), strict=True):
            cell = pixels[y : y + region.shape[0] + 2, x : x + region.shape[1] + 2]
            cell[0] = cell[-1] = cell[:, 0] = cell[:, -1] = np.round(fill)
            cell[1:-1, 1:-1] = region
        self.image = upload(pixels, device).permute(2, 0, 1)[None].float()

    def places(self, points: Floats, owners: np.ndarray) -> Floats:
        """Map (n, ..., 2) points, in the pixels of the n regions `owners`, to those of `sample`."""
        origins = self.origins[owners].reshape(len(owners), *[1] * (points.ndim - 2), 2)
        return np.asarray((points + origins) * (2 / self.extent) - 1)

    def limits(self, owners: np.ndarray) -> tuple[Floats, Floats]:
        """Return the lowest and highest (n, 2) places that see nothing of another region."""
        sizes = self.sizes[owners]
        return self.places(0 * sizes - 0.5, owners), self.places(sizes + 0.5, owners)

    def sample(self, places: Tensor) -> Tensor:
        """Sample (n, rows, columns, 2) places bilinearly, as (3, n, rows, columns) levels."""
        levels = grid_sample(self.image, places.flatten(0, 1)[None], align_corners=False)
        return levels.reshape(3, *places.shape[:3])


def _packed(sizes: np.ndarray) -> np.ndarray:
    """Place (n, 2) sizes in rows, the highest first, and return their top left corners."""
    width = max(sizes[:, 0].max(), math.isqrt(sizes.prod(axis=1).sum()))
    corners, x, y, bottom = np.zeros_like(sizes), 0, 0, 0
    for at in np.argsort(-sizes[:, 1]):
        if x + sizes[at, 0] > width:
            x, y = 0, bottom
        corners[at] = x, y
        x, bottom = x + sizes[at, 0], max(bottom, y + sizes[at, 1])
    return corners

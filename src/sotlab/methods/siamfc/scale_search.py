"""Scale searches, which score whole maps at every scale, or other scales only near the peak."""

import numpy as np
from torch import Tensor

from sotlab.core.boxes import Floats
from sotlab.core.crops import Window
from sotlab.core.frames import Image
from sotlab.methods.siamfc.network import SiamFC
from sotlab.methods.siamfc.peaks import PeakFinder
from sotlab.runtime.device_crops import crop_batch
from sotlab.runtime.transfers import upload

_NEAR_CELLS = 3


class FullSearch:
    def __init__(self, network: SiamFC, zooms: Floats) -> None:
        self.network, self.zooms = network, zooms
        self.cell_zooms = zooms
        """The size of each map's cells, relative to the present scale's."""

    def __call__(
        self, templates: Tensor, boxes: list[Floats], images: list[Image], growing: list[bool]
    ) -> Tensor:
        """Return (runs, scales, cells, cells) scores around each run's last box."""
        return self.whole_maps(templates, boxes, images, self.zooms)

    def whole_maps(
        self, templates: Tensor, boxes: list[Floats], images: list[Image], zooms: Floats
    ) -> Tensor:
        side = self.network.search_size
        present = [self.network.geometry.window(box, side) for box in boxes]
        windows = [[Window(one.centre, one.size * zoom) for zoom in zooms] for one in present]
        return self.score(templates, images, windows, side)

    def score(
        self, templates: Tensor, images: list[Image], windows: list[list[Window]], side: int
    ) -> Tensor:
        crops = crop_batch(list(zip(images, windows, strict=True)), side, templates.device)
        each = templates.repeat_interleave(len(windows[0]), dim=0)
        scores = self.network.score(each, self.network.embed(crops))
        return scores.view(len(images), -1, *scores.shape[1:])


class FastSearch(FullSearch):
    """A search that scores only the larger or the smaller scales, on 3x3 cells around the peak.

    All other cells are the present scale's, so that all peaks are interpolated alike.
    """

    def __init__(self, network: SiamFC, zooms: Floats, window_weight: float) -> None:
        super().__init__(network, zooms)
        self.cell_zooms = np.ones_like(zooms)
        self.cells = network.map_cells(network.search_size)
        self.side = network.exemplar_size + (_NEAR_CELLS - 1) * network.stride
        self.find_peaks = PeakFinder(self.cells, 1, window_weight, 1.0, network.bias.device)

    def __call__(
        self, templates: Tensor, boxes: list[Floats], images: list[Image], growing: list[bool]
    ) -> Tensor:
        present = self.whole_maps(templates, boxes, images, self.zooms[:1])
        middle = (self.cells - 1) / 2
        peaks = np.array([peak.offset for peak in self.find_peaks(present)]) + middle
        corners = np.clip(peaks.round() - _NEAR_CELLS // 2, 0, self.cells - _NEAR_CELLS)
        shifts = (corners + _NEAR_CELLS // 2 - middle) * self.network.stride / self.side
        near = [self.network.geometry.window(box, self.side) for box in boxes]
        # The zooms alternate between smaller and larger.
        sides = [slice(1 + is_growing, None, 2) for is_growing in growing]
        windows = [
            [Window(one.centre + shift * one.size, one.size * zoom) for zoom in self.zooms[side]]
            for one, shift, side in zip(near, shifts, sides, strict=True)
        ]
        scores = present.repeat(1, len(self.zooms), 1, 1)
        patches = self.score(templates, images, windows, self.side)
        cells = corners.astype(int)[:, :, None] + np.arange(_NEAR_CELLS)
        places = (
            np.arange(len(boxes))[:, None, None, None],
            np.array([np.arange(len(self.zooms))[side] for side in sides])[:, :, None, None],
            cells[:, None, 1, :, None],
            cells[:, None, 0, None, :],
        )
        scores.view(-1)[upload(np.ravel_multi_index(places, scores.shape), scores.device)] = patches
        return scores

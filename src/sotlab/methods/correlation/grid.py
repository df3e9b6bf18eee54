"""The grid of cells on which a filter samples a frame."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sotlab.core.boxes import Floats, box_around
from sotlab.core.crops import Window, crop
from sotlab.core.frames import Image
from sotlab.core.tracker import Response
from sotlab.methods.correlation.fourier import Maps, Shape, Spectra, hann_window, transform
from sotlab.methods.correlation.hog import CELL, hog


@dataclass(frozen=True)
class Grid:
    shape: Shape
    cell: float
    """A cell's side in frame pixels, at the target's first size."""

    @cached_property
    def window(self) -> Maps:
        return hann_window(self.shape)

    def extent(self, zoom: float) -> Floats:
        """Return the grid's width and height in frame pixels."""
        return np.array(self.shape[::-1], np.float64) * (self.cell * zoom)

    def sample(self, image: Image, centre: Floats, zoom: float = 1.0) -> Spectra:
        """Return the (31, ...) spectra of the windowed HOG features around a point."""
        size = (self.shape[1] * CELL, self.shape[0] * CELL)
        # A filling colour would draw an edge along the frame's border.
        patch = crop(image, Window(centre, self.extent(zoom)), size, repeat_border=True)
        return transform(hog(patch) * self.window)


def placed(response: Maps, centre: Floats, extent: Floats) -> Response:
    """Place a response in the frame by its sample's centre and extent, zero shift centred."""
    cells = np.array(response.shape[::-1])
    region = box_around(centre - (cells + 1) % 2 * extent / cells / 2, extent)
    return Response(np.fft.fftshift(response).astype(np.float64), region)

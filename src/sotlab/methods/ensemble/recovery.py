"""Re-detection: where else in the frame to look for a lost target."""

import cv2
import numpy as np

from sotlab.core.boxes import Floats
from sotlab.core.frames import Image
from sotlab.methods.ensemble.colours import ColourModel

_COLOUR_PIXELS = 240
_MOST_TILES_A_SIDE = 64
# This keeps a tile in turn even if it has none of the target's colours.
_LEAST_LIKENESS = 0.02


class Scan:
    """Visits all tiles of the frame in time, and those with the target's colours more often."""

    def __init__(self, colours: ColourModel) -> None:
        self.colours = colours
        self.waits: Floats = np.empty((0, 0))

    def next_place(self, image: Image, size: Floats, reach: float) -> Floats:
        """Return the likeliest point of the most overdue tile. Tiles are `reach` pixels wide."""
        frame = np.array(image.shape[1::-1])
        tiles = np.ceil(frame / reach).astype(int).clip(1, _MOST_TILES_A_SIDE)
        tile = max(_COLOUR_PIXELS // tiles.max(), 1)
        small = cv2.resize(image, (tiles * tile).tolist())
        zoom = tiles * tile / frame
        odds = self.colours.odds(np.asarray(small, np.uint8))
        likeness = cv2.blur(
            odds, ((0.7 * size * zoom).astype(int).clip(0, _COLOUR_PIXELS) | 1).tolist()
        )
        by_tile = likeness.reshape(tiles[1], tile, tiles[0], tile).swapaxes(1, 2)

        if self.waits.shape != by_tile.shape[:2]:
            self.waits = np.zeros(by_tile.shape[:2])
        self.waits += by_tile.max(axis=(2, 3)) ** 2 + _LEAST_LIKENESS
        chosen = np.unravel_index(self.waits.argmax(), self.waits.shape)
        self.waits[chosen] = 0
        within = np.unravel_index(by_tile[chosen].argmax(), (tile, tile))
        # Halfway to the tile's middle, the search crop still covers most of the tile.
        point = np.array(chosen) * tile + (np.add(within, 0.5) + tile / 2) / 2
        return np.asarray(point[::-1] / zoom)

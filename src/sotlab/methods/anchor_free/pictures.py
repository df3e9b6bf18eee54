"""A contact sheet of training pairs with the network's boxes, one column a pair."""

import cv2
import numpy as np
from torch import Tensor

from sotlab.core.frames import Image
from sotlab.core.pair_geometry import PairBatch
from sotlab.core.sheets import sheet

_TRUE, _PREDICTED = (40, 220, 90), (255, 40, 40)


def draw_boxes(pairs: PairBatch, present: Tensor, predicted: Tensor) -> Image:
    """Draw exemplars above their search crops. True boxes are green, and predicted ones red."""
    side, exemplar_side = pairs.searches.shape[1], pairs.exemplars.shape[1]
    tiles = np.full(
        (2, len(present), max(side, exemplar_side), max(side, exemplar_side), 3), 255, np.uint8
    )
    tiles[0, :, :exemplar_side, :exemplar_side] = pairs.exemplars.numpy(force=True)
    tiles[1, :, :side, :side] = pairs.searches.numpy(force=True)
    for at, is_present in enumerate(present):
        boxes = [(0, pairs.exemplar_boxes, _TRUE), (1, predicted, _PREDICTED)]
        for row, batch, colour in boxes + [(1, pairs.search_boxes, _TRUE)] * int(is_present):
            cv2.rectangle(tiles[row, at], batch[at].round().int().tolist(), colour)
    return sheet(tiles)

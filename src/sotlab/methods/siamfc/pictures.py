"""Contact sheets of training pairs and of the network's responses, one column a pair."""

import cv2
import numpy as np
from torch import Tensor

from sotlab.core.frames import Image
from sotlab.core.heat_maps import heat_map
from sotlab.core.pair_geometry import PairBatch
from sotlab.core.sheets import GAP, sheet

_TILE = 170
_MARK = (255, 40, 40)


def draw_pairs(batch: PairBatch) -> Image:
    """Draw exemplars above their search crops, at one scale, with a cross at each label."""
    exemplars, searches, offsets = (part.numpy(force=True) for part in batch[:3])
    zoom = _TILE / searches.shape[1]
    columns = []
    for exemplar, search, offset in zip(exemplars, searches, offsets, strict=True):
        side = min(round(len(exemplar) * zoom), _TILE)
        left = (_TILE - side) // 2
        top = np.full((side + GAP, _TILE, 3), 255, dtype=np.uint8)
        top[:side, left : left + side] = cv2.resize(exemplar, (side, side))
        bottom = cv2.resize(search, (_TILE, _TILE))
        label = (_TILE / 2 + offset * zoom).astype(int).tolist()
        cv2.drawMarker(bottom, label, _MARK, markerSize=11)
        columns.append(np.vstack([top, bottom]))
    return sheet(np.array([columns], np.uint8))


def draw_responses(scores: Tensor, positive: Tensor) -> Image:
    """Draw each score map scaled to its own range, with the positive cells outlined."""
    tiles = []
    for response, label in zip(scores.numpy(force=True), positive.numpy(force=True), strict=True):
        tile = _enlarged(heat_map(response))
        outline, _ = cv2.findContours(_enlarged(label), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
        tiles.append(cv2.drawContours(tile, outline, -1, _MARK))
    return sheet(np.array([tiles], np.uint8))


def _enlarged(cells: cv2.typing.MatLike) -> cv2.typing.MatLike:
    return cv2.resize(cells.astype(np.uint8), (_TILE, _TILE), interpolation=cv2.INTER_NEAREST_EXACT)

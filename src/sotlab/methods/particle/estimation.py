"""Makes one box of scored candidates."""

import numpy as np
from scipy.special import softmax

from sotlab.core.boxes import Floats, box_around, centres, overlaps

_SAME_OBJECT = 0.5
_SAME_OUTLINE = 0.6


def mean_of_best(boxes: Floats, scores: Floats, count: int) -> Floats:
    """Average those of the `count` best boxes that lie on the best one, weighted by their odds."""
    best = np.argsort(-scores, kind="stable")[:count]
    best = best[overlaps(boxes[best], boxes[best[0]]) > _SAME_OBJECT]
    return np.asarray(softmax(scores[best]) @ boxes[best])


def reshaped(box: Floats, proposals: Floats, scores: Floats, rate: float) -> Floats:
    """Move a box's sides towards those of the proposals on it, which follow the image's edges.

    A classifier alone prefers the shape that it has learned, so proposals seldom win outright.
    """
    fits = overlaps(proposals, box) > _SAME_OUTLINE
    if not (rate and fits.any()):
        return box
    growth = softmax(scores[fits]) @ np.log(proposals[fits, 2:] / box[2:])
    return box_around(centres(box), box[2:] * np.exp(rate * growth))

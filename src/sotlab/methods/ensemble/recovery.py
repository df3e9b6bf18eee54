"""Where else in the frame to look for a target that is lost."""

import cv2
import numpy as np

from sotlab.core.boxes import Floats, centres
from sotlab.core.frames import Image
from sotlab.methods.ensemble.colours import ColourModel
from sotlab.methods.particle.selective_search import selective_search

_FRAME_SIDE = 192
_SCALE, _MIN_SIZE = 60.0, 20
_PLACES = 8


def likely_places(image: Image, size: Floats, colours: ColourModel) -> list[Floats]:
    """The centres of the proposals most like the target in colour and size, the best first."""
    frame = np.array(image.shape[1::-1])
    pixels = np.ceil(frame * min(_FRAME_SIDE / np.sqrt(frame.prod()), 1)).astype(int)
    small = np.asarray(cv2.resize(image, pixels.tolist(), interpolation=cv2.INTER_AREA), np.uint8)
    boxes, odds = selective_search(small, _SCALE, _MIN_SIZE), colours.odds(small)
    likeness = np.array([odds[y : y + h, x : x + w].mean() for x, y, w, h in boxes.astype(int)])
    boxes *= np.tile(frame / pixels, 2)
    fit = np.exp(-np.square(np.log(boxes[:, 2:] / size)).sum(axis=1) / 2)
    places: list[Floats] = []
    for centre in centres(boxes)[np.argsort(-likeness * fit, kind="stable")]:
        # One crop finds a target that is up to its own size away.
        if all((np.abs(centre - other) > size).any() for other in places):
            places.append(centre)
        if len(places) == _PLACES:
            break
    return places

"""Re-detection: where else in the frame to look for a lost target."""

import numpy as np

from sotlab.core.boxes import Floats, centres
from sotlab.core.frames import Image
from sotlab.methods.ensemble.colours import ColourModel
from sotlab.methods.proposals.selective_search import coarse_search

_COLOUR_ROWS = 120
_PLACES = 8


def likely_places(image: Image, size: Floats, colours: ColourModel) -> list[Floats]:
    """Return the centres of the proposals most like the target in colour and size, best first."""
    boxes, step = coarse_search(image), max(len(image) // _COLOUR_ROWS, 1)
    odds, cells = colours.odds(image[::step, ::step]), (boxes / step).astype(int)
    likeness = np.array([odds[y : y + h + 1, x : x + w + 1].mean() for x, y, w, h in cells])
    fit = np.exp(-np.square(np.log(boxes[:, 2:] / size)).sum(axis=1) / 2)
    places: list[Floats] = []
    for centre in centres(boxes)[np.argsort(-likeness * fit, kind="stable")]:
        # One crop finds a target that is up to its own size away.
        if all((np.abs(centre - other) > size).any() for other in places):
            places.append(centre)
        if len(places) == _PLACES:
            break
    return places

"""Recognises results that give their boxes as two corners, or as a centre and a size."""

import numpy as np

from sotlab.core.boxes import Floats, box_around, has_area, overlaps, shifted
from sotlab.core.errors import require

# Any tracker is still on its target in these frames, so its boxes fit well in their true form.
_EARLY_FRAMES = 5
_GOOD_FIT = 0.7
_CLEARLY_BETTER = 0.25


def in_usual_form(boxes: Floats, truth: Floats, origin: int, source: str) -> Floats:
    """Refuse boxes whose later rows are not x, y, w, h, and mend a first row that is not.

    Scoring replaces the first row with the truth, and some toolkits write it in another form.
    """
    written, true = shifted(boxes, origin), shifted(truth, origin)
    readings = {
        "x1, y1, x2, y2": np.hstack([written[:, :2], written[:, 2:] - written[:, :2]]),
        "centre x, centre y, w, h": box_around(written[:, :2], written[:, 2:]),
    }
    judged = has_area(true) & has_area(written) & (np.arange(len(true)) > 0)
    usual = overlaps(written, true)
    for form, reading in readings.items():
        other = overlaps(reading, true)
        # A small box, or one near the corner, is alike in both forms.
        starts_so = np.abs(reading[0] - true[0]).max() <= 1 and usual[0] < 1 - _CLEARLY_BETTER
        if judged.any():
            early, usual_early = (one[judged][:_EARLY_FRAMES].mean() for one in (other, usual))
            needed = usual_early if starts_so else max(_GOOD_FIT, usual_early + _CLEARLY_BETTER)
            require(
                early <= needed or other[judged].mean() <= usual[judged].mean(),
                f"{source} fits the ground truth as {form}. Convert it to x, y, w, h, or name "
                "its columns in a header.",
            )
        if starts_so:
            boxes = np.vstack([truth[:1], boxes[1:]])
    return boxes

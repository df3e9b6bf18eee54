"""The crops of a training pair, on which pair sampling and the Siamese methods agree."""

from typing import Literal, NamedTuple

import numpy as np
from torch import Tensor

from sotlab.core.boxes import Floats, centres
from sotlab.core.crops import Window, context_side
from sotlab.core.frames import Image

SampleKind = Literal["real", "generated", "cutout"]


class PairGeometry(NamedTuple):
    exemplar_size: int
    search_size: int
    context: float = 0.5
    """What the exemplar shows around the target, as a share of its width plus height."""
    margin: int = 0
    """Further pixels on each side of the exemplar's crop, for a network that learns from them."""

    @property
    def exemplar_crop(self) -> int:
        return self.exemplar_size + 2 * self.margin

    def window(self, box: Floats, crop_size: int) -> Window:
        """Return the window of a crop that shows the box at the exemplar's scale."""
        pixel_size = context_side(box[2:], self.context) / self.exemplar_size
        return Window(centres(box), np.full(2, pixel_size * crop_size))


class Pair(NamedTuple):
    """Two crops of one target. Positions and sizes are in the crops' own pixels."""

    exemplar: Image
    search: Image
    offset: Floats
    exemplar_box: Floats
    search_box: Floats
    kind: SampleKind = "real"


class PairBatch(NamedTuple):
    exemplars: Tensor
    """(B, side, side, 3) RGB uint8."""
    searches: Tensor
    """(B, side, side, 3) RGB uint8."""
    offsets: Tensor
    """(B, 2): the target's x, y from the search crop's centre, in crop pixels."""
    exemplar_boxes: Tensor
    """(B, 4): the target's x, y, w, h in the exemplar crop."""
    search_boxes: Tensor
    """(B, 4): the target's x, y, w, h in the search crop."""

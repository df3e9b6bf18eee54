"""What pair sampling and the Siamese methods agree on."""

from typing import NamedTuple

import numpy as np
from torch import Tensor

from sotlab.core.boxes import Floats, centres
from sotlab.core.crops import Window, context_side


class PairGeometry(NamedTuple):
    exemplar_size: int
    search_size: int
    context: float
    """What the exemplar shows around the target, as a share of its width plus height."""
    margin: int = 0
    """Further pixels on each side of the exemplar's crop, for a network that learns from them."""

    @property
    def exemplar_crop(self) -> int:
        return self.exemplar_size + 2 * self.margin

    def window(self, box: Floats, crop_size: int) -> Window:
        """The window of a crop that shows the box at the exemplar's scale."""
        pixel_size = context_side(box[2:], self.context) / self.exemplar_size
        return Window(centres(box), np.full(2, pixel_size * crop_size))


class PairBatch(NamedTuple):
    exemplars: Tensor
    """(B, side, side, 3) RGB uint8."""
    searches: Tensor
    """(B, side, side, 3) RGB uint8."""
    offsets: Tensor
    """(B, 2): the target's x, y from the search crop's centre, in crop pixels."""

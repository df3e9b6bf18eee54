"""Where to centre the next search crop."""

import numpy as np

from sotlab.core.boxes import Floats
from sotlab.core.frames import Image

# The weight of the last move in the velocity.
_RATE = 0.5
# A move counts less under this confidence, since it may be a jump to something else.
_SURE = 0.6


class Motion:
    """A target's centre and its smoothed velocity, of which `momentum` is expected to last."""

    def __init__(self, centre: Floats, momentum: float) -> None:
        self.centre, self.momentum = centre, momentum
        self.velocity = np.zeros(2)

    @property
    def expected(self) -> Floats:
        return self.centre + self.momentum * self.velocity

    def move_to(self, centre: Floats, confidence: float, image: Image) -> None:
        """Take a new centre, or the nearest point to it in the frame."""
        centre = centre.clip(0, image.shape[1::-1])
        move = (centre - self.centre) * min(confidence / _SURE, 1)
        self.centre, self.velocity = centre, self.velocity + _RATE * (move - self.velocity)

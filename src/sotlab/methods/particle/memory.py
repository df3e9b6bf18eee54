"""The samples that the classifiers learn from while tracking."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from sotlab.core.frames import Image


@dataclass(frozen=True, eq=False)
class Samples:
    """Patches, (n, 32, 32, 3). A change makes a new object, so features can be kept until then."""

    first: Image
    """The first frame's target, scaled and rotated. These stay, and hold the tracker to it."""
    recent: Image
    """Later positives, first in, first out."""
    negatives: Image
    capacity: int

    def renewed(self, positives: Image, negatives: Image) -> Self:
        recent = np.concatenate([positives, self.recent])[: self.capacity]
        return replace(self, recent=recent, negatives=negatives)

"""A target's surroundings in one frame, at no more detail than its crops need."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from sotlab.core.boxes import Floats
from sotlab.core.frames import Image, read_frame
from sotlab.core.pair_geometry import PairGeometry
from sotlab.core.sequence import Sequence

_MOST_REDUCTION = 8
# How far a reduced frame may have to be enlarged again for a crop.
_MOST_ENLARGEMENT = 4 / 3


class LabelledFrame(NamedTuple):
    image: Image
    box: Floats
    """The target, in the pixels of this image."""


FrameSource = Callable[[Sequence, int], LabelledFrame]


@dataclass(frozen=True)
class FrameReader:
    """Whole frames. A JPEG decodes faster at a half, a quarter or an eighth of its size."""

    geometry: PairGeometry
    reduce: bool = False
    read: Callable[..., Image] = read_frame

    def __call__(self, track: Sequence, index: int) -> LabelledFrame:
        path, box, reduction = track.path(index), track.boxes[index], 1
        if self.reduce and path.suffix.lower() in (".jpg", ".jpeg"):
            allowed = _MOST_ENLARGEMENT * self.geometry.window(box, 1).size[0]
            reduction = min(2 ** math.floor(math.log2(max(allowed, 1))), _MOST_REDUCTION)
        return LabelledFrame(self.read(path, reduction), box / reduction)

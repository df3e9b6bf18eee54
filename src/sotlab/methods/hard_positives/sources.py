"""Where a hard positive's patch comes from."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

from sotlab.core.errors import FrameError
from sotlab.core.frames import Image
from sotlab.core.sequence import Sequence
from sotlab.data.labelled_frames import LabelledFrame
from sotlab.methods.hard_positives.network import PATCH_SIZE
from sotlab.methods.hard_positives.patches import cut_patch

_PATCH_SHAPE = (PATCH_SIZE, PATCH_SIZE, 3)
PATCH_BYTES = math.prod(_PATCH_SHAPE)


class Source(Protocol):
    def __call__(
        self, track: Sequence, index: int, frame: LabelledFrame, rng: np.random.Generator
    ) -> Image:
        """Return a patch to replace the target in `frame`, the track's frame at `index`."""


@dataclass(frozen=True)
class Blurred:
    """The control source, which separates the VAE's gain from that of mere blur."""

    sigma: float

    def __call__(
        self, track: Sequence, index: int, frame: LabelledFrame, rng: np.random.Generator
    ) -> Image:
        patch = cut_patch(*frame)
        return np.asarray(cv2.GaussianBlur(patch, (0, 0), self.sigma), dtype=np.uint8)


class SampleIndex(NamedTuple):
    """Where one track's samples are."""

    file: Path
    """The file of raw patches: `samples` for each frame, frame after frame."""
    first_frame: int
    numbers: NDArray[np.int64]


@dataclass(frozen=True)
class StoredSamples:
    """A source that reads one stored patch at a time, so that memory stays flat."""

    indexes: dict[Sequence, SampleIndex]
    samples: int

    def __call__(
        self, track: Sequence, index: int, frame: LabelledFrame, rng: np.random.Generator
    ) -> Image:
        file, first_frame, numbers = self.indexes[track]
        if not len(numbers):
            raise FrameError(f"Too few frames in {track.folder} can be read to generate from.")
        # A long track has samples for only some of its frames.
        nearest = int(np.abs(numbers - track.frame_numbers[index]).argmin())
        position = (first_frame + nearest) * self.samples + int(rng.integers(self.samples))
        patch = np.fromfile(file, np.uint8, count=PATCH_BYTES, offset=position * PATCH_BYTES)
        return patch.reshape(_PATCH_SHAPE)

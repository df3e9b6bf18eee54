"""Which pairs get a hard positive, and where its patch comes from."""

import math
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple, Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

from sotlab.core.errors import FrameError
from sotlab.core.frames import Image
from sotlab.core.sequence import Sequence
from sotlab.methods.vae.network import PATCH_SIZE
from sotlab.training.positives.patches import cut_patch
from sotlab.training.shots import Shot

_PATCH_SHAPE = (PATCH_SIZE, PATCH_SIZE, 3)
PATCH_BYTES = math.prod(_PATCH_SHAPE)


class Source(Protocol):
    def __call__(self, track: Sequence, index: int, shot: Shot, rng: np.random.Generator) -> Image:
        """A patch to stand in for the target in `shot`, which is of the track's frame `index`."""


@dataclass(frozen=True)
class HardPositives:
    ratio: float
    source: Source

    def replaces(self, index: int) -> bool:
        """True for `ratio` of every `ratio` + 1 indices, so that each batch has its share."""
        share = Fraction(self.ratio) / (Fraction(self.ratio) + 1)
        return math.floor((index + 1) * share) > math.floor(index * share)


@dataclass(frozen=True)
class Blurred:
    """The control: it tells a gain from the VAE from a gain from blur."""

    sigma: float

    def __call__(self, track: Sequence, index: int, shot: Shot, rng: np.random.Generator) -> Image:
        patch = cut_patch(*shot)
        return np.asarray(cv2.GaussianBlur(patch, (0, 0), self.sigma), dtype=np.uint8)


class Shelf(NamedTuple):
    """Where one track's samples are."""

    file: Path
    """Raw patches: `samples` for each frame, frame after frame."""
    first_frame: int
    numbers: NDArray[np.int64]


@dataclass(frozen=True)
class StoredSamples:
    """Reads one patch at a time, so that memory stays flat however many there are."""

    shelves: dict[Sequence, Shelf]
    samples: int

    def __call__(self, track: Sequence, index: int, shot: Shot, rng: np.random.Generator) -> Image:
        file, first_frame, numbers = self.shelves[track]
        if not len(numbers):
            raise FrameError(f"Too few frames in {track.folder} can be read to generate from.")
        # A long track has samples for only some of its frames.
        nearest = int(np.abs(numbers - track.frame_numbers[index]).argmin())
        position = (first_frame + nearest) * self.samples + int(rng.integers(self.samples))
        patch = np.fromfile(file, np.uint8, count=PATCH_BYTES, offset=position * PATCH_BYTES)
        return patch.reshape(_PATCH_SHAPE)

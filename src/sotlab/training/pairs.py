"""Drawing training pairs straight from the videos' frames."""

from typing import NamedTuple

import numpy as np
from torch.utils.data import default_collate

from sotlab.core.boxes import Floats, centres
from sotlab.core.crops import Window, crop
from sotlab.core.errors import require
from sotlab.core.frames import Image, read_frame
from sotlab.core.pairs import PairBatch, PairGeometry
from sotlab.core.sequence import Sequence
from sotlab.training.augmentation import Augmentation
from sotlab.training.collage import Cutout, deformed, with_backdrop
from sotlab.training.draws import Draws, Target
from sotlab.training.positives.patches import Read, paste_patch
from sotlab.training.positives.sources import HardPositives, Source
from sotlab.training.shots import FrameShots, Shot, Shots


class Pair(NamedTuple):
    exemplar: Image
    search: Image
    offset: Floats


class PairDataset(Draws[Pair]):
    def __init__(
        self,
        tracks: list[Sequence],
        geometry: PairGeometry,
        augmentation: Augmentation,
        max_frame_gap: int,
        seed: int,
        read: Read = read_frame,
        reduced_decoding: bool = False,
    ) -> None:
        reach = (geometry.search_size - geometry.exemplar_size) / 2
        require(
            augmentation.shift <= reach,
            f"augment.shift={augmentation.shift:g} would move targets off the score map. "
            f"Keep it to {reach:g} pixels.",
        )
        self.tracks = tracks
        self.geometry = geometry
        self.augmentation = augmentation
        self.max_frame_gap = max_frame_gap
        self.seed = seed
        self.read = read
        self.shots: Shots = FrameShots(geometry, reduced_decoding, read)
        self.positives: HardPositives | None = None

    def stack(self, samples: list[Pair]) -> PairBatch:
        exemplars, searches, offsets = default_collate(samples)
        return PairBatch(exemplars, searches, offsets.float())

    def draw(self, index: int, rng: np.random.Generator) -> tuple[Pair, Target]:
        positives = self.positives
        source = positives.source if positives and positives.replaces(index) else None
        track = self._any_track(rng)
        first, second = pick_frames(track.frame_numbers, self.max_frame_gap, rng)
        target: Target = "generated" if source else "real"
        if rng.random() < self.augmentation.cutout_share:
            target = "cutout"
            exemplar, search, offset = self._cutout_pair(track, first, rng)
        else:
            exemplar, search, offset = self._tracked_pair(track, first, second, source, rng)
        return Pair(*self.augmentation.recolour(exemplar, search, rng), offset), target

    def _tracked_pair(
        self,
        track: Sequence,
        first: int,
        second: int,
        source: Source | None,
        rng: np.random.Generator,
    ) -> Pair:
        exemplar_size, search_size = self.geometry.exemplar_crop, self.geometry.search_size
        (image, box), earlier = self.shots(track, second), self.shots(track, first)
        exemplar_window, search_window = self._windows(earlier.box, box, rng)
        exemplar = crop(earlier.image, exemplar_window, exemplar_size)
        if rng.random() < self.augmentation.backdrop_share:
            scenery = self._scenery(track, rng)
            search = with_backdrop(image, box, search_window, search_size, scenery, rng)
        else:
            search = crop(image, search_window, search_size)
        if source:
            # From a stream of its own, so that all arms of an ablation draw the same otherwise.
            patch = source(track, second, Shot(image, box), rng.spawn(1)[0])
            search = paste_patch(search, search_window, patch, box)
        return Pair(exemplar, search, search_window.offset_of(centres(box), search_size))

    def _cutout_pair(self, track: Sequence, index: int, rng: np.random.Generator) -> Pair:
        exemplar_size, search_size = self.geometry.exemplar_crop, self.geometry.search_size
        image = self.read(track.path(index))
        cutout = Cutout(image, track.boxes[index], self._scenery(track, rng), rng)
        exemplar_window, search_window = self._windows(cutout.box, cutout.box, rng)
        search_window = deformed(search_window, rng)
        return Pair(
            cutout.view(exemplar_window, exemplar_size, distractors=0),
            cutout.view(search_window, search_size, self.augmentation.distractors),
            search_window.offset_of(centres(cutout.box), search_size),
        )

    def _windows(
        self, exemplar_box: Floats, search_box: Floats, rng: np.random.Generator
    ) -> tuple[Window, Window]:
        return self.augmentation.move(
            self.geometry.window(exemplar_box, self.geometry.exemplar_crop),
            self.geometry.window(search_box, self.geometry.search_size),
            self.geometry.search_size,
            rng,
        )

    def _any_track(self, rng: np.random.Generator) -> Sequence:
        return self.tracks[rng.integers(len(self.tracks))]

    def _scenery(self, track: Sequence, rng: np.random.Generator) -> Image:
        """A frame of the same video, whose colours make for hard negatives, or of any other."""
        source = track if rng.random() < 0.5 else self._any_track(rng)
        return self.read(source.path(int(rng.integers(len(source)))))


def pick_frames(numbers: np.ndarray, max_gap: int, rng: np.random.Generator) -> tuple[int, int]:
    """Two positions at most `max_gap` frames apart; the same one only if it has no neighbour."""
    first = int(rng.integers(len(numbers)))
    low, high = np.searchsorted(numbers, [numbers[first] - max_gap, numbers[first] + max_gap + 1])
    if high - low == 1:
        return first, first
    second = int(rng.integers(low, high - 1))
    return first, second + (second >= first)

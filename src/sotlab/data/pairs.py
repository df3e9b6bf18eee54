"""Samples training pairs straight from the videos' frames."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from lightning_utilities import apply_to_collection

from sotlab.core.boxes import Floats, centres
from sotlab.core.crops import Window, crop
from sotlab.core.errors import require
from sotlab.core.frames import Image
from sotlab.core.pair_geometry import Pair, PairBatch, PairGeometry, SampleKind
from sotlab.core.sequence import Sequence
from sotlab.data.augmentation import Augmentation
from sotlab.data.collage import Cutout, deformed, with_backdrop
from sotlab.data.crop_cache import CropCache
from sotlab.data.device_colours import DRAWS
from sotlab.data.labelled_frames import FrameReader, FrameSource
from sotlab.data.sampler import Sampler
from sotlab.data.training_data import TrainingData
from sotlab.data.transforms import Transform

Place = tuple[Sequence, int]
"""A track, and a position in it."""


class PairSampler(Sampler):
    """Pairs an exemplar crop with a search crop from a nearby frame of the same track."""

    def __init__(
        self,
        data: TrainingData,
        geometry: PairGeometry,
        augment: Augmentation | Transform | None = None,
    ) -> None:
        super().__init__(data)
        if not isinstance(augment, Augmentation):
            augment = Augmentation(transforms=[augment] if augment else [])
        reach = (geometry.search_size - geometry.exemplar_size) / 2
        require(
            augment.shift <= reach,
            f"augment.shift={augment.shift:g} would move targets off the score map. "
            f"Keep it to {reach:g} pixels.",
        )
        self.geometry, self.augment = geometry, augment
        self.max_frame_gap = data.setting("max_frame_gap")
        self._reduces, self._caches = data.setting("reduced_decoding"), data.setting("crop_cache")
        self.frames: FrameSource = FrameReader(geometry, self._reduces, data.read)

    def prepare(self) -> None:
        """Build the crop cache if `data.crop_cache` is set, and sample pairs from it."""
        if self._caches:
            frames = FrameReader(self.geometry, self._reduces)
            self.frames = CropCache(self.data.tracks, frames, self.augment, self.data.cache_dir)
        self.augment.prepare(self.data)

    def log(self, logger: Any) -> None:
        self.augment.log(logger)

    def measure(self, sample: Any) -> Mapping[str, float]:
        is_tracked = isinstance(sample, Pair) and sample.kind != "cutout"
        return {"generated_share": sample.kind == "generated"} if is_tracked else {}

    def sample(self, index: int, rng: np.random.Generator) -> Any:
        track = self.data.random_track(rng)
        return self.augment.transform(self.draw_pair(track, index, rng), rng)

    def on_device(self, batch: Any, epoch: int, first_index: int) -> Any:
        """Recolour the batch if `augment.on_device` is set. Each index has its own numbers."""
        if not (recolour := self.augment.recolour_batch):
            return batch

        def changed(pairs: PairBatch) -> PairBatch:
            stream = np.random.PCG64([self.data.seed, epoch]).jumped().advance(first_index * DRAWS)
            draws = np.random.Generator(stream).random((len(pairs.exemplars), DRAWS))
            exemplars, searches = recolour(pairs.exemplars, pairs.searches, draws)
            return pairs._replace(exemplars=exemplars, searches=searches)

        return apply_to_collection(batch, PairBatch, changed)

    def draw_pair(self, track: Sequence, index: int, rng: np.random.Generator) -> Pair:
        """Crop two frames of a track, or a cut-out of one, in their own colours."""
        first, second = pick_frames(track.frame_numbers, self.max_frame_gap, rng)
        if rng.random() < self.augment.cutout_share:
            return self._cutout_pair(track, first, rng)
        return self._crop_pair((track, first), (track, second), index, rng)

    def make_pair(
        self, exemplar: Place, search: Place, index: int, rng: np.random.Generator
    ) -> Pair:
        """Crop and augment any two labelled frames. Two different tracks give a negative pair."""
        return self.augment.transform(self._crop_pair(exemplar, search, index, rng), rng)

    def _read_frame(self, track: Sequence, index: int) -> None:
        if isinstance(self.frames, FrameReader):
            self.frames(track, index)
        if self.augment.cutout_share or self.augment.backdrop_share:
            self.data.frame(track, index)

    def _crop_pair(
        self, exemplar: Place, search: Place, index: int, rng: np.random.Generator
    ) -> Pair:
        later, earlier = self.frames(*search), self.frames(*exemplar)
        side = self.geometry.search_size
        windows = self.windows(earlier.box, later.box, rng)
        template = crop(earlier.image, windows[0], self.geometry.exemplar_crop)
        if rng.random() < self.augment.backdrop_share:
            image = with_backdrop(*later, windows[1], side, self._scenery(search[0], rng), rng)
        else:
            image = crop(later.image, windows[1], side)
        crops, frames, places = [template, image], (earlier, later), (exemplar, search)
        kind: SampleKind = "real"
        for at in self.augment.replaced_crops:
            made = self.augment.replace_target(
                crops[at], windows[at], frames[at], places[at], index, rng
            )
            if made is not None:
                crops[at], kind = made, "generated"
        return _labelled((crops[0], crops[1]), windows, (earlier.box, later.box), kind)

    def _cutout_pair(self, track: Sequence, index: int, rng: np.random.Generator) -> Pair:
        image = self.data.frame(track, index)
        cutout = Cutout(image, track.boxes[index], self._scenery(track, rng), rng)
        exemplar, search = self.windows(cutout.box, cutout.box, rng)
        search = deformed(search, rng)
        crops = (
            cutout.view(exemplar, self.geometry.exemplar_crop, distractors=0),
            cutout.view(search, self.geometry.search_size, self.augment.distractors),
        )
        return _labelled(crops, (exemplar, search), (cutout.box, cutout.box), "cutout")

    def windows(
        self, exemplar_box: Floats, search_box: Floats, rng: np.random.Generator
    ) -> tuple[Window, Window]:
        """Return the exemplar's window and the search crop's, as the augmentation moves them."""
        return self.augment.move(
            self.geometry.window(exemplar_box, self.geometry.exemplar_crop),
            self.geometry.window(search_box, self.geometry.search_size),
            self.geometry.search_size,
            rng,
        )

    def _scenery(self, track: Sequence, rng: np.random.Generator) -> Image:
        """Choose a frame of the same video, whose colours make hard negatives, or of any other."""
        source = track if rng.random() < 0.5 else self.data.random_track(rng)
        return self.data.frame(source, int(rng.integers(len(source))))


def pick_frames(numbers: np.ndarray, max_gap: int, rng: np.random.Generator) -> tuple[int, int]:
    """Choose two positions at most `max_gap` frames apart. They differ whenever they can."""
    first = int(rng.integers(len(numbers)))
    low, high = np.searchsorted(numbers, [numbers[first] - max_gap, numbers[first] + max_gap + 1])
    if high - low == 1:
        return first, first
    second = int(rng.integers(low, high - 1))
    return first, second + (second >= first)


def _labelled(
    crops: tuple[Image, Image],
    windows: tuple[Window, Window],
    boxes: tuple[Floats, Floats],
    kind: SampleKind,
) -> Pair:
    first, second = map(Window.box_in_crop, windows, boxes, map(len, crops))
    return Pair(*crops, windows[1].offset_of(centres(boxes[1]), len(crops[1])), first, second, kind)

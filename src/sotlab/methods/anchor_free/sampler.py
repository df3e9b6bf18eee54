"""Samples pairs from videos and still images, among look-alikes and behind occluders."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from sotlab.core.boxes import bounds, centres
from sotlab.core.crops import Window, crop
from sotlab.core.pair_geometry import Pair, PairGeometry
from sotlab.data.augmentation import Augmentation
from sotlab.data.pairs import PairSampler
from sotlab.data.training_data import TrainingData
from sotlab.data.transforms import Transform
from sotlab.methods.anchor_free.clutter import Clutter, erased
from sotlab.methods.anchor_free.distortions import bend, degrade
from sotlab.methods.anchor_free.scenes import Scenes

# A target counts as absent once this share of its box is hidden.
_HIDDEN = 0.75
# A part of a smaller object, in pixels, would be a blur.
_LEAST_DIVISIBLE = 60
_CIRCLE = np.exp(2j * np.pi * np.arange(16) / 16).view(np.float64).reshape(-1, 2)


class ScenePair(NamedTuple):
    pair: Pair
    present: bool
    """Whether the search crop shows the exemplar's target."""


class SceneSampler(PairSampler):
    def __init__(
        self,
        data: TrainingData,
        geometry: PairGeometry,
        augment: Augmentation | Transform | None,
        scenes: Scenes,
    ) -> None:
        super().__init__(data, geometry, augment)
        self.scenes, self.clutter = scenes, Clutter(data, geometry)

    def measure(self, sample: ScenePair) -> Mapping[str, float]:
        return {**super().measure(sample.pair), "absent_share": not sample.present}

    def sample(self, index: int, rng: Generator) -> ScenePair:
        scenes, target = self.scenes, self.data.random_index(rng)
        pair, present = self._pair(target, index, rng), True
        if rng.random() < scenes.negative_share:
            pair, present = self._without_target(pair, target, index, rng), False
        elif rng.random() < scenes.occluded_share:
            present = self.clutter.occlude(pair.search, pair.search_box, target, rng) < _HIDDEN
        exemplar, search = degrade(pair.exemplar, pair.search, scenes.degraded_share, rng)
        pair = self.augment.transform(pair._replace(exemplar=exemplar, search=search), rng)
        return ScenePair(pair, present)

    def _without_target(self, pair: Pair, target: int, index: int, rng: Generator) -> Pair:
        """Put another object's crop in the search crop's place, or erase the target from it."""
        if rng.random() < 0.5 or (other := self.clutter.other(target, rng)) is None:
            return pair._replace(search=erased(pair.search, pair.search_box, rng))
        return pair._replace(search=self._pair(other, index, rng).search)

    def _pair(self, target: int, index: int, rng: Generator) -> Pair:
        track = self.data.tracks[target]
        pair = (
            self._still_pair(target, rng) if track.is_still else self.draw_pair(track, index, rng)
        )
        self.clutter.add_look_alikes(
            pair.search, pair.search_box, target, self.scenes.look_alikes, rng
        )
        return pair

    def _still_pair(self, target: int, rng: Generator) -> Pair:
        """Make two views of an object or of a part of it, with a warp for the time between them."""
        scenes, track = self.scenes, self.data.tracks[target]
        is_part = rng.random() < scenes.part_share and track.boxes[0, 2:].min() >= _LEAST_DIVISIBLE
        figure = self.clutter.figure(target, rng, close_up=bool(is_part))
        box = figure.random_part(rng) if is_part else figure.box
        # The boxes in the crops are drawn around these points.
        rim = centres(box) + box[2:] / 2 * _CIRCLE
        rim = np.vstack(figure.outline) if track.outline and not is_part else rim

        first, second = self.windows(box, box, rng)
        flip = np.array([-1 if rng.random() < scenes.flip_share else 1, 1])
        turn = math.radians(scenes.turn) * rng.uniform(-1, 1) * rng.random()
        second = Window(second.centre, second.size * flip, second.angle + turn)
        views = (first, self.geometry.exemplar_crop), (second, self.geometry.search_size)
        if track.outline and rng.random() < scenes.pasted_share:
            exemplar = figure.before(scenery := self.clutter.scenery(target, rng), *views[0], rng)
            scenery = scenery if rng.random() < 0.5 else self.clutter.scenery(target, rng)
            search = figure.before(scenery, *views[1], rng)
        else:
            exemplar, search = (crop(figure.image, *view) for view in views)
        in_exemplar, in_search = (window.offset_of(rim, side) + side / 2 for window, side in views)
        if scenes.bend:
            search, in_search = bend(search, in_search, scenes.bend * rng.uniform(0.3, 1), rng)
        boxes = bounds(in_exemplar), bounds(in_search)
        return Pair(exemplar, search, centres(boxes[1]) - len(search) / 2, *boxes, "cutout")

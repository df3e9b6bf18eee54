"""Random changes to a training pair."""

import math
from collections.abc import Sequence as ListOf
from typing import Annotated, Any

import numpy as np
from pydantic import Field, NonNegativeFloat

from sotlab.core.boxes import centres
from sotlab.core.crops import Window
from sotlab.core.frames import Image
from sotlab.core.pair_geometry import Pair
from sotlab.core.sequence import Sequence
from sotlab.core.settings import Share, configured
from sotlab.data.device_colours import DeviceColours
from sotlab.data.labelled_frames import LabelledFrame
from sotlab.data.training_data import TrainingData
from sotlab.data.transforms import Colours, Transform, UserTransform


class Augmentation:
    """Geometry changes the crop's window, so it costs no second warp and the labels follow."""

    replaced_crops: tuple[int, ...] = (1,)
    """The crops that `replace_target` is offered: 0 is the exemplar, and 1 the search crop."""

    @configured("augment/none")
    def __init__(
        self,
        shift: NonNegativeFloat,
        scale: Share,
        aspect: Share,
        stretch: Annotated[float, Field(ge=0, le=0.5)],
        rotation: NonNegativeFloat,
        mirror: Share,
        quarter_turn: Share,
        jitter: Share,
        blur: Share,
        grey: Share,
        shuffle_channels: Share,
        invert: Share,
        cutout_share: Share,
        distractors: Annotated[int, Field(ge=0, le=100)],
        backdrop_share: Share,
        transforms: ListOf[Transform],
        on_device: bool,
    ) -> None:
        self.shift, self.scale, self.aspect = shift, scale, aspect
        self.stretch, self.rotation = stretch, math.radians(rotation)
        self.mirror, self.quarter_turn = mirror, quarter_turn
        self.cutout_share, self.distractors = cutout_share, distractors
        self.backdrop_share = backdrop_share
        strengths = jitter, blur, grey, shuffle_channels, invert
        self.recolour = None if on_device else Colours(*strengths)
        self.recolour_batch = DeviceColours(*strengths) if on_device else None
        self.transforms = list(map(UserTransform, transforms))

    def move(
        self, exemplar: Window, search: Window, search_size: int, rng: np.random.Generator
    ) -> tuple[Window, Window]:
        """Move both windows. The exemplar stays centred, since it defines where the target is."""
        mirror = np.array([-1 if rng.random() < self.mirror else 1, 1])
        turn = int(rng.integers(4)) * math.pi / 2 if rng.random() < self.quarter_turn else 0
        if self.scale or self.aspect:
            scale, aspect = _own_stream(rng).uniform(-1, 1, 2) * (self.scale, self.aspect)
            search = Window(
                search.centre, search.size * np.exp(scale + aspect * np.array([0.5, -0.5]))
            )

        def moved(window: Window, shift: float) -> Window:
            return Window(
                centre=window.centre + window.size * shift * rng.uniform(-1, 1, 2),
                size=window.size * mirror * (1 + self.stretch * rng.uniform(-1, 1, 2)),
                angle=turn + self.rotation * rng.uniform(-1, 1),
            )

        return moved(exemplar, 0), moved(search, self.shift / search_size)

    def transform(self, pair: Pair, rng: np.random.Generator) -> Pair:
        """Recolour the finished crops, and apply the user's transforms to each."""
        exemplar, search = pair.exemplar, pair.search
        if self.recolour:
            exemplar, search = self.recolour(exemplar, search, rng)
        first, second = pair.exemplar_box, pair.search_box
        for transform in self.transforms:
            exemplar, first = transform(exemplar, first, rng)
            search, second = transform(search, second, rng)
        # A correlation peaks where the search crop matches the exemplar's centre.
        moved = centres(second) - centres(pair.search_box)
        moved -= centres(first) - centres(pair.exemplar_box)
        return Pair(exemplar, search, pair.offset + moved, first, second, pair.kind)

    def replace_target(
        self,
        crop: Image,
        window: Window,
        frame: LabelledFrame,
        place: tuple[Sequence, int],
        index: int,
        rng: np.random.Generator,
    ) -> Image | None:
        """Return the crop with a generated target, or None to keep the real one."""
        return None

    def prepare(self, data: TrainingData) -> None:
        """Do any slow work before training."""

    def log(self, logger: Any) -> None:
        """Log what `prepare` made."""


def _own_stream(rng: np.random.Generator) -> np.random.Generator:
    """Branch off a generator, so that the arms of an ablation draw the same in all else."""
    return np.random.Generator(rng.bit_generator.jumped())  # type: ignore[attr-defined]

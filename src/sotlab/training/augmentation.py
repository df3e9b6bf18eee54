"""Random changes to training crops. The only module that imports albumentations."""

import math
import os
import random
from typing import Annotated

import numpy as np
from pydantic import Field, NonNegativeFloat

from sotlab.core.crops import Window
from sotlab.core.frames import Image
from sotlab.core.settings import Share, checked

# Otherwise the import asks a server for the newest version.
os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"
from albumentations import (
    ChannelShuffle,
    Compose,
    GaussianBlur,
    InvertImg,
    MotionBlur,
    RandomBrightnessContrast,
    RandomGamma,
    RGBShift,
    ToGray,
)


class Augmentation:
    """Geometry changes the crop's window, so it costs no second warp and the label can follow.

    conf/augment/siamfc.yaml explains the settings.
    """

    @checked
    def __init__(
        self,
        shift: NonNegativeFloat = 0,
        stretch: Annotated[float, Field(ge=0, le=0.5)] = 0,
        rotation: NonNegativeFloat = 0,
        mirror: Share = 0,
        quarter_turn: Share = 0,
        jitter: Share = 0,
        blur: Share = 0,
        grey: Share = 0,
        shuffle_channels: Share = 0,
        invert: Share = 0,
        cutout_share: Share = 0,
        distractors: Annotated[int, Field(ge=0, le=100)] = 0,
        backdrop_share: Share = 0,
    ) -> None:
        self.shift, self.stretch, self.rotation = shift, stretch, math.radians(rotation)
        self.mirror, self.quarter_turn = mirror, quarter_turn
        self.cutout_share, self.distractors = cutout_share, distractors
        self.backdrop_share = backdrop_share
        # Applied alike to both crops, these make a new-looking target.
        self._together = Compose(
            [ChannelShuffle(p=shuffle_channels), InvertImg(p=invert), ToGray(p=grey)],
            additional_targets={"search": "image"},
            is_check_shapes=False,
        )
        # Applied to each crop alone, these are what the network must learn to ignore.
        self._apart = Compose(
            [
                RandomBrightnessContrast(jitter / 2, jitter, brightness_by_max=False, p=0.8),
                RandomGamma((100 / (1 + jitter), 100 * (1 + jitter)), p=0.5 if jitter else 0),
                RGBShift(*[40 * jitter] * 3, p=0.5 if jitter else 0),
                MotionBlur((3, 7), allow_shifted=False, p=blur / 2),
                GaussianBlur(sigma_limit=(0.5, 1.5), p=blur / 2),
            ]
        )

    def move(
        self, exemplar: Window, search: Window, search_size: int, rng: np.random.Generator
    ) -> tuple[Window, Window]:
        """The exemplar stays centred on the target, since it defines where the target is."""
        mirror = np.array([-1 if rng.random() < self.mirror else 1, 1])
        turn = int(rng.integers(4)) * math.pi / 2 if rng.random() < self.quarter_turn else 0

        def moved(window: Window, shift: float) -> Window:
            return Window(
                centre=window.centre + window.size * shift * rng.uniform(-1, 1, 2),
                size=window.size * mirror * (1 + self.stretch * rng.uniform(-1, 1, 2)),
                angle=turn + self.rotation * rng.uniform(-1, 1),
            )

        return moved(exemplar, 0), moved(search, self.shift / search_size)

    def recolour(
        self, exemplar: Image, search: Image, rng: np.random.Generator
    ) -> tuple[Image, Image]:
        # Left alone, albumentations repeats one stream in every worker and epoch. Its
        # set_random_seed would give all transforms the same draws, so that they fire together.
        python_rng = random.Random(int(rng.integers(2**63)))
        for transforms in (self._together, self._apart):
            transforms.set_random_state(rng, python_rng)
        both = self._together(image=exemplar, search=search)
        return self._apart(image=both["image"])["image"], self._apart(image=both["search"])["image"]

"""Finds the position by the filters' joint response, then the size, and a lost target anywhere."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat

from sotlab.core.boxes import Floats, box_around, centres
from sotlab.core.crops import Window, crop
from sotlab.core.errors import require
from sotlab.core.frames import Image
from sotlab.core.runtime import Runtime
from sotlab.core.scales import ZOOM_LIMITS, ScaleStep
from sotlab.core.settings import Share, checked
from sotlab.core.threads import one_numpy_thread
from sotlab.core.tracker import BatchTracker, Estimate, Response
from sotlab.methods.correlation.grid import placed
from sotlab.methods.ensemble.features import STRIDES, FeatureNetwork, first_patches
from sotlab.methods.ensemble.levels import LevelSettings
from sotlab.methods.ensemble.model import Appearance, Match
from sotlab.methods.ensemble.recovery import likely_places
from sotlab.methods.ensemble.sizes import GROW, WIDEN, SizeFilter

# However long and thin the target, the crop is this much larger.
_LEAST_REACH = 1.5


@dataclass
class Target:
    centre: Floats
    size: Floats
    first_size: Floats
    share: Floats
    """Its size in sides of the crop, which is stretched so that this stays the same."""
    look: Appearance
    size_filters: list[SizeFilter]
    untried: list[Floats] = field(default_factory=list)
    """Places to look at while it is doubted, one a frame."""
    last_search: tuple[Match, Floats, Floats] | None = None
    """With the centre and extent of its crop."""

    @property
    def extent(self) -> Floats:
        return self.size / self.share


class EnsembleTracker(BatchTracker[Target]):
    """conf/tracker/default.yaml explains the settings."""

    @checked
    def __init__(
        self,
        runtime: Runtime,
        device: torch.device,
        model: str,
        pretrained: bool,
        weights: str | Path | None,
        crop_size: Annotated[int, Field(ge=64, le=512, multiple_of=STRIDES[-1])],
        reach: Annotated[float, Field(ge=_LEAST_REACH, le=10)],
        fine: LevelSettings,
        middle: LevelSettings,
        coarse: LevelSettings,
        colour_weight: NonNegativeFloat,
        size_step: ScaleStep,
        scale_damping: Share,
        aspect_damping: Share,
        least_score: Share,
        doubted_below: Share,
        found_above: Share,
    ) -> None:
        self.levels, self.colour_weight = [fine, middle, coarse], colour_weight
        require(
            any(level.weight for level in self.levels),
            "tracker.fine, middle and coarse all have weight 0. Keep one of them.",
        )
        self.network = runtime.frozen(FeatureNetwork(model, pretrained, weights), device)
        self.precision = runtime.precision(self.network, device)
        self.crop_size, self.reach = crop_size, reach
        self.size_step, self.dampings = size_step, (scale_damping, aspect_damping)
        self.least_score = least_score
        self.doubted_below, self.found_above = doubted_below, found_above

    @one_numpy_thread()
    def start(self, image: Image, box: Floats) -> Target:
        centre, size = centres(box), box[2:]
        extent = np.maximum(self.reach * math.sqrt(size.prod()), _LEAST_REACH * size)
        patches, share = first_patches(image, centre, extent, self.crop_size), size / extent
        look = Appearance(patches[0], self.network(patches), share, self.levels, self.colour_weight)
        size_filters = [
            SizeFilter(image, centre, size, self.size_step**way, damping)
            for way, damping in zip((GROW, WIDEN), self.dampings, strict=True)
            if damping
        ]
        return Target(centre, size, size, share, look, size_filters)

    @one_numpy_thread()
    def advance(self, states: list[Target], images: list[Image]) -> list[Estimate]:
        runs = list(zip(states, images, strict=True))
        patches = [self._patch(target, image, target.centre) for target, image in runs]
        return [
            self._follow(target, image, target.look.match(patch, features))
            for (target, image), patch, features in zip(
                runs, patches, self.network(patches), strict=True
            )
        ]

    def response_of(self, state: Target) -> Response | None:
        if state.last_search is None:
            return None
        match, centre, extent = state.last_search
        return placed(match.response, centre, extent)

    def _follow(self, target: Target, image: Image, match: Match) -> Estimate:
        origin = target.centre
        if match.confidence < self.doubted_below:
            place, elsewhere = self._look_elsewhere(target, image)
            if elsewhere.confidence >= max(self.found_above, match.confidence):
                origin, match = place, elsewhere
        if match.confidence >= self.doubted_below:
            target.untried = []
        target.last_search = (match, origin, target.extent)
        if is_held := match.score >= self.least_score:
            target.centre = origin + match.position * target.extent
        target.centre = np.clip(target.centre, 0, image.shape[1::-1])
        if is_held:
            self._learn(target, image, match)
        return Estimate(box_around(target.centre, target.size), match.confidence)

    def _learn(self, target: Target, image: Image, match: Match) -> None:
        target.look.learn(match)
        for size_filter in target.size_filters:
            size = size_filter.resize(image, target.centre, target.size)
            target.size = np.clip(size, *np.outer(ZOOM_LIMITS, target.first_size))

    def _look_elsewhere(self, target: Target, image: Image) -> tuple[Floats, Match]:
        target.untried = target.untried or likely_places(image, target.size, target.look.colours)
        patch = self._patch(target, image, place := target.untried.pop(0))
        return place, target.look.match(patch, self.network([patch])[0])

    def _patch(self, target: Target, image: Image, centre: Floats) -> Image:
        return crop(image, Window(centre, target.extent), self.crop_size, repeat_border=True)

"""A tracker that finds the position by joint response, then the size, and re-detects if lost."""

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
from sotlab.core.settings import Share, configured
from sotlab.core.tracker import BatchTracker, Estimate, Response
from sotlab.methods.correlation.grid import placed
from sotlab.methods.ensemble.features import STRIDES, FeatureNetwork, first_patches
from sotlab.methods.ensemble.levels import LevelSettings
from sotlab.methods.ensemble.model import Appearance, Match
from sotlab.methods.ensemble.recovery import likely_places
from sotlab.methods.ensemble.sizes import GROW, WIDEN, SizeFilter
from sotlab.methods.scales import ZOOM_LIMITS, ScaleStep
from sotlab.runtime.runtime import Runtime
from sotlab.runtime.threads import one_numpy_thread

# However long and thin the target, the crop is at least this much larger.
_LEAST_REACH = 1.5


@dataclass
class TrackState:
    centre: Floats
    size: Floats
    first_size: Floats
    share: Floats
    """The size as a fraction of the crop, which is stretched to keep this constant."""
    look: Appearance
    size_filters: list[SizeFilter]
    untried: list[Floats] = field(default_factory=list)
    """The places still to search, one a frame, while confidence is low."""
    last_search: tuple[Match, Floats, Floats] | None = None
    """The last match, with the centre and extent of its crop."""

    @property
    def extent(self) -> Floats:
        return self.size / self.share


@configured("tracker/default")
@dataclass(eq=False, repr=False)
class EnsembleTracker(BatchTracker[TrackState]):
    runtime: Runtime
    device: torch.device
    model: str
    pretrained: bool
    weights: str | Path | None
    crop_size: Annotated[int, Field(ge=64, le=512, multiple_of=STRIDES[-1])]
    reach: Annotated[float, Field(ge=_LEAST_REACH, le=10)]
    fine: LevelSettings
    middle: LevelSettings
    coarse: LevelSettings
    colour_weight: NonNegativeFloat
    size_step: ScaleStep
    scale_damping: Share
    aspect_damping: Share
    least_score: Share
    doubted_below: Share
    found_above: Share

    def __post_init__(self) -> None:
        self.levels = [self.fine, self.middle, self.coarse]
        require(
            any(level.weight for level in self.levels),
            "tracker.fine, middle and coarse all have weight 0. Keep one of them.",
        )
        network = FeatureNetwork(self.model, self.pretrained, self.weights)
        self.network = self.runtime.frozen(network, self.device)
        self.precision = self.runtime.precision(self.network, self.device)

    @one_numpy_thread()
    def start(self, image: Image, box: Floats) -> TrackState:
        centre, size = centres(box), box[2:]
        extent = np.maximum(self.reach * math.sqrt(size.prod()), _LEAST_REACH * size)
        patches, share = first_patches(image, centre, extent, self.crop_size), size / extent
        look = Appearance(patches[0], self.network(patches), share, self.levels, self.colour_weight)
        size_filters = [
            SizeFilter(image, centre, size, self.size_step**way, damping)
            for way, damping in ((GROW, self.scale_damping), (WIDEN, self.aspect_damping))
            if damping
        ]
        return TrackState(centre, size, size, share, look, size_filters)

    @one_numpy_thread()
    def advance(self, states: list[TrackState], images: list[Image]) -> list[Estimate]:
        runs = list(zip(states, images, strict=True))
        patches = [self._patch(state, image, state.centre) for state, image in runs]
        features = self.network(patches)
        return [
            self._follow(state, image, state.look.match(patch, maps))
            for (state, image), patch, maps in zip(runs, patches, features, strict=True)
        ]

    def response_of(self, state: TrackState) -> Response | None:
        if state.last_search is None:
            return None
        match, centre, extent = state.last_search
        return placed(match.response, centre, extent)

    def _follow(self, state: TrackState, image: Image, match: Match) -> Estimate:
        origin = state.centre
        if match.confidence < self.doubted_below:
            place, elsewhere = self._look_elsewhere(state, image)
            if elsewhere.confidence >= max(self.found_above, match.confidence):
                origin, match = place, elsewhere
        if match.confidence >= self.doubted_below:
            state.untried = []
        state.last_search = (match, origin, state.extent)
        if is_held := match.score >= self.least_score:
            state.centre = origin + match.position * state.extent
        state.centre = np.clip(state.centre, 0, image.shape[1::-1])
        if is_held:
            self._learn(state, image, match)
        return Estimate(box_around(state.centre, state.size), match.confidence)

    def _learn(self, state: TrackState, image: Image, match: Match) -> None:
        state.look.learn(match)
        for size_filter in state.size_filters:
            size = size_filter.resize(image, state.centre, state.size)
            state.size = np.clip(size, *np.outer(ZOOM_LIMITS, state.first_size))

    def _look_elsewhere(self, state: TrackState, image: Image) -> tuple[Floats, Match]:
        state.untried = state.untried or likely_places(image, state.size, state.look.colours)
        patch = self._patch(state, image, place := state.untried.pop(0))
        return place, state.look.match(patch, self.network([patch])[0])

    def _patch(self, state: TrackState, image: Image, centre: Floats) -> Image:
        return crop(image, Window(centre, state.extent), self.crop_size, repeat_border=True)

"""A tracker in which online filters and a trained box head correct each other."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, PositiveInt
from torch import Tensor

from sotlab.core.boxes import Floats, box_around, centres
from sotlab.core.crops import Window, crop
from sotlab.core.errors import require
from sotlab.core.frames import Image
from sotlab.core.settings import Share, configured
from sotlab.core.tracker import ABSENT, BatchTracker, Estimate, Response
from sotlab.methods.anchor_free.candidates import Candidates, Proposer
from sotlab.methods.anchor_free.motion import Motion
from sotlab.methods.anchor_free.shipped import shipped_network
from sotlab.methods.correlation.grid import placed
from sotlab.methods.ensemble.features import (
    STRIDES,
    FeatureNetwork,
    choose_stages,
    features_of,
    first_patches,
)
from sotlab.methods.ensemble.fusion import HeadSettings, Sighting, fuse
from sotlab.methods.ensemble.levels import LevelSettings
from sotlab.methods.ensemble.model import Appearance
from sotlab.methods.ensemble.presence import Presence
from sotlab.methods.ensemble.recovery import Scan
from sotlab.methods.ensemble.sizes import GROW, WIDEN, SizeFilter
from sotlab.methods.scales import ZOOM_LIMITS, ScaleStep
from sotlab.runtime.runtime import Runtime
from sotlab.runtime.threads import one_numpy_thread
from sotlab.runtime.tuning import Tuning

# However long and thin the target, the crop is at least this much larger.
_LEAST_REACH = 1.5
# The head's quality from which a place elsewhere is worth the filters' look.
_FAIR_QUALITY = 0.5


@dataclass
class TrackState:
    motion: Motion
    size: Floats
    size_limits: Floats
    share: Floats
    """The size as a fraction of the filters' crop, which is stretched to keep this constant."""
    look: Appearance
    size_filters: list[SizeFilter]
    template: Tensor
    scan: Scan
    presence: Presence
    unlearned: int = 0
    """The number of clear sightings since the filters last learned."""
    sighting: Sighting | None = None

    @property
    def box(self) -> Floats:
        return box_around(self.motion.centre, self.size)


@configured("tracker/default")
@dataclass(eq=False, repr=False)
class EnsembleTracker(BatchTracker[TrackState]):
    can_fork = True

    runtime: Runtime
    device: torch.device
    model: str | None
    pretrained: bool
    weights: str | Path | None
    crop_size: Annotated[int, Field(ge=64, le=512, multiple_of=STRIDES[-1])]
    reach: Annotated[float, Field(ge=_LEAST_REACH, le=10)]
    fine: LevelSettings
    middle: LevelSettings
    coarse: LevelSettings
    colour_weight: NonNegativeFloat
    learn_every: PositiveInt
    head: HeadSettings
    size_step: ScaleStep
    scale_damping: Share
    aspect_damping: Share
    least_score: Share
    clear_score: Share
    back_nearby: Share
    back_elsewhere: Share
    doubted_below: Share
    found_above: Share

    def __post_init__(self) -> None:
        self.levels = [self.fine, self.middle, self.coarse]
        require(
            any(level.weight for level in self.levels),
            "tracker.fine, middle and coarse all have weight 0. Keep one of them.",
        )
        boxes = shipped_network()
        stages = choose_stages(self.model, self.pretrained, self.weights, boxes)
        example = torch.zeros(1, self.crop_size, self.crop_size, 3, dtype=torch.uint8)
        tuning = Tuning(self.runtime, self.device)
        self.features = tuning.frozen_for(FeatureNetwork(stages), example)
        self.network, self.precision = tuning.frozen(boxes), tuning.precision(boxes)
        self.proposer = Proposer(self.network, self.device)

    @one_numpy_thread()
    def start(self, image: Image, box: Floats) -> TrackState:
        centre, size = centres(box), box[2:]
        extent = np.maximum(self.reach * math.sqrt(size.prod()), _LEAST_REACH * size)
        patches, share = first_patches(image, centre, extent, self.crop_size), size / extent
        features = features_of(patches, self.features, self.device)
        look = Appearance(patches[0], features, share, self.levels, self.colour_weight)
        size_filters = [
            SizeFilter(image, centre, size, self.size_step**way, damping)
            for way, damping in ((GROW, self.scale_damping), (WIDEN, self.aspect_damping))
            if damping
        ]
        return TrackState(
            motion=Motion(centre, self.head.momentum),
            size=size,
            size_limits=np.outer(ZOOM_LIMITS, size),
            share=share,
            look=look,
            size_filters=size_filters,
            template=self.proposer.template(image, box),
            scan=Scan(look.colours),
            presence=Presence(
                self.least_score,
                self.clear_score,
                self.back_nearby,
                self.back_elsewhere,
                self.found_above,
            ),
        )

    @one_numpy_thread()
    def advance(self, states: list[TrackState], images: list[Image]) -> list[Estimate]:
        sightings = self._sight(states, images, [state.motion.expected for state in states])
        confidences = [
            one.confidence if state.presence.sees(one) else ABSENT
            for state, one in zip(states, sightings, strict=True)
        ]
        doubted = [at for at, one in enumerate(confidences) if one < self.doubted_below]
        for at, found in self._look_elsewhere(states, images, doubted).items():
            sightings[at], confidences[at] = found, found.confidence
            states[at].motion = Motion(found.centre, self.head.momentum)
        return list(map(self._follow, states, images, sightings, confidences))

    def response_of(self, state: TrackState) -> Response | None:
        if state.sighting is None:
            return None
        match = state.sighting.match
        return placed(match.response, match.window.centre, match.window.size)

    def _sight(
        self, states: list[TrackState], images: list[Image], places: list[Floats]
    ) -> list[Sighting]:
        """Look for each run's target around a place, with the filters and with the head."""
        windows = [Window(at, one.size / one.share) for one, at in zip(states, places, strict=True)]
        patches = [
            crop(image, window, self.crop_size, repeat_border=True)
            for image, window in zip(images, windows, strict=True)
        ]
        crops = zip(windows, patches, features_of(patches, self.features, self.device), strict=True)
        proposals = self._propose(states, images, places)
        return [
            fuse(state.look.match(*one), candidates, state.size, self.head)
            for state, one, candidates in zip(states, crops, proposals, strict=True)
        ]

    def _propose(
        self, states: list[TrackState], images: list[Image], places: list[Floats]
    ) -> list[Candidates]:
        boxes = [box_around(at, state.size) for state, at in zip(states, places, strict=True)]
        return self.proposer.search([state.template for state in states], images, boxes)

    def _follow(
        self, state: TrackState, image: Image, sighting: Sighting, confidence: float
    ) -> Estimate:
        state.sighting, state.presence.is_absent = sighting, confidence == ABSENT
        # The best guess is followed even then, since it may be the target in a blur or a new pose.
        state.motion.move_to(sighting.centre, confidence, image)
        if not state.presence.is_absent:
            self._adapt(state, image, sighting)
        return Estimate(state.box, confidence)

    def _look_elsewhere(
        self, states: list[TrackState], images: list[Image], doubted: list[int]
    ) -> dict[int, Sighting]:
        """Try one more place for each of the doubted runs, and return the finds by run."""

        def at_places[Seen](
            look: Callable[..., list[Seen]], places: dict[int, Floats]
        ) -> dict[int, Seen]:
            runs = [states[at] for at in places], [images[at] for at in places]
            seen = look(*runs, list(places.values())) if places else []
            return dict(zip(places, seen, strict=True))

        tiles = {at: self._next_tile(states[at], images[at]) for at in doubted}
        best = {at: one.best(math.inf) for at, one in at_places(self._propose, tiles).items()}
        fair = {at: centres(box) for at, (box, quality) in best.items() if quality >= _FAIR_QUALITY}
        seen = at_places(self._sight, fair)
        return {at: one for at, one in seen.items() if states[at].presence.finds(one)}

    def _next_tile(self, state: TrackState, image: Image) -> Floats:
        geometry = self.network.geometry
        # A target in a tile of this side lies whole in the search crop.
        tile = geometry.window(state.box, geometry.search_size - geometry.exemplar_size // 2)
        return state.scan.next_place(image, state.size, tile.size[0])

    def _adapt(self, state: TrackState, image: Image, sighting: Sighting) -> None:
        """Update the size. Only a clear sighting is learned, since another may be an occluder."""
        if is_clear := state.presence.is_clear(sighting):
            state.presence.learn(sighting)
            for size_filter in state.size_filters:
                state.size = size_filter.resize(image, state.motion.centre, state.size)
        pull = self.head.size_rate * sighting.quality
        state.size = (state.size + pull * (sighting.size - state.size)).clip(*state.size_limits)
        state.unlearned += is_clear
        if state.unlearned == self.learn_every:
            state.unlearned = 0
            state.look.learn(sighting.match, state.motion.centre, self.learn_every)

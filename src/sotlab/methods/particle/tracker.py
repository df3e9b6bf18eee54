"""Tracking by classifying the candidates of a particle filter and of selective search."""

import math
from dataclasses import dataclass, field
from typing import Annotated, Literal

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat
from scipy.special import softmax

from sotlab.core.boxes import Floats, box_around, centres, overlaps
from sotlab.core.frames import Image
from sotlab.core.settings import Seed, Share, configured
from sotlab.core.tracker import BatchTracker, Estimate, Search
from sotlab.methods.particle.cascade import LOST, Decision, decide
from sotlab.methods.particle.classifier import Learning, OnlineClassifier, Samples
from sotlab.methods.particle.filter import ParticleFilter
from sotlab.methods.particle.network import FusionNetwork
from sotlab.methods.particle.patches import background_boxes, boxes_around, crop_boxes
from sotlab.methods.proposals.selective_search import proposals_near, selective_search
from sotlab.methods.scales import ZOOM_LIMITS

Count = Annotated[int, Field(ge=1, le=20_000)]
Steps = Annotated[int, Field(ge=0, le=10_000)]

_FIRST_VARIANTS = 32
_MAX_SPREAD = 4.0
_REACH = 3.0
_SAME_OBJECT = 0.5
_VARIANT_SHIFT, _VARIANT_SCALE, _VARIANT_ANGLE = 0.03, 0.02, 0.1
_WIDENING = 1.2
_VELOCITY_RATE = 0.5
_PLAUSIBLE_SIDES = 1.3


@dataclass
class TrackState:
    box: Floats
    first_size: Floats
    rng: np.random.Generator
    particles: ParticleFilter
    samples: Samples
    models: dict[str, OnlineClassifier]
    """The classifiers, in the order in which they are asked."""
    velocity: Floats = field(default_factory=lambda: np.zeros(2))
    spread: float = 1.0
    """The factor that widens the search while the target is lost."""
    search: Search | None = None


@configured("tracker/particle")
@dataclass(eq=False, repr=False)
class ParticleTracker(BatchTracker[TrackState]):
    network: FusionNetwork
    models: Literal["fused", "cnn", "cdbn"]
    candidates: Literal["both", "particles", "proposals"]
    pretrained: bool
    particles: Count
    threshold: Share
    motion: Annotated[float, Field(gt=0, le=10)]
    scale_motion: Share
    distance_penalty: NonNegativeFloat
    averaged: Count
    new_positives: Count
    positives: Count
    negatives: Count
    negative_overlap: Share
    first_frame_weight: Share
    whole_network: bool
    rate: Annotated[float, Field(gt=0, le=1)]
    decay: Share
    first_steps: Steps
    steps: Steps
    fallback_steps: Steps
    seed: Seed | None

    def __post_init__(self) -> None:
        network = self.network if self.pretrained else self.network.untrained()
        names = ("cnn", "cdbn") if self.models == "fused" else (self.models,)
        self.networks = {name: network.get_submodule(name) for name in names}
        self.context = network.context
        self.learning = Learning(self.rate, self.decay, self.first_frame_weight, self.whole_network)
        # This keeps compiling out of timed frames.
        blank = np.zeros((2, 2, 3), np.uint8)
        crop_boxes(blank, selective_search(blank), self.context)

    @torch.inference_mode(False)  # It learns, even where its caller does not.
    def start(self, image: Image, box: Floats) -> TrackState:
        rng = np.random.default_rng(torch.initial_seed() if self.seed is None else self.seed)
        variants = boxes_around(box, _FIRST_VARIANTS, _VARIANT_SHIFT * box[2:], _VARIANT_SCALE, rng)
        angles = rng.normal(0, _VARIANT_ANGLE, _FIRST_VARIANTS)
        first = crop_boxes(image, variants, self.context, angles)
        samples = Samples(first, first[:0], self._negatives(image, box, rng), self.positives)
        models = {}
        for name, network in self.networks.items():
            models[name] = OnlineClassifier(network, samples, self.learning)
            models[name].train(samples, self.first_steps)
        particles = ParticleFilter(box, self.particles, rng)
        return TrackState(box, box[2:], rng, particles, samples, models)

    @torch.inference_mode(False)
    def advance(self, states: list[TrackState], images: list[Image]) -> list[Estimate]:
        return [self._advance(*pair) for pair in zip(states, images, strict=True)]

    def search_of(self, state: TrackState) -> Search | None:
        return state.search

    def _advance(self, state: TrackState, image: Image) -> Estimate:
        particles, proposals = self._candidates(state, image)
        boxes = np.vstack([particles, proposals])
        patches = crop_boxes(image, boxes, self.context)
        distances = np.linalg.norm(centres(boxes) - centres(state.box), axis=1)
        penalties = self.distance_penalty * distances / self._shift(state)
        decision = decide(
            state.models, patches, penalties, state.samples, self.threshold, self.fallback_steps
        )
        if decision.stage == LOST:
            state.box = _bounded(state.box[None], state, image)[0]
            state.particles.restart(state.box)
            state.velocity = np.zeros(2)
            state.spread = min(state.spread * _WIDENING, _MAX_SPREAD)
        else:
            self._accept(state, boxes, decision)
            best = patches[decision.ranking[: self.new_positives]]
            negatives = self._negatives(image, state.box, state.rng)
            state.samples = state.samples.renewed(best, negatives)
        next(iter(state.models.values())).train(state.samples, self.steps)
        state.search = Search(decision.stage, particles, proposals)
        return Estimate(state.box.copy(), decision.confidence)

    def _candidates(self, state: TrackState, image: Image) -> tuple[Floats, Floats]:
        shift, cloud = self._shift(state), state.particles
        proposals = np.empty((0, 4))
        if self.candidates != "particles":
            proposals = proposals_near(image, state.box, _REACH * shift, _PLAUSIBLE_SIDES)
            proposals = _bounded(proposals, state, image)
        if self.candidates == "proposals":
            return state.box[None], proposals  # The last box stays, as there may be no proposals.
        cloud.predict(state.velocity, shift, self.scale_motion)
        particles = cloud.boxes = _bounded(cloud.boxes, state, image)
        cloud.join(proposals)
        return particles, proposals

    def _accept(self, state: TrackState, boxes: Floats, decision: Decision) -> None:
        scores = decision.scores
        best = np.argsort(-scores, kind="stable")[: self.averaged]
        best = best[overlaps(boxes[best], boxes[best[0]]) > _SAME_OBJECT]
        box = softmax(scores[best]) @ boxes[best]
        if self.candidates != "proposals":
            state.particles.weigh(scores)
            state.particles.resample_if_needed()
        if state.spread == 1:  # A lost target took several frames to move this far.
            move = centres(box) - centres(state.box)
            state.velocity += _VELOCITY_RATE * (move - state.velocity)
        state.box, state.spread = box, 1.0

    def _shift(self, state: TrackState) -> float:
        return self.motion * state.spread * math.sqrt(state.box[2:].prod())

    def _negatives(self, image: Image, box: Floats, rng: np.random.Generator) -> Image:
        boxes = background_boxes(image, box, self.negatives, self.negative_overlap, rng)
        return crop_boxes(image, boxes, self.context)


def _bounded(boxes: Floats, state: TrackState, image: Image) -> Floats:
    sizes = np.clip(boxes[:, 2:], *np.outer(ZOOM_LIMITS, state.first_size))
    return box_around(np.clip(centres(boxes), 0, image.shape[1::-1]), sizes)

"""Tracking by classifying the candidates of a particle filter and of selective search."""

import math
from dataclasses import dataclass, field
from typing import Annotated, Literal

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat
from scipy.special import softmax
from torch import Tensor

from sotlab.core.boxes import Floats, box_around, centres, overlaps
from sotlab.core.frames import Image
from sotlab.core.settings import Seed, Share, configured
from sotlab.core.tracker import BatchTracker, Estimate, Search
from sotlab.methods.particle.cascade import LOST, Decision, decide
from sotlab.methods.particle.classifier import Head, Learning, OnlineClassifier
from sotlab.methods.particle.filter import ParticleFilter
from sotlab.methods.particle.network import FusionNetwork
from sotlab.methods.particle.patches import (
    Cut,
    background_boxes,
    boxes_around,
    cut_of,
    sample_patches,
)
from sotlab.methods.particle.samples import Samples, renewed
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
    heads: dict[str, Head]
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
        learning = Learning(self.rate, self.decay, self.first_frame_weight, self.whole_network)
        self.classifiers = {
            name: OnlineClassifier(network.get_submodule(name), learning) for name in names
        }
        """In the order in which they are asked."""
        self.context, self.device = network.context, next(network.parameters()).device
        # This keeps compiling out of timed frames.
        blank = np.zeros((2, 2, 3), np.uint8)
        sample_patches([cut_of(blank, selective_search(blank), self.context)], self.device)

    @torch.inference_mode(False)  # It learns, even where its caller does not.
    def start(self, image: Image, box: Floats) -> TrackState:
        rng = np.random.default_rng(torch.initial_seed() if self.seed is None else self.seed)
        variants = boxes_around(box, _FIRST_VARIANTS, _VARIANT_SHIFT * box[2:], _VARIANT_SCALE, rng)
        angles = rng.normal(0, _VARIANT_ANGLE, _FIRST_VARIANTS)
        cuts = [cut_of(image, variants, self.context, angles), self._negatives(image, box, rng)]
        samples = Samples(sample_patches(cuts, self.device), first=_FIRST_VARIANTS, recent=0)
        heads = {name: one.new_head(samples) for name, one in self.classifiers.items()}
        state = TrackState(
            box, box[2:], rng, ParticleFilter(box, self.particles, rng), samples, heads
        )
        for name in heads:
            self._train(name, [state], self.first_steps)
        return state

    @torch.inference_mode(False)
    def advance(self, states: list[TrackState], images: list[Image]) -> list[Estimate]:
        if self.device.type != "cpu":
            return self.advance_together(states, images)
        # A batch would gain nothing here, and its size would change the rounding.
        pairs = zip(states, images, strict=True)
        return [self.advance_together([state], [image])[0] for state, image in pairs]

    def search_of(self, state: TrackState) -> Search | None:
        return state.search

    def advance_together(self, states: list[TrackState], images: list[Image]) -> list[Estimate]:
        candidates = list(map(self._candidates, states, images))
        boxes = list(map(np.vstack, candidates))
        cuts = [cut_of(*pair, self.context) for pair in zip(images, boxes, strict=True)]
        patches = sample_patches(cuts, self.device)
        decisions = self._decide(states, boxes, patches)
        for state, image, own, decision in zip(states, images, boxes, decisions, strict=True):
            if decision.stage == LOST:
                self._widen(state, image)
            else:
                self._accept(state, own, decision)
        self._renew_samples(states, images, decisions, patches)
        self._train(next(iter(self.classifiers)), states, self.steps)
        estimates = []
        for state, found, decision in zip(states, candidates, decisions, strict=True):
            state.search = Search(decision.stage, *found)
            estimates.append(Estimate(state.box.copy(), decision.confidence))
        return estimates

    def _decide(
        self, states: list[TrackState], boxes: list[Floats], patches: Tensor
    ) -> list[Decision]:
        by_run = patches.split(list(map(len, boxes)))

        def ask(name: str, runs: list[int]) -> list[Floats]:
            heads = [states[at].heads[name] for at in runs]
            return self.classifiers[name].logits(heads, [by_run[at] for at in runs])

        def train(name: str, runs: list[int]) -> None:
            self._train(name, [states[at] for at in runs], self.fallback_steps)

        penalties = list(map(self._penalties, states, boxes))
        return decide(list(self.classifiers), ask, train, penalties, self.threshold)

    def _penalties(self, state: TrackState, boxes: Floats) -> Floats:
        distances = np.linalg.norm(centres(boxes) - centres(state.box), axis=1)
        return np.asarray(self.distance_penalty * distances / self._shift(state))

    def _train(self, name: str, states: list[TrackState], steps: int) -> None:
        heads, samples = [one.heads[name] for one in states], [one.samples for one in states]
        self.classifiers[name].train(heads, samples, steps)

    def _renew_samples(
        self,
        states: list[TrackState],
        images: list[Image],
        decisions: list[Decision],
        patches: Tensor,
    ) -> None:
        """Take the best candidates as positives, in each run that has not lost its target."""
        starts = np.cumsum([0, *(len(one.scores) for one in decisions)])
        if not (runs := [at for at, one in enumerate(decisions) if one.stage != LOST]):
            return
        best = [starts[at] + decisions[at].ranking[: self.new_positives] for at in runs]
        cuts = [self._negatives(images[at], states[at].box, states[at].rng) for at in runs]
        earlier, negatives = [states[at].samples for at in runs], sample_patches(cuts, self.device)
        fresh = renewed(earlier, patches, best, negatives, self.positives)
        for at, samples in zip(runs, fresh, strict=True):
            states[at].samples = samples

    def _widen(self, state: TrackState, image: Image) -> None:
        state.box = _bounded(state.box[None], state, image)[0]
        state.particles.restart(state.box)
        state.velocity = np.zeros(2)
        state.spread = min(state.spread * _WIDENING, _MAX_SPREAD)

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

    def _negatives(self, image: Image, box: Floats, rng: np.random.Generator) -> Cut:
        boxes = background_boxes(image, box, self.negatives, self.negative_overlap, rng)
        return cut_of(image, boxes, self.context)


def _bounded(boxes: Floats, state: TrackState, image: Image) -> Floats:
    sizes = np.clip(boxes[:, 2:], *np.outer(ZOOM_LIMITS, state.first_size))
    return box_around(np.clip(centres(boxes), 0, image.shape[1::-1]), sizes)

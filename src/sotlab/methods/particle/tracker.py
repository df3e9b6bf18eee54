"""Tracking by classifying the candidates of a particle filter and of selective search."""

import math
from dataclasses import dataclass, field
from typing import Annotated, Literal

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat
from torch import Tensor

from sotlab.core.boxes import Floats, box_around, centres
from sotlab.core.frames import Image
from sotlab.core.settings import Seed, Share, configured
from sotlab.core.tracker import BatchTracker, Estimate, Search
from sotlab.methods.particle.cascade import LOST, Decision, Rule, decide
from sotlab.methods.particle.classifier import Head, Learning, OnlineClassifier
from sotlab.methods.particle.estimation import mean_of_best, reshaped
from sotlab.methods.particle.filter import ParticleFilter
from sotlab.methods.particle.network import FusionNetwork
from sotlab.methods.particle.patches import (
    Cut,
    background_boxes,
    boxes_around,
    cut_of,
    sample_patches,
)
from sotlab.methods.particle.samples import Additions, Samples, renewed
from sotlab.methods.particle.sharing import Cells
from sotlab.methods.proposals.selective_search import proposals_near, selective_search
from sotlab.methods.scales import ZOOM_LIMITS

Count = Annotated[int, Field(ge=1, le=20_000)]
Steps = Annotated[int, Field(ge=0, le=10_000)]

_FIRST_VARIANTS = 32
_VARIANT_SHIFT, _VARIANT_SCALE = 0.03, 0.02
_WIDENING, _LOST_AFTER = 1.2, 4
_VELOCITY_RATE = 0.5
# Selective search reaches so many of the particles' steps, or for a lost target, of its sides.
_REACH, _LOST_REACH = 3.0, 5.0
_PLAUSIBLE_SIDES, _LOST_PLAUSIBLE_SIDES = 1.3, 1.6


@dataclass
class TrackState:
    box: Floats
    first_size: Floats
    rng: np.random.Generator
    particles: ParticleFilter
    samples: Samples
    heads: dict[str, Head]
    velocity: Floats = field(default_factory=lambda: np.zeros(2))
    doubted: int = 0
    """The number of frames in a row that were doubted. They widen the search."""
    search: Search | None = None


@configured("tracker/particle")
@dataclass(eq=False, repr=False)
class ParticleTracker(BatchTracker[TrackState]):
    can_fork = True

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
    cdbn_share: Share | None
    doubt: Share | None
    calibration: tuple[PositiveFloat, float]
    memory: NonNegativeFloat
    shortlist: Count | None
    new_negatives: Count
    shape_rate: Share
    far_penalty: PositiveFloat | None
    first_rotation: NonNegativeFloat
    first_models: Literal["both", "first"]

    def __post_init__(self) -> None:
        network = self.network if self.pretrained else self.network.untrained()
        names = ("cnn", "cdbn") if self.models == "fused" else (self.models,)
        learning = Learning(
            self.rate, self.decay, self.first_frame_weight, self.whole_network, self.memory
        )
        self.classifiers = {
            name: OnlineClassifier(network.get_submodule(name), learning) for name in names
        }
        """In the order in which they are asked."""
        doubt = self.threshold if self.doubt is None else self.doubt
        self.rule = Rule(self.threshold, doubt, self.cdbn_share, self.calibration)
        self.context, self.device = network.context, next(network.parameters()).device
        # This keeps compiling out of timed frames.
        blank = np.zeros((2, 2, 3), np.uint8)
        sample_patches([cut_of(blank, selective_search(blank), self.context)], self.device)

    @torch.inference_mode(False)  # It learns, even where its caller does not.
    def start(self, image: Image, box: Floats) -> TrackState:
        rng = np.random.default_rng(torch.initial_seed() if self.seed is None else self.seed)
        variants = boxes_around(box, _FIRST_VARIANTS, _VARIANT_SHIFT * box[2:], _VARIANT_SCALE, rng)
        angles = rng.normal(0, self.first_rotation, _FIRST_VARIANTS)
        cuts = [
            cut_of(image, variants, self.context, angles),
            self._negatives(image, box, self.negatives, rng),
        ]
        patches = sample_patches(cuts, self.device)
        samples = Samples(patches, _FIRST_VARIANTS, 0, np.arange(len(patches)))
        heads = {name: one.new_head(samples) for name, one in self.classifiers.items()}
        state = TrackState(
            box, box[2:], rng, ParticleFilter(box, self.particles, rng), samples, heads
        )
        for name in list(heads)[: 1 if self.first_models == "first" else None]:
            self._train(name, [state], self.first_steps)
            heads[name].first_weights.copy_(heads[name].weights)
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
        boxes = self._shortlisted(states, images, candidates)
        patches = self._patches(images, boxes)
        decisions = self._decide(states, boxes, patches)
        for state, own, decision, found in zip(states, boxes, decisions, candidates, strict=True):
            state.search = Search(decision.stage, *found)
            self._follow(state, own, decision, proposals=len(state.search.proposals))
        self._renew_samples(states, images, decisions, patches)
        self._train(next(iter(self.classifiers)), states, self.steps)
        pairs = zip(states, decisions, strict=True)
        return [Estimate(state.box.copy(), decision.confidence) for state, decision in pairs]

    def _patches(self, images: list[Image], boxes: list[Floats]) -> Tensor:
        cuts = [cut_of(*pair, self.context) for pair in zip(images, boxes, strict=True)]
        return sample_patches(cuts, self.device)

    def _shortlisted(
        self, states: list[TrackState], images: list[Image], candidates: list[tuple[Floats, Floats]]
    ) -> list[Floats]:
        """Return each run's boxes to score: the particles in its best cells, and its proposals."""
        count = self.shortlist or self.particles
        # For fewer particles, scoring the cells would cost more than it saves.
        if self.particles <= 2 * count or self.candidates == "proposals":
            return list(map(np.vstack, candidates))
        grids = [Cells.of(particles) for particles, _ in candidates]
        boxes = [own[0][grid.delegates] for own, grid in zip(candidates, grids, strict=True)]
        patches = self._patches(images, boxes).split(list(map(len, boxes)))
        name, first = next(iter(self.classifiers.items()))
        logits = first.logits([state.heads[name] for state in states], list(patches))
        for state, grid, own, scores in zip(states, grids, boxes, logits, strict=True):
            best = grid.best(scores - self._penalties(state, own), count)
            proposals = np.arange(self.particles, len(state.particles.boxes))
            state.particles.keep(np.append(best, proposals))
        return [state.particles.boxes for state in states]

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
        return decide(list(self.classifiers), ask, train, penalties, self.rule)

    def _penalties(self, state: TrackState, boxes: Floats) -> Floats:
        distances = np.linalg.norm(centres(boxes) - centres(state.box), axis=1)
        penalties = np.asarray(self.distance_penalty * distances / self._shift(state))
        if self.far_penalty and self._searches_far(state):
            return penalties.clip(max=self.far_penalty)
        return penalties

    def _searches_far(self, state: TrackState) -> bool:
        return bool(self.far_penalty) and state.doubted >= _LOST_AFTER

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
        count = min(self.new_negatives, self.negatives)
        cuts = [self._negatives(images[at], states[at].box, count, states[at].rng) for at in runs]
        pool = torch.cat([patches, sample_patches(cuts, self.device)])
        best = [starts[at] + decisions[at].ranking[: self.new_positives] for at in runs]
        drawn = np.arange(len(patches), len(pool)).reshape(len(runs), count)
        earlier, most = [states[at].samples for at in runs], (self.positives, self.negatives)
        fresh = renewed(earlier, pool, list(map(Additions, best, drawn)), most)
        for at, samples in zip(runs, fresh, strict=True):
            states[at].samples = samples

    def _candidates(self, state: TrackState, image: Image) -> tuple[Floats, Floats]:
        proposals = _bounded(self._proposals(state, image), state, image)
        if self.candidates == "proposals":
            # The last box stays, as there may be no proposals.
            return _bounded(state.box[None], state, image), proposals
        cloud = state.particles
        cloud.predict(state.velocity, self._shift(state), self.scale_motion)
        particles = cloud.boxes = _bounded(cloud.boxes, state, image)
        cloud.join(proposals)
        return particles, proposals

    def _proposals(self, state: TrackState, image: Image) -> Floats:
        """Propose outlines near the target, or else objects that a lost one may be."""
        box = state.box
        if self.candidates == "particles":
            return np.empty((0, 4))
        if not self._searches_far(state):
            return proposals_near(image, box, _REACH * self._shift(state), _PLAUSIBLE_SIDES)
        far = proposals_near(image, box, _LOST_REACH * _side(box), _LOST_PLAUSIBLE_SIDES)
        return box_around(centres(far), np.tile(box[2:], (len(far), 1)))

    def _follow(self, state: TrackState, boxes: Floats, decision: Decision, proposals: int) -> None:
        """Move to the best candidates, even in doubt, which only stops new samples."""
        scores, last = decision.scores, slice(len(boxes) - proposals, None)
        found = mean_of_best(boxes, scores, self.averaged)
        box = reshaped(found, boxes[last], scores[last], self.shape_rate)
        if self.candidates != "proposals":
            state.particles.weigh(scores)
            state.particles.resample_if_needed()
            state.particles.stretch(box[2:] / found[2:])
        # A jump to a target that was lost says nothing about its speed.
        move = (centres(box) - centres(state.box)) * (state.doubted < _LOST_AFTER)
        state.velocity += _VELOCITY_RATE * (move - state.velocity)
        state.box, state.doubted = box, state.doubted + 1 if decision.stage == LOST else 0

    def _shift(self, state: TrackState) -> float:
        return self.motion * _WIDENING ** min(state.doubted, _LOST_AFTER) * _side(state.box)

    def _negatives(self, image: Image, box: Floats, count: int, rng: np.random.Generator) -> Cut:
        boxes = background_boxes(image, box, count, self.negative_overlap, rng)
        return cut_of(image, boxes, self.context)


def _side(box: Floats) -> float:
    return math.sqrt(box[2:].prod())


def _bounded(boxes: Floats, state: TrackState, image: Image) -> Floats:
    sizes = np.clip(boxes[:, 2:], *np.outer(ZOOM_LIMITS, state.first_size))
    return box_around(np.clip(centres(boxes), 0, image.shape[1::-1]), sizes)

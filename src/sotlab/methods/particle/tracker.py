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
from sotlab.core.patches import background_boxes, boxes_around, crop_boxes
from sotlab.core.scales import ZOOM_LIMITS
from sotlab.core.settings import Seed, Share, checked
from sotlab.core.tracker import BatchTracker, Estimate, Search
from sotlab.methods.particle.cascade import LOST, Decision, decide
from sotlab.methods.particle.classifier import Learning, OnlineClassifier
from sotlab.methods.particle.filter import ParticleFilter
from sotlab.methods.particle.memory import Samples
from sotlab.methods.particle.network import FusionNetwork
from sotlab.methods.proposals.selective_search import proposals_near, selective_search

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
class Target:
    box: Floats
    first_size: Floats
    rng: np.random.Generator
    particles: ParticleFilter
    samples: Samples
    models: dict[str, OnlineClassifier]
    """In the order in which they are asked."""
    velocity: Floats = field(default_factory=lambda: np.zeros(2))
    spread: float = 1.0
    """Widens the search while the target is lost."""
    search: Search | None = None


class ParticleTracker(BatchTracker[Target]):
    """conf/tracker/particle.yaml explains the settings."""

    @checked
    def __init__(
        self,
        network: FusionNetwork,
        models: Literal["fused", "cnn", "cdbn"] = "fused",
        candidates: Literal["both", "particles", "proposals"] = "both",
        pretrained: bool = True,
        particles: Count = 600,
        threshold: Share = 0.9,
        motion: Annotated[float, Field(gt=0, le=10)] = 0.4,
        scale_motion: Share = 0.02,
        distance_penalty: NonNegativeFloat = 0.4,
        averaged: Count = 10,
        new_positives: Count = 10,
        positives: Count = 45,
        negatives: Count = 500,
        negative_overlap: Share = 0.5,
        first_frame_weight: Share = 0.5,
        whole_network: bool = False,
        rate: Annotated[float, Field(gt=0, le=1)] = 0.01,
        decay: Share = 0.001,
        first_steps: Steps = 60,
        steps: Steps = 3,
        fallback_steps: Steps = 15,
        seed: Seed | None = None,
    ) -> None:
        network = network if pretrained else network.untrained()
        names = ("cnn", "cdbn") if models == "fused" else (models,)
        self.networks = {name: network.get_submodule(name) for name in names}
        self.context = network.context
        self.candidates = candidates
        self.particles = particles
        self.threshold = threshold
        self.motion, self.scale_motion = motion, scale_motion
        self.distance_penalty = distance_penalty
        self.averaged = averaged
        self.new_positives, self.positives = new_positives, positives
        self.negatives, self.negative_overlap = negatives, negative_overlap
        self.learning = Learning(rate, decay, first_frame_weight, whole_network)
        self.first_steps, self.steps, self.fallback_steps = first_steps, steps, fallback_steps
        self.seed = seed
        # Compiled now, and not in a timed frame.
        blank = np.zeros((2, 2, 3), np.uint8)
        crop_boxes(blank, selective_search(blank), self.context)

    @torch.inference_mode(False)  # It learns, even where its caller does not.
    def start(self, image: Image, box: Floats) -> Target:
        rng = np.random.default_rng(torch.initial_seed() if self.seed is None else self.seed)
        variants = boxes_around(box, _FIRST_VARIANTS, _VARIANT_SHIFT * box[2:], _VARIANT_SCALE, rng)
        angles = rng.normal(0, _VARIANT_ANGLE, _FIRST_VARIANTS)
        first = crop_boxes(image, variants, self.context, angles)
        samples = Samples(first, first[:0], self._negatives(image, box, rng), self.positives)
        models = {}
        for name, network in self.networks.items():
            models[name] = OnlineClassifier(network, samples, self.learning)
            models[name].train(samples, self.first_steps)
        return Target(box, box[2:], rng, ParticleFilter(box, self.particles, rng), samples, models)

    @torch.inference_mode(False)
    def advance(self, states: list[Target], images: list[Image]) -> list[Estimate]:
        return [self._advance(*pair) for pair in zip(states, images, strict=True)]

    def search_of(self, state: Target) -> Search | None:
        return state.search

    def _advance(self, target: Target, image: Image) -> Estimate:
        particles, proposals = self._candidates(target, image)
        boxes = np.vstack([particles, proposals])
        patches = crop_boxes(image, boxes, self.context)
        decision = decide(
            target.models,
            patches,
            self._penalties(target, boxes),
            target.samples,
            self.threshold,
            self.fallback_steps,
        )
        if decision.stage == LOST:
            target.box = _bounded(target.box[None], target, image)[0]
            target.particles.restart(target.box)
            target.velocity = np.zeros(2)
            target.spread = min(target.spread * _WIDENING, _MAX_SPREAD)
        else:
            self._accept(target, boxes, decision)
            best = patches[decision.ranking[: self.new_positives]]
            negatives = self._negatives(image, target.box, target.rng)
            target.samples = target.samples.renewed(best, negatives)
        next(iter(target.models.values())).train(target.samples, self.steps)
        target.search = Search(decision.stage, particles, proposals)
        return Estimate(target.box.copy(), decision.confidence)

    def _candidates(self, target: Target, image: Image) -> tuple[Floats, Floats]:
        shift, cloud = self._shift(target), target.particles
        proposals = np.empty((0, 4))
        if self.candidates != "particles":
            proposals = proposals_near(image, target.box, _REACH * shift, _PLAUSIBLE_SIDES)
            proposals = _bounded(proposals, target, image)
        if self.candidates == "proposals":
            return target.box[None], proposals  # There may be none, so the last box stands too.
        cloud.predict(target.velocity, shift, self.scale_motion)
        particles = cloud.boxes = _bounded(cloud.boxes, target, image)
        cloud.join(proposals)
        return particles, proposals

    def _accept(self, target: Target, boxes: Floats, decision: Decision) -> None:
        scores = decision.scores
        best = np.argsort(-scores, kind="stable")[: self.averaged]
        best = best[overlaps(boxes[best], boxes[best[0]]) > _SAME_OBJECT]
        box = softmax(scores[best]) @ boxes[best]
        if self.candidates != "proposals":
            target.particles.weigh(scores)
            target.particles.resample_if_needed()
        if target.spread == 1:  # The way to a target that was lost took more than one frame.
            move = centres(box) - centres(target.box)
            target.velocity += _VELOCITY_RATE * (move - target.velocity)
        target.box, target.spread = box, 1.0

    def _shift(self, target: Target) -> float:
        return self.motion * target.spread * math.sqrt(target.box[2:].prod())

    def _penalties(self, target: Target, boxes: Floats) -> Floats:
        distances = np.linalg.norm(centres(boxes) - centres(target.box), axis=1)
        return np.asarray(self.distance_penalty * distances / self._shift(target))

    def _negatives(self, image: Image, box: Floats, rng: np.random.Generator) -> Image:
        boxes = background_boxes(image, box, self.negatives, self.negative_overlap, rng)
        return crop_boxes(image, boxes, self.context)


def _bounded(boxes: Floats, target: Target, image: Image) -> Floats:
    sizes = np.clip(boxes[:, 2:], *np.outer(ZOOM_LIMITS, target.first_size))
    return box_around(np.clip(centres(boxes), 0, image.shape[1::-1]), sizes)

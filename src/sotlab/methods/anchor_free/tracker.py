"""Tracking with a box network, at one scale."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np
import torch
from pydantic import PositiveFloat
from torch import Tensor

from sotlab.core.boxes import Floats, box_around, centres
from sotlab.core.frames import Image
from sotlab.core.settings import Share, configured
from sotlab.core.tracker import BatchTracker, Estimate, Response
from sotlab.methods.anchor_free.candidates import Candidates, Proposer
from sotlab.methods.anchor_free.motion import Motion
from sotlab.methods.anchor_free.shipped import SHIPPED_WEIGHTS
from sotlab.methods.scales import ZOOM_LIMITS
from sotlab.runtime.box_network import BoxNetwork


@dataclass
class TrackState:
    template: Tensor
    motion: Motion
    size: Floats
    size_limits: Floats
    response: Response | None = None


class BoxTracker(BatchTracker[TrackState]):
    """Its network must be in evaluation mode, on the device. The template stays the first one."""

    can_fork = True

    @configured("tracker/anchor_free")
    def __init__(
        self,
        network: BoxNetwork,
        device: torch.device,
        momentum: Share,
        motion_sigma: PositiveFloat,
        size_rate: Share,
    ) -> None:
        self.network, self.proposer = network, Proposer(network, device)
        self.momentum, self.motion_sigma, self.size_rate = momentum, motion_sigma, size_rate

    def start(self, image: Image, box: Floats) -> TrackState:
        template, motion = self.proposer.template(image, box), Motion(centres(box), self.momentum)
        return TrackState(template, motion, box[2:], np.outer(ZOOM_LIMITS, box[2:]))

    def advance(self, states: list[TrackState], images: list[Image]) -> list[Estimate]:
        boxes = [box_around(state.motion.expected, state.size) for state in states]
        found = self.proposer.search([state.template for state in states], images, boxes)
        return list(map(self._follow, states, images, found))

    def response_of(self, state: TrackState) -> Response | None:
        return state.response

    def _follow(self, state: TrackState, image: Image, candidates: Candidates) -> Estimate:
        box, confidence = candidates.best(self.motion_sigma)
        state.motion.move_to(centres(box), confidence, image)
        size = state.size + self.size_rate * confidence * (box[2:] - state.size)
        state.size, state.response = size.clip(*state.size_limits), candidates.response
        return Estimate(box_around(state.motion.centre, state.size), confidence)


class AnchorFreeTracker(BoxTracker):
    """The same tracker, with the weights in the package unless a checkpoint is named."""

    default_checkpoint: ClassVar[Path] = SHIPPED_WEIGHTS

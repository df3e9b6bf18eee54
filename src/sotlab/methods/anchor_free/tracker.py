"""Tracking with a box network, at one scale."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np
import torch
from pydantic import PositiveFloat, PositiveInt

from sotlab.core.boxes import Floats, box_around, centres
from sotlab.core.frames import Image
from sotlab.core.settings import Share, configured
from sotlab.core.tracker import BatchTracker, Estimate, Response
from sotlab.methods.anchor_free.candidates import Proposer
from sotlab.methods.anchor_free.shipped import SHIPPED_WEIGHTS
from sotlab.methods.anchor_free.templates import Template
from sotlab.methods.scales import ZOOM_LIMITS
from sotlab.runtime.box_network import BoxNetwork


@dataclass
class TrackState:
    box: Floats
    size_limits: Floats
    template: Template
    age: int = 0
    """The number of frames since the last template."""
    response: Response | None = None


@configured("tracker/anchor_free")
@dataclass(eq=False, repr=False)
class BoxTracker(BatchTracker[TrackState]):
    network: BoxNetwork
    device: torch.device
    motion_sigma: PositiveFloat
    size_rate: Share
    recent_weight: Share
    template_rate: Share
    update_every: PositiveInt
    update_above: Share

    def __post_init__(self) -> None:
        self.proposer = Proposer(self.network, self.device)

    def start(self, image: Image, box: Floats) -> TrackState:
        template = Template(
            self.proposer.template(image, box), self.recent_weight, self.template_rate
        )
        return TrackState(box, np.outer(ZOOM_LIMITS, box[2:]), template)

    def advance(self, states: list[TrackState], images: list[Image]) -> list[Estimate]:
        templates, boxes = [one.template.mixed for one in states], [one.box for one in states]
        estimates = []
        for state, image, candidates in zip(
            states, images, self.proposer.search(templates, images, boxes), strict=True
        ):
            found, confidence = candidates.best(self.motion_sigma)
            size = state.box[2:] + self.size_rate * confidence * (found[2:] - state.box[2:])
            centre = centres(found).clip(0, image.shape[1::-1])
            state.box = box_around(centre, size.clip(*state.size_limits))
            state.response, state.age = candidates.response, state.age + 1
            is_due = self.recent_weight and state.age >= self.update_every
            if is_due and confidence >= self.update_above:
                state.template.add(self.proposer.template(image, state.box))
                state.age = 0
            estimates.append(Estimate(state.box.copy(), confidence))
        return estimates

    def response_of(self, state: TrackState) -> Response | None:
        return state.response


class AnchorFreeTracker(BoxTracker):
    """The same tracker, with the weights in the package unless a checkpoint is named."""

    default_checkpoint: ClassVar[Path] = SHIPPED_WEIGHTS

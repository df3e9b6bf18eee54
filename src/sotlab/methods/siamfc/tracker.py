"""Tracking with a template, fixed or rolling, and a search over a few scales."""

from contextlib import nullcontext
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from sotlab.core.boxes import Floats, box_around, centres
from sotlab.core.crops import context_side
from sotlab.core.frames import Image
from sotlab.core.settings import Share, configured
from sotlab.core.tracker import BatchTracker, Estimate, Response
from sotlab.methods.scales import ScaleCount, ScaleStep, scale_factors
from sotlab.methods.siamfc.network import SiamFC
from sotlab.methods.siamfc.peaks import PeakFinder
from sotlab.methods.siamfc.scale_search import FastSearch, FullSearch
from sotlab.runtime.device_crops import crop_batch
from sotlab.runtime.threads import torch_threads


@dataclass
class TrackState:
    template: Tensor
    """The (1, C, k, k) template, from the first exemplar and, if it rolls, from later ones."""
    centre: Floats
    first_size: Floats
    first_prominence: float = 1.0
    zoom: float = 1.0
    """The current size, relative to the first."""
    growing: bool = True
    """Whether a fast search next tries the larger scales. It keeps a direction that wins."""
    last_map: tuple[Tensor, tuple[int, int], Floats] | None = None
    """The batch's scores on the device, the winning map's place in them, and the box it covers."""

    @property
    def box(self) -> Floats:
        return box_around(self.centre, self.first_size * self.zoom)


class SiamFCTracker(BatchTracker[TrackState]):
    """The SiamFC tracker. Its network must be in evaluation mode, on the tracking device."""

    can_fork = True

    @configured("tracker/siamfc")
    def __init__(
        self,
        network: SiamFC,
        scales: ScaleCount,
        scale_step: ScaleStep,
        scale_penalty: Share,
        scale_damping: Share,
        upsampling: Annotated[int, Field(ge=1, le=64)],
        window_weight: Share,
        min_zoom: Annotated[float, Field(gt=0, le=1)],
        max_zoom: Annotated[float, Field(ge=1)],
        template_rate: Share,
        scale_search: Literal["full", "fast"],
    ) -> None:
        self.network = network
        self.device = network.bias.device
        self.zooms = scale_factors(scales, scale_step)
        self.scale_damping = scale_damping
        self.template_rate = template_rate
        self.zoom_limits = (min_zoom, max_zoom)
        cells = network.map_cells(network.search_size)
        self.find_peaks = PeakFinder(cells, upsampling, window_weight, scale_penalty, self.device)
        self.search = FullSearch(network, self.zooms)
        if scale_search == "fast" and scales > 1:
            self.search = FastSearch(network, self.zooms, window_weight)

    @torch.inference_mode()
    def start(self, image: Image, box: Floats) -> TrackState:
        state = TrackState(self._templates([box], [image]), centres(box), box[2:])
        state.first_prominence = self.find_peaks(self._responses([state], [image]))[0].prominence
        return state

    @torch.inference_mode()
    def advance(self, states: list[TrackState], images: list[Image]) -> list[Estimate]:
        is_foreign = getattr(self.network.backbone, "has_own_threads", False)
        with torch_threads(1) if is_foreign else nullcontext():
            return self._advance(states, images)

    def _advance(self, states: list[TrackState], images: list[Image]) -> list[Estimate]:
        estimates = []
        responses = self._responses(states, images)
        peaks = self.find_peaks(responses)
        for at, (state, image, peak) in enumerate(zip(states, images, peaks, strict=True)):
            cell = self._cell_size(state) * self.search.cell_zooms[peak.scale]
            region = box_around(state.centre, np.full(2, responses.shape[-1] * cell))
            state.last_map = (responses, (at, peak.scale), region)
            state.centre = np.clip(state.centre + peak.offset * cell, 0, image.shape[1::-1])
            state.zoom *= 1 + self.scale_damping * (self.zooms[peak.scale] - 1)
            state.growing ^= peak.scale == 0
            state.zoom = float(np.clip(state.zoom, *self.zoom_limits))
            # Confidence is relative to the first frame, as triplet scores have no absolute level.
            confidence = min(peak.prominence / max(state.first_prominence, 1e-6), 1.0)
            estimates.append(Estimate(state.box, confidence))
        if self.template_rate:
            fresh = self._templates([estimate.box for estimate in estimates], images)
            rolled = torch.cat([state.template for state in states]).lerp(fresh, self.template_rate)
            for state, template in zip(states, rolled.split(1), strict=True):
                state.template = template
        return estimates

    def response_of(self, state: TrackState) -> Response | None:
        if state.last_map is None:
            return None
        scores, place, region = state.last_map
        return Response(scores[place].numpy(force=True).astype(np.float64), region)

    def _responses(self, states: list[TrackState], images: list[Image]) -> Tensor:
        templates = torch.cat([state.template for state in states])
        boxes, sides = [one.box for one in states], [one.growing for one in states]
        return self.search(templates, boxes, images, sides)

    def _cell_size(self, state: TrackState) -> float:
        """Return a cell's side in frame pixels, at the target's current size."""
        side = context_side(state.first_size * state.zoom, self.network.context)
        return self.network.stride * side / self.network.exemplar_size

    def _templates(self, boxes: list[Floats], images: list[Image]) -> Tensor:
        geometry = self.network.geometry
        windows = ([geometry.window(box, geometry.exemplar_crop)] for box in boxes)
        cuts = list(zip(images, windows, strict=True))
        return self.network.template(crop_batch(cuts, geometry.exemplar_crop, self.device))

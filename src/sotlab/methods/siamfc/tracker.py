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
from sotlab.core.device_crops import crop_batch
from sotlab.core.frames import Image
from sotlab.core.scales import ZOOM_LIMITS, ScaleCount, ScaleStep, scale_factors
from sotlab.core.settings import Share, checked
from sotlab.core.threads import one_torch_thread
from sotlab.core.tracker import BatchTracker, Estimate, Response
from sotlab.methods.siamfc.network import SiamFC
from sotlab.methods.siamfc.peaks import PeakFinder
from sotlab.methods.siamfc.scale_search import FastSearch, FullSearch


@dataclass
class Target:
    template: Tensor
    """(1, C, k, k): from the first frame's exemplar, and from later ones if it rolls."""
    centre: Floats
    first_size: Floats
    first_prominence: float = 1.0
    zoom: float = 1.0
    """The size now, relative to the first."""
    growing: bool = True
    """The side of the scales that a fast search tries next. It stays on a side that wins."""
    last_map: tuple[Tensor, Floats] | None = None
    """The winning scale's scores, left on the device, and the box that they cover."""

    @property
    def box(self) -> Floats:
        return box_around(self.centre, self.first_size * self.zoom)


class SiamFCTracker(BatchTracker[Target]):
    """The network must be in evaluation mode, and on the device to track with."""

    @checked
    def __init__(
        self,
        network: SiamFC,
        scales: ScaleCount = 3,
        scale_step: ScaleStep = 1.0375,
        scale_penalty: Share = 0.9745,
        scale_damping: Share = 0.59,
        upsampling: Annotated[int, Field(ge=1, le=64)] = 16,
        window_weight: Share = 0.176,
        min_zoom: Annotated[float, Field(gt=0, le=1)] = ZOOM_LIMITS[0],
        max_zoom: Annotated[float, Field(ge=1)] = ZOOM_LIMITS[1],
        template_rate: Share = 0.0,
        scale_search: Literal["full", "fast"] = "full",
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
    def start(self, image: Image, box: Floats) -> Target:
        target = Target(self._templates([box], [image]), centres(box), box[2:])
        target.first_prominence = self.find_peaks(self._responses([target], [image]))[0].prominence
        return target

    @torch.inference_mode()
    def advance(self, states: list[Target], images: list[Image]) -> list[Estimate]:
        is_foreign = getattr(self.network.backbone, "has_own_threads", False)
        with one_torch_thread() if is_foreign else nullcontext():
            return self._advance(states, images)

    def _advance(self, states: list[Target], images: list[Image]) -> list[Estimate]:
        estimates = []
        responses = self._responses(states, images)
        peaks = self.find_peaks(responses)
        for target, image, maps, peak in zip(states, images, responses, peaks, strict=True):
            cell = self._cell_size(target) * self.search.cell_zooms[peak.scale]
            region = box_around(target.centre, np.full(2, maps.shape[-1] * cell))
            target.last_map = (maps[peak.scale], region)
            target.centre = np.clip(target.centre + peak.offset * cell, 0, image.shape[1::-1])
            target.zoom *= 1 + self.scale_damping * (self.zooms[peak.scale] - 1)
            target.growing ^= peak.scale == 0
            target.zoom = float(np.clip(target.zoom, *self.zoom_limits))
            # Relative to the first frame, since the triplet loss gives scores no absolute meaning.
            confidence = min(peak.prominence / max(target.first_prominence, 1e-6), 1.0)
            estimates.append(Estimate(target.box, confidence))
        if self.template_rate:
            fresh = self._templates([estimate.box for estimate in estimates], images)
            for target, template in zip(states, fresh, strict=True):
                target.template = target.template.lerp(template, self.template_rate)
        return estimates

    def response_of(self, state: Target) -> Response | None:
        if state.last_map is None:
            return None
        scores, region = state.last_map
        return Response(scores.numpy(force=True).astype(np.float64), region)

    def _responses(self, targets: list[Target], images: list[Image]) -> Tensor:
        templates = torch.cat([target.template for target in targets])
        boxes, sides = [one.box for one in targets], [one.growing for one in targets]
        return self.search(templates, boxes, images, sides)

    def _cell_size(self, target: Target) -> float:
        """In frame pixels, at the target's present size."""
        side = context_side(target.first_size * target.zoom, self.network.context)
        return self.network.stride * side / self.network.exemplar_size

    def _templates(self, boxes: list[Floats], images: list[Image]) -> Tensor:
        geometry = self.network.geometry
        windows = ([geometry.window(box, geometry.exemplar_crop)] for box in boxes)
        cuts = list(zip(images, windows, strict=True))
        return self.network.template(crop_batch(cuts, geometry.exemplar_crop, self.device))

"""Tracking with a fixed template and a search over a few scales."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from sotlab.core.boxes import Floats, box_around, centres
from sotlab.core.crops import Window, context_side, crop
from sotlab.core.errors import require
from sotlab.core.frames import Image
from sotlab.core.settings import Share, checked
from sotlab.core.tracker import BatchTracker, Estimate, Response
from sotlab.methods.siamfc.network import SiamFC
from sotlab.methods.siamfc.peaks import PeakFinder


@dataclass
class Target:
    template: Tensor
    """(1, C, k, k): the first frame's exemplar, embedded."""
    centre: Floats
    first_size: Floats
    first_prominence: float = 1.0
    zoom: float = 1.0
    """The size now, relative to the first."""
    last_map: tuple[Tensor, Floats] | None = None
    """The winning scale's scores, left on the device, and the box that they cover."""


class SiamFCTracker(BatchTracker[Target]):
    """The network must be in evaluation mode, and on the device to track with."""

    @checked
    def __init__(
        self,
        network: SiamFC,
        scales: Annotated[int, Field(ge=1, le=33)] = 3,
        scale_step: Annotated[float, Field(ge=1, le=2)] = 1.0375,
        scale_penalty: Share = 0.9745,
        scale_damping: Share = 0.59,
        upsampling: Annotated[int, Field(ge=1, le=64)] = 16,
        window_weight: Share = 0.176,
        min_zoom: Annotated[float, Field(gt=0, le=1)] = 0.2,
        max_zoom: Annotated[float, Field(ge=1)] = 5.0,
    ) -> None:
        require(
            scales % 2 == 1, f"tracker.scales={scales} must be odd, to include the present one."
        )
        self.network = network
        self.device = network.bias.device
        # The present scale comes first, where the peak finder expects it.
        self.zooms = scale_step ** np.array(sorted(np.arange(scales) - scales // 2, key=abs))
        self.scale_damping = scale_damping
        self.zoom_limits = (min_zoom, max_zoom)
        cells = network.map_cells(network.search_size)
        self.find_peaks = PeakFinder(cells, upsampling, window_weight, scale_penalty, self.device)

    @torch.inference_mode()
    def start(self, image: Image, box: Floats) -> Target:
        side = context_side(box[2:], self.network.context)
        exemplar = crop(image, Window(centres(box), np.full(2, side)), self.network.exemplar_size)
        target = Target(self._embed([exemplar]), centres(box), box[2:])
        target.first_prominence = self.find_peaks(self.responses([target], [image]))[0].prominence
        return target

    @torch.inference_mode()
    def advance(self, states: list[Target], images: list[Image]) -> list[Estimate]:
        estimates = []
        responses = self.responses(states, images)
        peaks = self.find_peaks(responses)
        for target, image, maps, peak in zip(states, images, responses, peaks, strict=True):
            zoom, pixel_size = self.zooms[peak.scale], self._pixel_size(target)
            reach = np.full(2, maps.shape[-1] * self.network.stride * pixel_size * zoom)
            target.last_map = (maps[peak.scale], box_around(target.centre, reach))
            move = peak.offset * self.network.stride * pixel_size * zoom
            target.centre = np.clip(target.centre + move, 0, image.shape[1::-1])
            target.zoom *= 1 + self.scale_damping * (zoom - 1)
            target.zoom = float(np.clip(target.zoom, *self.zoom_limits))
            # Relative to the first frame, since the triplet loss gives scores no absolute meaning.
            confidence = min(peak.prominence / max(target.first_prominence, 1e-6), 1.0)
            box = box_around(target.centre, target.first_size * target.zoom)
            estimates.append(Estimate(box, confidence))
        return estimates

    def response_of(self, state: Target) -> Response | None:
        if state.last_map is None:
            return None
        scores, region = state.last_map
        return Response(scores.numpy(force=True).astype(np.float64), region)

    @torch.inference_mode()
    def responses(self, targets: list[Target], images: list[Image]) -> Tensor:
        """(targets, scales, cells, cells) scores around each target's last position."""
        size = self.network.search_size
        searches = [
            crop(image, Window(target.centre, np.full(2, side)), size)
            for target, image in zip(targets, images, strict=True)
            for side in size * self._pixel_size(target) * self.zooms
        ]
        templates = torch.cat([target.template for target in targets for _ in self.zooms])
        scores = self.network.score(templates, self._embed(searches))
        return scores.view(len(targets), len(self.zooms), *scores.shape[1:])

    def _pixel_size(self, target: Target) -> float:
        """Frame pixels per crop pixel, at the target's present size."""
        side = context_side(target.first_size * target.zoom, self.network.context)
        return side / self.network.exemplar_size

    def _embed(self, crops: list[Image]) -> Tensor:
        return self.network.embed(torch.from_numpy(np.stack(crops)).to(self.device))

"""SRDCF (Danelljan et al., 2015): a wide search, with a filter that is kept to the target."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field, PositiveFloat

from sotlab.core.boxes import Floats, centres
from sotlab.core.frames import Image
from sotlab.core.scales import ZOOM_LIMITS, ScaleCount, ScaleStep, scale_factors
from sotlab.core.settings import Share, checked
from sotlab.methods.correlation.fourier import gaussian_labels, restore
from sotlab.methods.correlation.grid import Grid
from sotlab.methods.correlation.hog import CHANNELS
from sotlab.methods.correlation.peaks import find_peak
from sotlab.methods.correlation.regularised import RegularisedFilter, quadratic_penalty
from sotlab.methods.correlation.tracker import FilterTracker, Target

Iterations = Annotated[int, Field(ge=1, le=10_000)]


@dataclass
class SRDCFTarget(Target):
    filter: RegularisedFilter


class SRDCFTracker(FilterTracker[SRDCFTarget]):
    """conf/tracker/srdcf.yaml explains the settings."""

    @checked
    def __init__(
        self,
        search_area: Annotated[float, Field(ge=1, le=100)] = 16.0,
        cells: Annotated[int, Field(ge=8, le=256)] = 50,
        label_sigma: PositiveFloat = 0.0625,
        least_penalty: PositiveFloat = 0.1,
        edge_penalty: PositiveFloat = 3.0,
        rate: Share = 0.025,
        scales: ScaleCount = 7,
        scale_step: ScaleStep = 1.01,
        first_iterations: Iterations = 100,
        iterations: Iterations = 4,
    ) -> None:
        self.search_area, self.cells = search_area, cells
        self.label_sigma, self.penalties = label_sigma, (least_penalty, edge_penalty)
        self.rate, self.zooms = rate, scale_factors(scales, scale_step)
        self.first_iterations, self.iterations = first_iterations, iterations
        # Compiled now, and not in a timed frame.
        self.start(np.arange(12, dtype=np.uint8).reshape(2, 2, 3), np.ones(4))

    def start(self, image: Image, box: Floats) -> SRDCFTarget:
        side = math.sqrt(box[2:].prod())
        grid = Grid((self.cells, self.cells), side * math.sqrt(self.search_area) / self.cells)
        model = RegularisedFilter(
            CHANNELS,
            gaussian_labels(grid.shape, self.label_sigma * side / grid.cell),
            quadratic_penalty(grid.shape, box[2:] / grid.cell, *self.penalties),
        )
        target = SRDCFTarget(grid, centres(box), box[2:], model)
        self._learn(target, image)
        return target

    def follow(self, target: SRDCFTarget, image: Image) -> float:
        grid, model = target.grid, target.filter
        zooms = np.clip(target.zoom * self.zooms, *ZOOM_LIMITS)
        samples = (grid.sample(image, target.centre, zoom) for zoom in zooms)
        responses = [restore(model.respond(sample), grid.shape) for sample in samples]
        peaks = list(map(find_peak, responses))
        best = int(np.argmax([peak.height for peak in peaks]))
        target.zoom = float(zooms[best])
        target.move(peaks[best].move, responses[best], image)
        self._learn(target, image)
        return peaks[best].height

    def _learn(self, target: SRDCFTarget, image: Image) -> None:
        model, sample = target.filter, target.grid.sample(image, target.centre, target.zoom)
        if sample.any():  # A blank one would only make the filter forget.
            is_first = not model.filter.any()
            model.learn(sample, 1 if is_first else self.rate)
            model.solve(self.first_iterations if is_first else self.iterations)

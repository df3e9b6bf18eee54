"""SRDCF (Danelljan et al., 2015): a wide search with a spatially regularised filter."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field, PositiveFloat

from sotlab.core.boxes import Floats, centres
from sotlab.core.frames import Image
from sotlab.core.settings import Share, configured
from sotlab.methods.correlation.fourier import gaussian_labels, restore
from sotlab.methods.correlation.grid import Grid
from sotlab.methods.correlation.hog import CHANNELS
from sotlab.methods.correlation.peaks import find_peak
from sotlab.methods.correlation.regularised import RegularisedFilter, quadratic_penalty
from sotlab.methods.correlation.tracker import FilterTracker, TrackState
from sotlab.methods.scales import ZOOM_LIMITS, ScaleCount, ScaleStep, scale_factors

Iterations = Annotated[int, Field(ge=1, le=10_000)]


@dataclass
class SRDCFState(TrackState):
    filter: RegularisedFilter


@configured("tracker/srdcf")
@dataclass(eq=False, repr=False)
class SRDCFTracker(FilterTracker[SRDCFState]):
    can_fork = True

    search_area: Annotated[float, Field(ge=1, le=100)]
    cells: Annotated[int, Field(ge=8, le=256)]
    label_sigma: PositiveFloat
    least_penalty: PositiveFloat
    edge_penalty: PositiveFloat
    rate: Share
    scales: ScaleCount
    scale_step: ScaleStep
    first_iterations: Iterations
    iterations: Iterations

    def __post_init__(self) -> None:
        self.zooms = scale_factors(self.scales, self.scale_step)
        # This keeps compiling out of timed frames.
        self.start(np.arange(12, dtype=np.uint8).reshape(2, 2, 3), np.ones(4))

    def start(self, image: Image, box: Floats) -> SRDCFState:
        side = math.sqrt(box[2:].prod())
        grid = Grid((self.cells, self.cells), side * math.sqrt(self.search_area) / self.cells)
        labels = gaussian_labels(grid.shape, self.label_sigma * side / grid.cell)
        target = box[2:] / grid.cell
        penalty = quadratic_penalty(grid.shape, target, self.least_penalty, self.edge_penalty)
        model = RegularisedFilter(CHANNELS, labels, penalty)
        state = SRDCFState(grid, centres(box), box[2:], model)
        self._learn(state, image)
        return state

    def follow(self, state: SRDCFState, image: Image) -> float:
        grid, model = state.grid, state.filter
        zooms = np.clip(state.zoom * self.zooms, *ZOOM_LIMITS)
        samples = (grid.sample(image, state.centre, zoom) for zoom in zooms)
        responses = [restore(model.respond(sample), grid.shape) for sample in samples]
        peaks = list(map(find_peak, responses))
        best = int(np.argmax([peak.height for peak in peaks]))
        state.zoom = float(zooms[best])
        state.move(peaks[best].move, responses[best], image)
        self._learn(state, image)
        return peaks[best].height

    def _learn(self, state: SRDCFState, image: Image) -> None:
        model, sample = state.filter, state.grid.sample(image, state.centre, state.zoom)
        if sample.any():  # A blank one would only make the filter forget.
            is_first = not model.filter.any()
            model.learn(sample, 1 if is_first else self.rate)
            model.solve(self.first_iterations if is_first else self.iterations)

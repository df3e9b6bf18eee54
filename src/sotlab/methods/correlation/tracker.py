"""The state and the base class of correlation filter trackers."""

from abc import abstractmethod
from dataclasses import dataclass, field

import numpy as np

from sotlab.core.boxes import Floats, box_around
from sotlab.core.frames import Image
from sotlab.core.tracker import BatchTracker, Estimate, Response
from sotlab.methods.correlation.fourier import Maps
from sotlab.methods.correlation.grid import Grid, placed
from sotlab.runtime.threads import one_numpy_thread


@dataclass
class TrackState:
    grid: Grid
    centre: Floats
    first_size: Floats
    zoom: float = field(default=1.0, init=False)
    """The current size, relative to the first."""
    last_search: tuple[Maps, Floats, Floats] | None = field(default=None, init=False)
    """The last response, with the centre and extent of its sample."""

    @property
    def box(self) -> Floats:
        return box_around(self.centre, self.first_size * self.zoom)

    def move(self, cells: Floats, response: Maps, image: Image) -> None:
        """Move the centre to a response's peak, but not out of the frame."""
        self.last_search = (response, self.centre, self.grid.extent(self.zoom))
        centre = self.centre + cells * self.grid.cell * self.zoom
        self.centre = np.clip(centre, 0, image.shape[1::-1])


class FilterTracker[Followed: TrackState](BatchTracker[Followed]):
    @abstractmethod
    def follow(self, state: Followed, image: Image) -> float:
        """Find the target, update the filter, and return the confidence."""

    @one_numpy_thread()
    def advance(self, states: list[Followed], images: list[Image]) -> list[Estimate]:
        estimates = []
        for state, image in zip(states, images, strict=True):
            confidence = self.follow(state, image)
            estimates.append(Estimate(state.box, min(max(confidence, 0.0), 1.0)))
        return estimates

    def response_of(self, state: Followed) -> Response | None:
        return state.last_search and placed(*state.last_search)

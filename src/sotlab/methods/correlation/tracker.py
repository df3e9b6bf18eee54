"""What the trackers with a correlation filter have in common."""

from abc import abstractmethod
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from sotlab.core.boxes import Floats, box_around
from sotlab.core.frames import Image
from sotlab.core.threads import one_numpy_thread
from sotlab.core.tracker import BatchTracker, Estimate, Response
from sotlab.methods.correlation.fourier import Maps
from sotlab.methods.correlation.grid import Grid, placed


@dataclass
class Target:
    grid: Grid
    centre: Floats
    first_size: Floats
    zoom: float = field(default=1.0, init=False)
    """The size now, relative to the first."""
    last_search: tuple[Maps, Floats, Floats] | None = field(default=None, init=False)
    """The response, and the centre and extent of its sample."""

    @property
    def box(self) -> Floats:
        return box_around(self.centre, self.first_size * self.zoom)

    def move(self, cells: Floats, response: Maps, image: Image) -> None:
        """To a response's peak, but not out of the frame."""
        self.last_search = (response, self.centre, self.grid.extent(self.zoom))
        centre = self.centre + cells * self.grid.cell * self.zoom
        self.centre = np.clip(centre, 0, image.shape[1::-1])


Followed = TypeVar("Followed", bound=Target)


class FilterTracker(BatchTracker[Followed]):
    @abstractmethod
    def follow(self, target: Followed, image: Image) -> float:
        """Find the target and learn its present look. Returns the confidence."""

    @one_numpy_thread()
    def advance(self, states: list[Followed], images: list[Image]) -> list[Estimate]:
        estimates = []
        for target, image in zip(states, images, strict=True):
            confidence = self.follow(target, image)
            estimates.append(Estimate(target.box, min(max(confidence, 0.0), 1.0)))
        return estimates

    def response_of(self, state: Followed) -> Response | None:
        return state.last_search and placed(*state.last_search)

"""The tracker interface: `init` on the first frame, and `update` on each later one."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sotlab.core.boxes import Floats, has_area, touches_frame
from sotlab.core.errors import SotlabError, require
from sotlab.core.frames import Image

ABSENT = 0.0
"""The confidence by which a tracker says that it does not see its target."""


class Estimate(NamedTuple):
    box: Floats
    """The 0-based box, as x, y, w, h."""
    confidence: float
    """The confidence, from 0 to 1."""

    @property
    def absent(self) -> bool:
        """Whether the tracker does not see its target. The box is then only a guess."""
        return bool(self.confidence == ABSENT)


class Response(NamedTuple):
    """A tracker's scores for the positions that it chose from."""

    scores: Floats
    """The (rows, columns) scores. Higher is more like the target."""
    region: Floats
    """The box of the frame that the map covers."""


class Search(NamedTuple):
    """How a tracker that scores candidate boxes came to its last estimate."""

    stage: str
    """The name of the stage that decided."""
    particles: Floats
    """The (n, 4) boxes from its motion model."""
    proposals: Floats
    """The (m, 4) boxes from the frame's content."""


class Tracker(ABC):
    can_fork: ClassVar[bool] = False
    """Whether forked copies may share a benchmark's runs on a CPU. A subclass must say so again.

    Such a tracker holds no GPU, thread or open file, and no run leaves anything behind in it.
    """

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.can_fork = vars(cls).get("can_fork", False)

    @abstractmethod
    def init(self, image: Image, box: ArrayLike) -> None:
        """Start, or start again, on the target in a 0-based (x, y, w, h) box."""

    @abstractmethod
    def update(self, image: Image) -> Estimate:
        """Find the target in the next frame."""

    def inspect_response(self) -> Response | None:
        """Return the response map behind the last estimate, for reports. This is optional."""
        return None

    def inspect_search(self) -> Search | None:
        """Return the candidates behind the last estimate, for reports. This is optional."""
        return None


class BatchTracker[State](Tracker):
    """A tracker that keeps each run's state apart, so that runs can advance side by side."""

    _state: State | None = None

    @abstractmethod
    def start(self, image: Image, box: Floats) -> State:
        """Return the state of a new run."""

    @abstractmethod
    def advance(self, states: list[State], images: list[Image]) -> list[Estimate]:
        """Move each run on by one frame, changing its state in place."""

    def response_of(self, state: State) -> Response | None:
        """Return the response map behind a run's last estimate. This is optional."""
        return None

    def inspect_response(self) -> Response | None:
        return None if self._state is None else self.response_of(self._state)

    def search_of(self, state: State) -> Search | None:
        """Return the candidates behind a run's last estimate. This is optional."""
        return None

    def inspect_search(self) -> Search | None:
        return None if self._state is None else self.search_of(self._state)

    def init(self, image: Image, box: ArrayLike) -> None:
        self._state = self.start(checked_image(image), checked_first_box(box, image))

    def update(self, image: Image) -> Estimate:
        if self._state is None:
            raise SotlabError("The tracker has no target. Call init(image, box) before update.")
        return self.advance([self._state], [checked_image(image)])[0]


def checked_image(image: object) -> Image:
    wanted = "Pass an RGB uint8 array shaped (height, width, 3)."
    if not isinstance(image, np.ndarray):
        raise SotlabError(f"The image is a {type(image).__name__}. {wanted}")
    require(
        image.dtype == np.uint8 and image.shape[2:] == (3,) and image.size > 0,
        f"The image is {image.dtype}, shaped {image.shape}. {wanted}",
    )
    return image


def checked_first_box(box: ArrayLike, image: Image) -> Floats:
    try:
        values = np.array(box, dtype=np.float64).reshape(4)
    except (TypeError, ValueError) as error:
        raise SotlabError(f"The first box {box!r} is not four numbers: x, y, w, h.") from error
    require(
        bool(has_area(values)),
        f"The first box {values.tolist()} is empty or not finite. Give x, y, w, h with w, h > 0.",
    )
    height, width = image.shape[:2]
    require(
        bool(touches_frame(values, (width, height))),
        f"The first box {values.tolist()} lies outside the {width}x{height} frame. "
        "Give x, y, w, h in pixels.",
    )
    return values

"""Follows several targets through one stream of frames, each from its own first frame."""

from collections.abc import Callable
from typing import Any, NamedTuple

from numpy.typing import ArrayLike

from sotlab.core.frames import Image
from sotlab.core.tracker import BatchTracker, Estimate, Tracker, checked_first_box


class Start(NamedTuple):
    frame: int
    box: ArrayLike


class Follower:
    """A `BatchTracker` advances all targets at once. Of any other, each target gets its own."""

    def __init__(
        self, tracker: Tracker, another: Callable[[], Tracker], starts: list[Start]
    ) -> None:
        self.tracker, self.starts = tracker, starts
        is_shared = isinstance(tracker, BatchTracker)
        self._own = [] if is_shared else [tracker, *(another() for _ in starts[1:])]
        self._states: dict[int, Any] = {}

    def step(self, number: int, image: Image) -> dict[int, Estimate]:
        """Return the estimates of the targets that have started, by their places in `starts`."""
        estimates = dict(zip(self._states, self._advance(image), strict=True))
        for at, (frame, box) in enumerate(self.starts):
            if frame == number:
                first = checked_first_box(box, image)
                estimates[at] = Estimate(first.copy(), 1.0)
                if isinstance(self.tracker, BatchTracker):
                    self._states[at] = self.tracker.start(image, first)
                else:
                    self._own[at].init(self._private(image), first)
                    self._states[at] = self._own[at]
        return dict(sorted(estimates.items()))

    def _advance(self, image: Image) -> list[Estimate]:
        states = list(self._states.values())
        if states and isinstance(self.tracker, BatchTracker):
            return self.tracker.advance(states, [image] * len(states))
        return [tracker.update(self._private(image)) for tracker in states]

    def _private(self, image: Image) -> Image:
        """A plug-in may draw on its frame, where another target's tracker would see it."""
        return image.copy() if len(self.starts) > 1 else image

"""What a tracker gave in one run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from sotlab.core.boxes import Floats
from sotlab.core.datasets import Rules
from sotlab.core.tracker import Response, Search
from sotlab.evaluation.pixel_overlaps import pixel_overlaps
from sotlab.evaluation.protocols import Run
from sotlab.evaluation.scores import FrameMeasures, frame_measures

_KEY_FRAMES = 6


def key_frames(length: int) -> list[int]:
    """Return the positions in a run that a report shows."""
    return sorted({step * (length - 1) // (_KEY_FRAMES - 1) for step in range(_KEY_FRAMES)})


@dataclass(frozen=True, eq=False)
class Trajectory:
    run: Run
    boxes: Floats
    """The predicted boxes, shaped (frames, 4)."""
    seconds: Floats | None = None
    """The (frames,) times in the tracker, without decoding. Most imported results have none."""
    responses: Mapping[int, Response] = field(default_factory=dict)
    """The response maps at the key frames, if the tracker offers them."""
    confidences: Floats | None = None
    """The (frames,) confidences, with 1 for the first frame."""
    stages: Sequence[str] = ()
    """The stage that decided each frame, or "" where the tracker does not say."""
    searches: Mapping[int, Search] = field(default_factory=dict)
    """The candidates at the key frames, if the tracker offers them."""
    batch_sizes: Floats | None = None
    """The (frames,) numbers of runs that shared each of `seconds`. None if it ran alone."""
    regions: NDArray[np.object_] | None = None
    """The rows in VOT's notation, if they have codes, or shapes that `boxes` only bounds."""

    def measures(self, rules: Rules) -> FrameMeasures:
        return frame_measures(self.boxes, self.run.sequence.boxes, rules)

    @cached_property
    def pixel_overlaps(self) -> Floats:
        """VOT's overlaps. Its toolkit stores no box for the first frame, and counts it as 0."""
        return np.append(0, pixel_overlaps(self.boxes, self.run.sequence, self.regions)[1:])

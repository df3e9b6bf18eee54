"""Where a tracker lost its target."""

from typing import NamedTuple

import numpy as np

from sotlab.core.boxes import Floats

LOST_OVERLAP = 0.1
LOST_FRAMES = 10


class Failure(NamedTuple):
    lost_at: int
    """The position in the run at which the target was lost."""
    found_at: int | None
    """The position at which it was found again, or None if it stayed lost."""
    frames: int


def find_failures(overlap: Floats) -> list[Failure]:
    """Find stretches of low overlap that are long or last to the end, skipping NaN frames."""
    positions = np.flatnonzero(~np.isnan(overlap))
    lost = overlap[positions] < LOST_OVERLAP
    edges = np.flatnonzero(np.diff(lost, prepend=False, append=False)).reshape(-1, 2).tolist()
    failures = []
    for first, end in edges:
        found_at = int(positions[end]) if end < len(positions) else None
        if found_at is None or end - first >= LOST_FRAMES:
            failures.append(Failure(int(positions[first]), found_at, end - first))
    return failures

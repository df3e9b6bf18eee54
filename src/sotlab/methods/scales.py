"""The sizes at which a tracker looks for its target."""

from typing import Annotated

import numpy as np
from pydantic import AfterValidator, Field

from sotlab.core.boxes import Floats
from sotlab.core.errors import require


def _odd(count: int) -> int:
    require(count % 2 == 1, f"tracker.scales={count} must be odd, to include the present one.")
    return count


ScaleCount = Annotated[int, Field(ge=1, le=33), AfterValidator(_odd)]
ScaleStep = Annotated[float, Field(ge=1, le=2)]

ZOOM_LIMITS = (0.2, 5.0)
"""Bounds on a target's size, relative to its first box."""


def scale_factors(count: int, step: float) -> Floats:
    """Return the zooms: first 1, so that the current size wins a tie, then down and up in turn."""
    return np.asarray(step ** np.array(sorted(np.arange(count) - count // 2, key=abs)), np.float64)

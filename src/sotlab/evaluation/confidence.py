"""How well a tracker's confidence tells that it has lost its target."""

from typing import NamedTuple

import numpy as np

from sotlab.evaluation.failures import LOST_OVERLAP
from sotlab.evaluation.results import Evaluation


class Foresight(NamedTuple):
    auroc: float
    """The probability that a lost frame has less confidence than a held one. Chance is 0.5."""
    when_held: float
    """The mean confidence on frames where the target is held."""
    when_lost: float
    lost_frames: int


def foresight(evaluation: Evaluation) -> Foresight | None:
    """Score the confidences after each first frame. None unless lost and held frames have some."""
    pairs = [np.empty((2, 0))]
    for one in evaluation.trajectories:
        if one.confidences is not None:
            overlap = one.measures(evaluation.benchmark.rules).overlap
            pairs.append(np.array([one.confidences, overlap])[:, 1:])
    table = np.hstack(pairs)
    confidences, overlap = table[:, np.isfinite(table).all(axis=0)]
    lost, held = np.sort(confidences[overlap < LOST_OVERLAP]), confidences[overlap >= LOST_OVERLAP]
    if not (len(lost) and len(held)):
        return None
    # A tie counts half.
    below = np.mean([np.searchsorted(lost, held, side) for side in ("left", "right")])
    return Foresight(float(below / len(lost)), float(held.mean()), float(lost.mean()), len(lost))

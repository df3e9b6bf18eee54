"""How well a tracker's confidence tells that it has lost its target."""

from typing import NamedTuple

import numpy as np

from sotlab.evaluation.failures import LOST_OVERLAP
from sotlab.evaluation.results import Evaluation
from sotlab.evaluation.scores import frame_measures


class Foresight(NamedTuple):
    auroc: float
    """The chance that a lost frame has less confidence than a held one. Guessing gives 0.5."""
    when_held: float
    """The mean confidence."""
    when_lost: float
    lost_frames: int


def foresight(evaluation: Evaluation) -> Foresight | None:
    """Without each run's first frame. None unless frames of both kinds have confidences."""
    pairs = [np.empty((2, 0))]
    for one in evaluation.trajectories:
        if one.confidences is not None:
            measures = frame_measures(one.boxes, one.run.sequence.boxes, evaluation.benchmark.rules)
            pairs.append(np.array([one.confidences, measures.overlap])[:, 1:])
    table = np.hstack(pairs)
    confidences, overlap = table[:, np.isfinite(table).all(axis=0)]
    lost, held = np.sort(confidences[overlap < LOST_OVERLAP]), confidences[overlap >= LOST_OVERLAP]
    if not (len(lost) and len(held)):
        return None
    # A tie counts half.
    below = np.mean([np.searchsorted(lost, held, side) for side in ("left", "right")])
    return Foresight(float(below / len(lost)), float(held.mean()), float(lost.mean()), len(lost))

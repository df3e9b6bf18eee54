"""Measures that say why trackers differ: in the fit of the box, its size, or losing the target."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sotlab.core.boxes import Floats
from sotlab.core.sequence import Sequence
from sotlab.evaluation.failures import LOST_OVERLAP, find_failures
from sotlab.evaluation.results import Evaluation
from sotlab.evaluation.scores import as_scored
from sotlab.evaluation.trajectory import Trajectory


class Explanation(NamedTuple):
    """Each measure by target. All but `losses` are NaN where no frame is held by all."""

    held_overlap: Floats
    size_error: Floats
    """The mean of |ln(side / true side)|, where a side is the root of a box's area."""
    size_drift: Floats
    """The size error in the later half of a run's held frames, less that in the earlier half."""
    losses: Floats
    """The number of failures in 1,000 frames."""


def explain(evaluations: list[Evaluation], targets: list[Sequence]) -> list[Explanation]:
    """Measure boxes on the frames that all evaluations hold, so that a loss cannot flatter."""
    by_target, rules = [], evaluations[0].benchmark.rules
    for target in targets:
        runs = [evaluation.runs[target.name] for evaluation in evaluations]
        overlaps = [[one.measures(rules).overlap for one in own] for own in runs]
        held = [np.min(alike, axis=0) >= LOST_OVERLAP for alike in zip(*overlaps, strict=True)]
        for frames in held:
            frames[0] = False  # The first box is given.
        by_target.append([_measures(*own, held) for own in zip(runs, overlaps, strict=True)])
    return [Explanation(*one) for one in np.transpose(by_target, (1, 2, 0))]


def _measures(
    runs: list[Trajectory], overlaps: list[Floats], held: list[NDArray[np.bool_]]
) -> list[float]:
    fits, errors, drifts = [], [], []
    for run, overlap, frames in zip(runs, overlaps, held, strict=True):
        truth = run.run.sequence.boxes
        ratios = as_scored(run.boxes, truth)[frames, 2:] / truth[frames, 2:]
        errors.append(error := np.abs(np.log(ratios).mean(axis=1)))
        fits.append(overlap[frames])
        if half := len(error) // 2:
            drifts.append(error[-half:] - error[:half])
    means = [
        np.hstack(one).mean() if sum(map(len, one)) else np.nan for one in (fits, errors, drifts)
    ]
    losses = sum(len(find_failures(overlap)) for overlap in overlaps)
    return [*means, 1000 * losses / sum(map(len, overlaps))]

"""Accuracy, robustness and EAO of VOT's two short-term protocols, as vot-toolkit 0.9 has them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sotlab.core.boxes import Floats, has_area
from sotlab.core.region_files import FAILURE, START, UNKNOWN
from sotlab.evaluation.failures import LOST_FRAMES, LOST_OVERLAP

Lengths = NDArray[np.int64]
"""The run lengths that EAO averages over."""

_BURN_IN = 10


class VotRun(NamedTuple):
    overlaps: Floats
    progress: int
    """The number of frames before the failure, or of all frames."""


def vot_run(overlap: Floats, truth: Floats) -> VotRun:
    """Find the run's failure: the first of ten frames that show the target and miss it."""
    missed = np.append(0, np.cumsum((overlap <= LOST_OVERLAP) & has_area(truth)))
    failures = np.flatnonzero(missed[LOST_FRAMES:] - missed[:-LOST_FRAMES] == LOST_FRAMES)
    return VotRun(overlap, int(failures[0]) if len(failures) else len(overlap))


def accuracy(runs: list[VotRun]) -> tuple[float, float]:
    """Return a target's mean overlap before the failures, and its weight: those frames."""
    held = np.concatenate([run.overlaps[: run.progress] for run in runs])
    return float(held.sum()) / max(len(held), 1), len(held)


def robustness(runs: list[VotRun]) -> float:
    """Return the share of a target's frames that come before the failures."""
    return sum(run.progress for run in runs) / sum(len(run.overlaps) for run in runs)


def expected_overlaps(
    runs: list[VotRun], lengths: Lengths, is_multistart: bool = True
) -> tuple[Floats, Floats]:
    """Return a target's mean overlap up to each of the lengths, and the runs that count there.

    A failed run goes on for ever with overlap 0. One that never failed counts up to its end.
    """
    sums, counts = np.zeros((2, len(lengths)))
    for overlap, progress in runs:
        totals = np.append(0, np.cumsum(overlap[1:progress]))
        is_past = len(overlap) <= lengths
        counted = ~is_past | (progress < len(overlap))
        # Past a multi-start run's end, the toolkit divides by one frame less.
        frames = np.maximum(lengths - is_past * is_multistart, 1)
        sums += counted * totals[np.minimum(lengths, len(totals) - 1)] / frames
        counts += counted
    return sums / np.maximum(counts, 1), counts


def between_resets(overlap: Floats, rows: NDArray[np.object_]) -> list[VotRun]:
    """Split a run with resets at its starts. Each part ends with its failure, or with the video."""
    starts, failures = (np.flatnonzero(rows == code).tolist() for code in (START, FAILURE))
    ends = [*failures, len(rows)]
    return [
        VotRun(overlap[start : end + 1], end - start)
        for start, end in zip(starts, ends, strict=False)
    ]


def accuracy_with_resets(overlap: Floats, rows: NDArray[np.object_]) -> float:
    """Return the mean overlap, without codes and the ten frames from each start."""
    counted = (rows != UNKNOWN) & (rows != FAILURE)
    for start in np.flatnonzero(rows == START):
        counted[start : start + _BURN_IN] = False
    return float(overlap[counted].sum() / max(counted.sum(), 1))

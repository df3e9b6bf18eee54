"""Accuracy, robustness and EAO of multi-start runs, as vot-toolkit 0.9 computes them."""

from typing import NamedTuple

import numpy as np

from sotlab.core.boxes import Floats, has_area, overlaps
from sotlab.core.sequence import Sequence
from sotlab.evaluation.failures import LOST_FRAMES, LOST_OVERLAP

EAO_LENGTHS = np.arange(115, 755)
"""The run lengths that EAO averages over, from VOT2020 on."""


class VotRun(NamedTuple):
    overlaps: Floats
    progress: int
    """The number of frames before the failure, or of all frames."""


def vot_run(predicted: Floats, sequence: Sequence) -> VotRun:
    """Find the failure: the first of ten frames in a row that show the target and miss it.

    Overlaps count whole pixels within the frame.
    """
    limit = np.array(sequence.frame_size or (np.inf, np.inf))
    low = 0 if sequence.frame_size else -np.inf

    def in_pixels(boxes: Floats) -> Floats:
        whole = np.where(has_area(boxes)[:, None], boxes, 0).astype(np.float32).round()
        near, far = (
            np.clip(one, low, limit) for one in (whole[:, :2], whole[:, :2] + whole[:, 2:])
        )
        return np.hstack([near, far - near])

    overlap = overlaps(in_pixels(predicted), in_pixels(sequence.boxes))
    overlap[~has_area(predicted) & ~has_area(sequence.boxes)] = 1
    overlap[0] = 0  # The toolkit stores no box for the first frame, and counts it all the same.
    missed = np.append(0, np.cumsum((overlap <= LOST_OVERLAP) & has_area(sequence.boxes)))
    failures = np.flatnonzero(missed[LOST_FRAMES:] - missed[:-LOST_FRAMES] == LOST_FRAMES)
    return VotRun(overlap, int(failures[0]) if len(failures) else len(overlap))


def accuracy(runs: list[VotRun]) -> tuple[float, float]:
    """Return a target's mean overlap before the failures, and its weight: those frames."""
    held = np.concatenate([run.overlaps[: run.progress] for run in runs])
    return float(held.sum()) / max(len(held), 1), len(held)


def robustness(runs: list[VotRun]) -> float:
    """Return the share of a target's frames that come before the failures."""
    return sum(run.progress for run in runs) / sum(len(run.overlaps) for run in runs)


def expected_overlaps(runs: list[VotRun]) -> tuple[Floats, Floats]:
    """Return a target's mean overlap up to each of EAO_LENGTHS, and the runs that count there.

    A failed run goes on for ever with overlap 0. One that never failed counts up to its end.
    """
    sums, counts = np.zeros((2, len(EAO_LENGTHS)))
    for overlap, progress in runs:
        totals = np.append(0, np.cumsum(overlap[1:progress]))
        is_past = len(overlap) <= EAO_LENGTHS
        counted = ~is_past | (progress < len(overlap))
        # Past a run's end, the toolkit divides by one frame less.
        sums += counted * totals[np.minimum(EAO_LENGTHS, len(totals) - 1)] / (EAO_LENGTHS - is_past)
        counts += counted
    return sums / np.maximum(counts, 1), counts

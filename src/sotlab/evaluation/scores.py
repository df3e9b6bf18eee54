"""Success and precision, by the rules of the OTB toolkit."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from sotlab.core.boxes import Floats, centre_errors, overlaps, to_one_based

# MATLAB builds 0:0.05:1 from both ends, which decides ties at the last bit.
OVERLAP_THRESHOLDS = np.array([k * 0.05 if k <= 10 else 1 - (20 - k) * 0.05 for k in range(21)])
ERROR_THRESHOLDS = np.arange(51.0)


@dataclass(frozen=True)
class Curves:
    success: Floats
    """The share of frames whose overlap is above each of OVERLAP_THRESHOLDS."""
    precision: Floats
    """The share of frames whose centre error is at most each of ERROR_THRESHOLDS, in pixels."""

    @classmethod
    def mean(cls, targets: Iterable[Self]) -> Self:
        """Targets weigh the same, whatever their lengths."""
        successes, precisions = zip(*((one.success, one.precision) for one in targets), strict=True)
        return cls(np.mean(successes, axis=0), np.mean(precisions, axis=0))

    def scores(self) -> dict[str, float]:
        return {
            "success_auc": float(self.success.mean()),
            "precision_20px": float(self.precision[20]),
            "success_rate_50": float(self.success[10]),
        }


def frame_measures(predicted: Floats, truth: Floats) -> tuple[Floats, Floats]:
    """Overlap and centre error of each frame of a run, given (frames, 4) boxes.

    Where the ground truth is invalid both are -1: a miss for success and a hit for precision.
    """
    predicted, truth = to_one_based(predicted), to_one_based(truth)
    failed = np.isnan(predicted).all(axis=1) | (predicted[:, 2:] <= 0).any(axis=1)
    last_good = np.maximum.accumulate(np.where(failed, 0, np.arange(len(predicted))))
    predicted = predicted[last_good]
    predicted[0] = truth[0]
    valid = (truth > 0).all(axis=1)
    return (
        np.where(valid, overlaps(predicted, truth), -1.0),
        np.where(valid, centre_errors(predicted, truth), -1.0),
    )


def score_run(predicted: Floats, truth: Floats) -> Curves:
    overlap, error = frame_measures(predicted, truth)
    return Curves(
        success=(overlap[:, None] > OVERLAP_THRESHOLDS).mean(axis=0),
        precision=(error[:, None] <= ERROR_THRESHOLDS).mean(axis=0),
    )

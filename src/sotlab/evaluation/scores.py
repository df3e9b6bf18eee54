"""Success and precision, by the rules of the OTB toolkit and of those that descend from it."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from sotlab.core.boxes import Floats, centre_errors, centres, has_area, overlaps, shifted
from sotlab.core.datasets import Rules

# MATLAB builds 0:0.05:1 from both ends, which decides ties at the last bit.
OVERLAP_THRESHOLDS = np.array([k * 0.05 if k <= 10 else 1 - (20 - k) * 0.05 for k in range(21)])
ERROR_THRESHOLDS = np.arange(51.0)
NORMALISED_THRESHOLDS = ERROR_THRESHOLDS / 100


@dataclass(frozen=True)
class Curves:
    success: Floats
    """The share of frames whose overlap is above each of OVERLAP_THRESHOLDS."""
    precision: Floats
    """The share of frames whose centre error is at most each of ERROR_THRESHOLDS, in pixels."""
    normalised_precision: Floats
    """The share within each of NORMALISED_THRESHOLDS, in widths and heights of the true box."""
    centre_error: float
    """The mean centre error, in pixels."""

    @classmethod
    def mean(cls, targets: Iterable[Self]) -> Self:
        """Average the targets' curves with equal weights, whatever their lengths."""
        fields = zip(*map(astuple, targets), strict=True)
        success, precision, normalised, error = (np.mean(field, axis=0) for field in fields)
        return cls(success, precision, normalised, float(error))

    def scores(self) -> dict[str, float]:
        return {
            "success_auc": float(self.success.mean()),
            "precision_20px": float(self.precision[20]),
            "success_rate_50": float(self.success[10]),
            "normalised_precision": float(self.normalised_precision[20]),
            "centre_error": float(self.centre_error),
        }


class FrameMeasures(NamedTuple):
    """The measures of each frame, with NaN where the ground truth is not valid."""

    overlap: Floats
    error: Floats
    normalised_error: Floats


def valid_truth(truth: Floats, rules: Rules) -> NDArray[np.bool_]:
    if rules.from_matlab:
        return np.asarray((shifted(truth, 1) > 0).all(axis=-1))
    return has_area(truth)


def as_scored(predicted: Floats, truth: Floats, rules: Rules = Rules.PLAIN) -> Floats:
    """Replace each failed box by the one before it, and the first box by the true one."""
    is_nan = np.any if rules is Rules.LASOT else np.all
    failed = is_nan(np.isnan(predicted), axis=1) | (predicted[:, 2:] <= 0).any(axis=1)
    if rules is Rules.OTB:  # Its toolkit mends no box where the truth is NaN, as in UAV123.
        failed &= ~np.isnan(truth).any(axis=1)
    boxes = predicted[np.maximum.accumulate(np.where(failed, 0, np.arange(len(predicted))))]
    boxes[0] = truth[0]
    return boxes


def frame_measures(predicted: Floats, truth: Floats, rules: Rules = Rules.OTB) -> FrameMeasures:
    valid = valid_truth(truth, rules)
    # The files' own coordinates make ties at a threshold fall as they do in the toolkit.
    predicted = shifted(as_scored(predicted, truth, rules), rules.origin)
    truth = np.where(valid[:, None], shifted(truth, rules.origin), np.nan)
    return FrameMeasures(
        overlap=np.where(valid, overlaps(predicted, truth), np.nan),
        error=centre_errors(predicted, truth),
        normalised_error=np.hypot(*((centres(predicted) - centres(truth)) / truth[:, 2:]).T),
    )


def score_runs(runs: list[tuple[Floats, Floats]], rules: Rules = Rules.OTB) -> Curves:
    """Return one target's curves, from the pooled frames of its (predicted, true) boxes."""
    overlap, error, normalised = np.hstack([frame_measures(*run, rules) for run in runs])
    truth = np.vstack([truth for _, truth in runs])
    valid = valid_truth(truth, rules)
    # The MATLAB toolkits count an invalid row as a miss for success and a hit for precision.
    # LaSOT's makes an exception of frames that are marked as absent, which miss both.
    excused = ~valid & rules.from_matlab
    if rules is Rules.LASOT:
        excused &= ~np.isnan(truth).all(axis=1)
    frames = len(truth) if rules.from_matlab else max(int(valid.sum()), 1)
    known_errors = np.concatenate([_finite_errors(*run) for run in runs])

    def within(errors: Floats, thresholds: Floats) -> Floats:
        return np.asarray(((errors[:, None] <= thresholds).sum(axis=0) + excused.sum()) / frames)

    return Curves(
        success=(overlap[:, None] > OVERLAP_THRESHOLDS).sum(axis=0) / frames,
        precision=within(error, ERROR_THRESHOLDS),
        normalised_precision=within(normalised, NORMALISED_THRESHOLDS),
        centre_error=float(known_errors[valid].sum() / max(int(valid.sum()), 1)),
    )


def _finite_errors(predicted: Floats, truth: Floats) -> Floats:
    """Return centre errors with partly NaN boxes as failed, so that a mean does not drop them."""
    boxes = np.where(np.isnan(predicted).any(axis=1, keepdims=True), np.nan, predicted)
    boxes[0] = boxes[0] if has_area(boxes[0]) else truth[0]
    return centre_errors(as_scored(boxes, truth), truth)


def score_run(predicted: Floats, truth: Floats) -> Curves:
    return score_runs([(predicted, truth)])


def got10k_overlaps(predicted: Floats, truth: Floats, frame_size: tuple[int, int] | None) -> Floats:
    """Return the overlaps for AO and SR: visible frames after the first, clipped to the frame."""
    limit = np.array(frame_size or (np.inf, np.inf))

    def cut(boxes: Floats) -> Floats:
        corner = np.clip(boxes[:, :2], 0, limit)
        return np.hstack([corner, np.clip(boxes[:, 2:], 0, limit - corner)])

    counts = ~np.isnan(truth).all(axis=1) & (np.arange(len(truth)) > 0)
    return overlaps(cut(predicted[counts]), cut(truth[counts]))

"""Tracking precision, recall and F-score (Lukežič et al., 2018), as vot-toolkit 0.9 has them."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from sotlab.core.boxes import Floats, has_area
from sotlab.evaluation.trajectory import Trajectory

_THRESHOLDS = 98


class LongTerm(NamedTuple):
    f_score: float
    tracking_precision: float
    """The mean overlap of the frames whose confidence reaches the threshold."""
    tracking_recall: float
    """The sum of those overlaps, over the number of frames that show the target."""
    threshold: float
    """The confidence that gives the best F-score, one for all targets."""


def long_term_scores(targets: Collection[list[Trajectory]]) -> LongTerm | None:
    """Score each target's runs. None unless all of them have confidences."""
    runs = [one for own in targets for one in own]
    if any(one.confidences is None or np.isnan(one.confidences[1:]).all() for one in runs):
        return None
    thresholds = _thresholds(np.concatenate(list(map(_confidences, runs))))
    by_target = [np.mean([_curves(one, thresholds) for one in own], axis=0) for own in targets]
    precision, recall = np.mean(by_target, axis=0)
    f_scores = 2 * precision * recall / np.maximum(precision + recall, np.finfo(float).tiny)
    best = f_scores.argmax()
    return LongTerm(*(float(one[best]) for one in (f_scores, precision, recall, thresholds)))


def _confidences(run: Trajectory) -> Floats:
    """The toolkit takes 0 where none is given, as in the first frame."""
    return np.append(0, np.nan_to_num(np.asarray(run.confidences)[1:]))


def _thresholds(confidences: Floats) -> Floats:
    """Take evenly spaced ranks of the confidences from the highest down, and the lowest."""
    ranked = np.sort(confidences)[::-1]
    if len(ranked) <= _THRESHOLDS:
        return ranked
    step = len(ranked) // _THRESHOLDS
    ranks = np.linspace(step, len(ranked) - step, _THRESHOLDS).round().astype(int)
    return np.asarray(ranked[np.append(ranks, -1)])


def _curves(run: Trajectory, thresholds: Floats) -> tuple[Floats, Floats]:
    confidences = _confidences(run)
    order = np.argsort(-confidences)
    counts = np.searchsorted(-confidences[order], -thresholds, side="right")
    sums = np.append(0, np.cumsum(run.pixel_overlaps[order]))[counts]
    visible = max(has_area(run.run.sequence.boxes).sum(), 1)
    return np.where(counts > 0, sums / np.maximum(counts, 1), 1), sums / visible

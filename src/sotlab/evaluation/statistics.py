"""Confidence intervals: how far a score would move on another sample of targets."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, stdtrit

from sotlab.core.boxes import Floats

LEVEL = 0.95
RESAMPLES = 10_000
# Resamples never leave the range of the scores, which for fewer targets misses too often.
FEWEST_TARGETS = 5

Interval = tuple[float, float]


class PerTarget(NamedTuple):
    """One score of each target."""

    values: Floats
    weights: Floats
    """The targets' weights, which are equal unless the score pools frames."""

    def mean(self) -> float:
        total = self.weights.sum()
        return float(self.values @ self.weights / total) if total else 0.0

    def minus(self, other: "PerTarget") -> "PerTarget":
        """Return the differences paired by target, which removes each target's difficulty."""
        return PerTarget(self.values - other.values, self.weights)

    def interval(self) -> Interval | None:
        """Return a seeded bootstrap interval over targets, or None for too few targets."""
        values, weights = self.values[self.weights > 0], self.weights[self.weights > 0]
        count = len(values)
        if count < FEWEST_TARGETS:
            return None
        resamples = np.random.default_rng(0).integers(count, size=(RESAMPLES, count))
        means = (values * weights)[resamples].sum(axis=1) / weights[resamples].sum(axis=1)
        # Plain percentiles are too narrow for few targets. These are Hesterberg's expanded ones.
        tail = ndtr(stdtrit(count - 1, (1 - LEVEL) / 2) * np.sqrt(count / (count - 1)))
        low, high = np.quantile(means, [tail, 1 - tail])
        return float(low), float(high)

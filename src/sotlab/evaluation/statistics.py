"""Confidence intervals: how far a score would move on another sample of targets."""

from functools import lru_cache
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
    """One score of each target. For a score that is a curve's mean, each target has a curve."""

    values: Floats
    weights: Floats
    """The targets' weights, which are equal unless the score pools frames or runs."""

    def mean(self) -> float:
        return float(self._means(np.ones((1, len(self.values))))[0])

    def minus(self, other: "PerTarget") -> "PerTarget":
        """Return the differences paired by target, which removes each target's difficulty."""
        if np.array_equal(self.weights, other.weights):
            return PerTarget(self.values - other.values, self.weights)
        # Each keeps its own weights as a part of one curve, whose mean is then the difference.
        values, weights = (list(map(_as_curves, pair)) for pair in zip(self, other, strict=True))
        first, second = (one.shape[1] for one in values)
        signed = np.hstack([values[0] / first, -values[1] / second]) * (first + second)
        return PerTarget(signed, np.hstack(weights))

    def shares(self) -> Floats:
        """Return one number a target, such that their plain mean is the score."""
        values, weights = map(_as_curves, self)
        usual = weights.mean(axis=0)
        return np.asarray((values * weights / np.where(usual > 0, usual, 1)).mean(axis=1))

    def interval(self) -> Interval | None:
        """Return a seeded bootstrap interval over targets, or None for too few targets."""
        used = self.weights.reshape(len(self.weights), -1).any(axis=1)
        if (count := int(used.sum())) < FEWEST_TARGETS:
            return None
        means = PerTarget(self.values[used], self.weights[used])._means(_resamples(count))
        # Plain percentiles are too narrow for few targets. These are Hesterberg's expanded ones.
        tail = ndtr(stdtrit(count - 1, (1 - LEVEL) / 2) * np.sqrt(count / (count - 1)))
        low, high = np.quantile(means, [tail, 1 - tail])
        return float(low), float(high)

    def _means(self, counts: Floats) -> Floats:
        """Return the score of each row of `counts`, which says how often each target is taken."""
        totals, weights = counts @ (self.values * self.weights), counts @ self.weights
        means = np.divide(totals, weights, out=np.zeros_like(totals), where=weights > 0)
        return np.asarray(means.reshape(len(counts), -1).mean(axis=1))


def _as_curves(values: Floats) -> Floats:
    return values.reshape(len(values), -1)


@lru_cache(maxsize=4)
def _resamples(count: int) -> Floats:
    """Draw `count` of as many targets, again and again, and count how often each was drawn."""
    drawn = np.random.default_rng(0).integers(count, size=(RESAMPLES, count))
    places = drawn + count * np.arange(RESAMPLES)[:, None]
    return np.bincount(places.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(np.float64)

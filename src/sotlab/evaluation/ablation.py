"""Tests of whether an experiment's arms differ from the baseline, over seeds and targets."""

from collections.abc import Collection, Mapping
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import stdtrit

from sotlab.core.boxes import Floats
from sotlab.evaluation.statistics import FEWEST_TARGETS, LEVEL, Interval

POWER = 0.8
# With two, the seeds' spread is so uncertain that false verdicts reach twice their stated rate.
FEWEST_SEEDS = 3

BySeed = Mapping[int, Floats]
"""An arm's score on each target, for each of its seeds."""


class Difference(NamedTuple):
    mean: float
    interval: Interval | None = None
    """The interval, at LEVEL jointly over all arms. None with too few seeds or targets."""
    detectable: float | None = None
    """The smallest true difference that would have got a verdict with the probability POWER."""

    @property
    def verdict(self) -> Literal["better", "worse", "cannot tell"]:
        low, high = self.interval or (0, 0)
        return "better" if low > 0 else "worse" if high < 0 else "cannot tell"


class _MeanSquare(NamedTuple):
    value: float
    freedom: int


def compare_arms(
    baseline: BySeed, arms: list[BySeed], untrained: Collection[int] = ()
) -> list[Difference]:
    """Compare each arm with the baseline, paired by seed and target, Bonferroni-corrected.

    `untrained` are the places, with 0 for the baseline, of arms that only evaluate. A given
    tracker needs no second seed, as a recipe does, and its one run stands beside each of theirs.
    """
    tail = (1 - LEVEL) / 2 / max(len(arms), 1)
    pooled = _pooled_seed_square([baseline, *arms])
    differences = []
    for place, arm in enumerate(arms, start=1):
        first = _beside(baseline, arm) if 0 in untrained else baseline
        second = _beside(arm, first) if place in untrained else arm
        fewest_seeds = 1 if {0, place} <= set(untrained) else FEWEST_SEEDS
        differences.append(_difference(first, second, pooled, tail, fewest_seeds))
    return differences


def _beside(arm: BySeed, other: BySeed) -> BySeed:
    return dict.fromkeys(other, *arm.values()) if len(arm) == 1 else arm


def _difference(
    baseline: BySeed, arm: BySeed, pooled: _MeanSquare | None, tail: float, fewest_seeds: int
) -> Difference:
    seeds = sorted(baseline.keys() & arm.keys())
    if not seeds:
        return Difference(float(np.mean([*arm.values()]) - np.mean([*baseline.values()])))
    gaps = np.array([arm[seed] - baseline[seed] for seed in seeds])
    mean = float(gaps.mean())
    if len(seeds) < fewest_seeds or gaps.shape[1] < FEWEST_TARGETS:
        return Difference(mean)
    error, freedom = _standard_error(gaps, pooled)
    margin = float(stdtrit(freedom, 1 - tail) * error)
    detectable = margin + float(stdtrit(freedom, POWER) * error)
    return Difference(mean, (mean - margin, mean + margin), detectable)


def _standard_error(gaps: Floats, pooled: _MeanSquare | None) -> tuple[float, float]:
    """Return the standard error and degrees of freedom of the (seeds, targets) gaps' mean."""
    seeds, targets = gaps.shape
    by_target = _MeanSquare(seeds * gaps.mean(axis=0).var(ddof=1), targets - 1)
    squares, total = [by_target], by_target.value
    if seeds > 1:
        residual = _interaction(gaps)
        by_seed = _MeanSquare(targets * gaps.mean(axis=1).var(ddof=1), seeds - 1)
        # Three seeds say little about their own spread, so it is taken to be at least all arms'.
        if pooled:
            by_seed = _MeanSquare(max(by_seed.value, pooled.value), max(seeds - 1, pooled.freedom))
        # A variance component that comes out negative counts as 0.
        total = max(by_target.value, residual.value) + max(by_seed.value - residual.value, 0)
        squares += [residual, by_seed]
    spread = sum(square.value**2 / square.freedom for square in squares)
    # Seeds and targets are both random effects. The degrees of freedom are Satterthwaite's.
    return float(np.sqrt(total / gaps.size)), max(total**2 / spread, 1) if spread else 1


def _pooled_seed_square(arms: list[BySeed]) -> _MeanSquare | None:
    """Estimate a difference's mean square over seeds, from all arms that have every seed."""
    seeds = max((sorted(arm) for arm in arms), key=len)
    complete = np.array([[arm[seed] for seed in seeds] for arm in arms if set(seeds) <= set(arm)])
    if min(complete.shape[:2]) < 2:
        return None
    square = _interaction(complete.mean(axis=2))
    return _MeanSquare(2 * complete.shape[2] * square.value, square.freedom)


def _interaction(table: Floats) -> _MeanSquare:
    """Return a table's residual mean square, once its row and column means are removed."""
    rest = table - table.mean(axis=0) - table.mean(axis=1, keepdims=True) + table.mean()
    freedom = (table.shape[0] - 1) * (table.shape[1] - 1)
    return _MeanSquare(float(np.square(rest).sum() / freedom), freedom)

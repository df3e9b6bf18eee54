"""Estimates contrasts between an experiment's arms, over seeds and targets."""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from sotlab.core.boxes import Floats
from sotlab.evaluation.statistics import FEWEST_TARGETS, LEVEL, Interval

POWER = 0.8
# With two, the seeds' spread is so uncertain that false verdicts reach twice their stated rate.
FEWEST_SEEDS = 3
# Stopping at a narrow interval favours spreads that are small by chance, which can double the rate
# of false verdicts. So such a sweep's error rate is divided by this.
SEQUENTIAL_PENALTY = 3

BySeed = Mapping[int, Floats]
"""An arm's score on each target, for each of its seeds."""
Contrast = Mapping[int, float]
"""Weights that sum to 0, by the places of arms. {1: 1, 0: -1} is the second less the first."""


class Difference(NamedTuple):
    mean: float
    interval: Interval | None = None
    """The interval, at LEVEL jointly over its family. None with too few seeds or targets."""
    detectable: float | None = None
    """The smallest true difference that would have got a verdict with the probability POWER."""
    least_detectable: float = 0
    """The same if the variance were known, which is what larger samples scale from."""

    def is_within(self, margin: float) -> bool:
        return self.interval is not None and -margin < self.interval[0] <= self.interval[1] < margin

    def verdict(self, margin: float = 0) -> Literal["better", "worse", "equivalent", "cannot tell"]:
        """Judge it. It is equivalent if its whole interval lies within ±`margin`."""
        low, high = self.interval or (0, 0)
        if low > 0 or high < 0:
            return "better" if low > 0 else "worse"
        return "equivalent" if self.is_within(margin) else "cannot tell"


class Effect(NamedTuple):
    """One contrast, under both inferences."""

    on_benchmark: Difference
    """The targets are fixed, and only the seeds vary."""
    on_videos: Difference
    """The targets are a random draw too."""
    seeds: int = 0
    target_share: float = 1
    """The share of the variance of `on_videos` that no number of seeds would remove."""


class _MeanSquare(NamedTuple):
    value: float
    freedom: int


def estimate(
    arms: list[BySeed], contrasts: list[Contrast], untrained: Collection[int] = (), family: int = 1
) -> list[Effect]:
    """Estimate a family of contrasts, paired by seed and target, with Bonferroni's correction.

    `untrained` are the places of arms that only evaluate. A given tracker needs no second seed,
    as a recipe does, and its one run stands beside each seed of the others. `family` counts the
    contrasts, if some are estimated apart.
    """
    tail, pooled = (1 - LEVEL) / 2 / max(len(contrasts), family), _pooled_seed_square(arms)
    return [_effect(arms, contrast, set(untrained), pooled, tail) for contrast in contrasts]


def _effect(
    arms: list[BySeed],
    contrast: Contrast,
    untrained: set[int],
    pooled: _MeanSquare | None,
    tail: float,
) -> Effect:
    single = {at for at in untrained if len(arms[at]) == 1}
    seeded = [set(arms[at]) for at in contrast.keys() - single]
    seeds = sorted(set.intersection(*seeded)) if seeded else [0]

    def scores(at: int) -> Floats:
        is_paired = seeds and at not in single
        return np.array(
            [arms[at][seed] for seed in seeds]
            if is_paired
            else [np.mean([*arms[at].values()], axis=0)]
        )

    gaps = np.asarray(sum(weight * scores(at) for at, weight in contrast.items()))
    untested = Difference(mean := float(gaps.mean()))
    fewest_seeds = 1 if contrast.keys() <= untrained else FEWEST_SEEDS
    if len(seeds) < fewest_seeds or gaps.shape[1] < FEWEST_TARGETS:
        return Effect(untested, untested)

    def tested(total: float, freedom: float) -> Difference:
        error, levels = np.sqrt(total / gaps.size), [1 - tail, POWER]
        margin, power = (error * stdtrit(freedom, levels)).tolist()
        least = float(error * ndtri(levels).sum())
        return Difference(mean, (mean - margin, mean + margin), margin + power, least)

    by_target = _MeanSquare(len(seeds) * gaps.mean(axis=0).var(ddof=1), gaps.shape[1] - 1)
    if len(seeds) == 1:
        return Effect(untested, tested(*by_target), seeds=1)
    by_seed = _MeanSquare(gaps.shape[1] * gaps.mean(axis=1).var(ddof=1), len(seeds) - 1)
    # Three seeds say little about their own spread, so it is taken to be at least all arms'.
    if pooled:
        least = pooled.value * sum(weight**2 for weight in contrast.values())
        by_seed = _MeanSquare(max(by_seed.value, least), max(by_seed.freedom, pooled.freedom))
    # Seeds and targets are both random effects. A negative variance component counts as 0.
    residual = _interaction(gaps)
    of_targets, of_seeds = (max(one.value - residual.value, 0) for one in (by_target, by_seed))
    total = of_targets + of_seeds + residual.value
    spread = sum(one.value**2 / one.freedom for one in (by_target, by_seed, residual))
    satterthwaite = max(total**2 / spread, 1) if spread else 1
    on_benchmark = tested(*by_seed) if len(seeds) >= FEWEST_SEEDS else untested
    return Effect(
        on_benchmark, tested(total, satterthwaite), len(seeds), of_targets / total if total else 0
    )


def _pooled_seed_square(arms: list[BySeed]) -> _MeanSquare | None:
    """Estimate one arm's mean square over seeds, from all arms that have the usual seeds."""
    counts = Counter(tuple(sorted(arm)) for arm in arms if len(arm) > 1)
    seeds = max(counts, key=lambda one: (counts[one], len(one)), default=())
    complete = np.array([[arm[seed] for seed in seeds] for arm in arms if set(seeds) <= set(arm)])
    if not seeds or len(complete) < 2:
        return None
    square = _interaction(complete.mean(axis=2))
    return _MeanSquare(complete.shape[2] * square.value, square.freedom)


def _interaction(table: Floats) -> _MeanSquare:
    """Return a table's residual mean square, once its row and column means are removed."""
    rest = table - table.mean(axis=0) - table.mean(axis=1, keepdims=True) + table.mean()
    freedom = (table.shape[0] - 1) * (table.shape[1] - 1)
    return _MeanSquare(float(np.square(rest).sum() / freedom), freedom)

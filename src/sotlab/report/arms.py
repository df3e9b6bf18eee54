"""A sweep's summary: each arm's score over its seeds, and whether it differs from the baseline."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sotlab.core.boxes import Floats
from sotlab.evaluation.ablation import (
    FEWEST_SEEDS,
    POWER,
    BySeed,
    Contrast,
    Difference,
    Effect,
    estimate,
)
from sotlab.evaluation.comparison import Arm, Comparison
from sotlab.evaluation.results import Evaluation
from sotlab.evaluation.statistics import FEWEST_TARGETS
from sotlab.report.blocks import Cell, Number, Table
from sotlab.report.vocabulary import SCORES


@dataclass(frozen=True)
class SweepSummary:
    comparison: Comparison

    @cached_property
    def arms(self) -> dict[str, Arm]:
        """The arms by name, with the baseline first."""
        entries = self.comparison.entries
        return {entry.name: entry.arm for entry in entries if entry.arm}

    @property
    def is_worth_giving(self) -> bool:
        return sum(len(arm.seeds) for arm in self.arms.values()) > 1

    @property
    def score_title(self) -> str:
        return SCORES[self.comparison.headline].title

    @cached_property
    def scores(self) -> dict[str, BySeed]:
        """Each arm's scores by target, weighted so that their plain mean is the benchmark's."""
        names = [target.name for target in self.comparison.benchmark.targets]

        def weighted(evaluation: Evaluation) -> Floats:
            values, weights = evaluation.per_target(names)[self.comparison.headline]
            return values * weights / float(weights.mean())

        return {
            name: {seed: weighted(evaluation) for seed, evaluation in arm.seeds.items()}
            for name, arm in self.arms.items()
        }

    def means(self, name: str) -> list[float]:
        """Return an arm's mean score for each seed."""
        return [float(scores.mean()) for _, scores in sorted(self.scores[name].items())]

    @cached_property
    def differences(self) -> dict[str, Difference]:
        """Each arm's difference from the baseline, on videos like these."""
        contrasts = {name: {at: 1, 0: -1} for at, name in enumerate(self.arms) if at}
        return {name: one.on_videos for name, one in self.estimate(contrasts).items()}

    def estimate(
        self, contrasts: Mapping[str, Contrast], scores: list[BySeed] | None = None, family: int = 1
    ) -> dict[str, Effect]:
        """Estimate a family of contrasts, in the headline score or in the arms' other `scores`."""
        untrained = [place for place, arm in enumerate(self.arms.values()) if not arm.trained]
        found = estimate(
            scores or [*self.scores.values()], [*contrasts.values()], untrained, family
        )
        return dict(zip(contrasts, found, strict=True))

    def verdict(self, difference: Difference) -> str:
        verdict = difference.verdict(margin := self.comparison.margin)
        return f"equivalent within ±{margin:g}" if verdict == "equivalent" else verdict

    @property
    def is_tested(self) -> bool:
        return any(difference.interval for difference in self.differences.values())

    def table(self, prefix: str) -> Table:
        rows: list[list[Cell]] = []
        for name in self.arms:
            means, difference = self.means(name), self.differences.get(name)
            spread = float(np.std(means, ddof=1)) if len(means) > 1 else None
            against: list[Cell] = ["", "", "baseline"]
            if difference:
                gap = as_number(difference)
                against = [gap, Number(difference.detectable), self.verdict(difference)]
            each = " ".join(f"{mean:.3f}" for mean in means)
            rows.append([name, Number(float(np.mean(means))), Number(spread), each, *against])
        header = ["Arm", self.score_title, "SD", "Seeds", "Difference", "Detectable", "Verdict"]
        return Table(f"{prefix}-arms", self._caption(), header, rows)

    def _caption(self) -> str:
        sentences = [f"{self.comparison.title}. SD is over an arm's seeds, if it has several."]
        if self.differences:
            sentences.append(
                "Differences are paired by target, and by any seeds that both arms have."
            )
        if self.is_tested:
            sentences.append(
                "Their intervals cover seeds and targets, and hold together at 95%. Detectable is "
                f"the smallest true difference that would get a verdict {POWER:.0%} of the time."
            )
        if not all(difference.interval for difference in self.differences.values()):
            sentences.append(
                f"A difference has no interval unless both arms have {FEWEST_TARGETS} targets and "
                f"a seed in common, or {FEWEST_SEEDS} seeds after training."
            )
        return " ".join(sentences)


def as_number(difference: Difference, digits: int = 3) -> Number:
    return Number(difference.mean, digits, difference.interval, signed=True)

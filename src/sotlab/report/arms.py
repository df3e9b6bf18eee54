"""A sweep's summary: each arm's score over its seeds, and whether it differs from the baseline."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sotlab.evaluation.ablation import (
    FEWEST_SEEDS,
    POWER,
    SEQUENTIAL_PENALTY,
    BySeed,
    Contrast,
    Difference,
    Effect,
    estimate,
)
from sotlab.evaluation.comparison import Arm
from sotlab.evaluation.pooling import Pool
from sotlab.evaluation.statistics import FEWEST_TARGETS
from sotlab.report.blocks import Cell, Number, Table
from sotlab.report.vocabulary import SCORES, in_a_sentence


@dataclass(frozen=True)
class SweepSummary:
    pool: Pool
    """The results that the verdicts rest on."""
    margin: float
    """The difference below which arms count as equivalent."""
    ope: "SweepSummary | None" = None
    """The summary of the OPE scores, if the verdicts rest on multi-start runs beside them."""

    @property
    def official(self) -> "SweepSummary":
        """The summary under the benchmark's own protocol."""
        return self.ope or self

    @property
    def arms(self) -> dict[str, Arm]:
        """The arms by name, with the baseline first."""
        return self.pool.arms

    @property
    def is_sequential(self) -> bool:
        return any(arm.is_sequential for arm in self.arms.values())

    @property
    def score_title(self) -> str:
        return "Multi-start AUC" if self.ope else SCORES[self.pool.headline].title

    @cached_property
    def scores(self) -> dict[str, BySeed]:
        return self.pool.scores()

    def means(self, name: str) -> list[float]:
        """Return an arm's mean score for each seed."""
        return [float(scores.mean()) for _, scores in sorted(self.scores[name].items())]

    @cached_property
    def against_baseline(self) -> dict[str, Effect]:
        return self.estimate({name: {at: 1, 0: -1} for at, name in enumerate(self.arms) if at})

    @property
    def differences(self) -> dict[str, Difference]:
        """Each arm's difference from the baseline, on videos like these."""
        return {name: one.on_videos for name, one in self.against_baseline.items()}

    def estimate(
        self, contrasts: Mapping[str, Contrast], scores: list[BySeed] | None = None, family: int = 1
    ) -> dict[str, Effect]:
        """Estimate a family of contrasts, in the headline score or in the arms' other `scores`."""
        untrained = [place for place, arm in enumerate(self.arms.values()) if not arm.trained]
        family = max(family, len(contrasts)) * (SEQUENTIAL_PENALTY if self.is_sequential else 1)
        found = estimate(
            scores or [*self.scores.values()], [*contrasts.values()], untrained, family
        )
        return dict(zip(contrasts, found, strict=True))

    def verdict(self, difference: Difference) -> str:
        verdict = difference.verdict(self.margin)
        return f"equivalent within ±{self.margin:g}" if verdict == "equivalent" else verdict

    @property
    def is_tested(self) -> bool:
        return any(difference.interval for difference in self.differences.values())

    def columns(self) -> dict[str, list[Cell]]:
        """Return the columns of the table of arms."""
        official, effects = self.official, self.against_baseline.values()
        means = list(map(official.means, self.arms))
        columns: dict[str, list[Cell]] = {
            "Arm": list(self.arms),
            official.score_title: official._mean_cells(),
            "SD": [Number(float(np.std(one, ddof=1)) if len(one) > 1 else None) for one in means],
            "Seeds": [" ".join(f"{mean:.3f}" for mean in one) for one in means],
        }
        columns["Difference"], columns["Detectable"] = official._difference_cells()
        if self.ope:
            columns[self.score_title] = self._mean_cells()
            titles = ("Multi-start difference", "Multi-start detectable")
            columns |= zip(titles, self._difference_cells(), strict=True)
        if any(one.on_benchmark.interval for one in effects):
            verdicts = (self.verdict(one.on_benchmark) for one in effects)
            columns["Verdict on this benchmark"] = ["baseline", *verdicts]
        return columns | {
            "Verdict": ["baseline", *(self.verdict(one.on_videos) for one in effects)]
        }

    def table(self, prefix: str) -> Table:
        return Table.of_columns(f"{prefix}-arms", self._caption(), self.columns())

    def _mean_cells(self) -> list[Cell]:
        return [Number(float(np.mean(self.means(name)))) for name in self.arms]

    def _difference_cells(self) -> tuple[list[Cell], list[Cell]]:
        found = self.differences.values()
        return ["", *map(as_number, found)], ["", *(Number(one.detectable) for one in found)]

    def _caption(self) -> str:
        sentences = [f"{self.official.pool.title}. SD is over an arm's seeds, if it has several."]
        if self.ope:
            sentences.append(f"The verdicts rest on {in_a_sentence(self.score_title)} alone.")
        if self.differences:
            sentences.append(
                "Differences are paired by target, and by any seeds that both arms have."
            )
        if self.is_tested:
            sentences.append(
                "Their intervals, and the last column, are on videos like these: they cover seeds "
                "and targets, and hold together at 95%. Detectable is the smallest true "
                f"difference that would get a verdict {POWER:.0%} of the time."
            )
        if self.is_sequential:
            sentences.append("They are widened, since seeds were added until they were narrow.")
        if not all(difference.interval for difference in self.differences.values()):
            sentences.append(
                f"A difference has no interval unless both arms have {FEWEST_TARGETS} targets and "
                f"a seed in common, or {FEWEST_SEEDS} seeds after training."
            )
        return " ".join(sentences)


def as_number(difference: Difference, digits: int = 3) -> Number:
    return Number(difference.mean, digits, difference.interval, signed=True)

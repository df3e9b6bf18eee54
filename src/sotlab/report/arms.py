"""A sweep's summary: each arm's score over its seeds, and whether it differs from the baseline."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sotlab.core.boxes import Floats
from sotlab.core.errors import counted, listing
from sotlab.evaluation.ablation import FEWEST_SEEDS, POWER, BySeed, Difference, compare_arms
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
        baseline, *others = self.scores
        untrained = [place for place, arm in enumerate(self.arms.values()) if not arm.trained]
        found = compare_arms(self.scores[baseline], [self.scores[n] for n in others], untrained)
        return dict(zip(others, found, strict=True))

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
                gap = Number(difference.mean, interval=difference.interval, signed=True)
                against = [gap, Number(difference.detectable), difference.verdict]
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

    def conclusion(self) -> str:
        baseline = next(iter(self.arms))
        if not self.differences:
            means = self.means(baseline)
            return f"{baseline}: {np.mean(means):.3f}, the mean of {counted(len(means), 'seed')}."
        if not self.is_tested:
            return (
                f"No arm can be told from {baseline}: that takes {FEWEST_TARGETS} targets and, "
                f"after training, {FEWEST_SEEDS} seeds that both arms have."
            )
        verdicts = {name: difference.verdict for name, difference in self.differences.items()}
        sentences = [
            f"{kind.capitalize()} than {baseline}: {listing(names, separator='; ')}."
            for kind in ("better", "worse")
            if (names := [name for name, verdict in verdicts.items() if verdict == kind])
        ]
        if level := sum(verdict == "cannot tell" for verdict in verdicts.values()):
            sizes = (difference.detectable for difference in self.differences.values())
            known = [size for size in sizes if size is not None]
            sentences.append(
                f"{counted(level, 'arm')} cannot be told from {baseline}. A difference would have "
                f"had to be about {np.median(known):.3f} to show."
            )
        return " ".join(sentences)

"""A tracker's trajectories on a benchmark, and their scores."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sotlab.core.datasets import Benchmark, Rules
from sotlab.core.digests import text_digest
from sotlab.evaluation.long_term import LongTerm, long_term_scores
from sotlab.evaluation.protocols import Protocol
from sotlab.evaluation.scores import Curves, score_runs
from sotlab.evaluation.statistics import PerTarget
from sotlab.evaluation.toolkit_scores import (
    Weighted,
    got10k_scores,
    multistart_scores,
    reset_scores,
)
from sotlab.evaluation.trajectory import Trajectory

SPEEDS = ("fps", "batch_fps")


@dataclass(frozen=True, eq=False)
class Evaluation:
    """A trajectory for each run that a protocol makes of a benchmark."""

    benchmark: Benchmark
    trajectories: list[Trajectory]
    protocol: Protocol = "ope"

    @cached_property
    def runs(self) -> dict[str, list[Trajectory]]:
        """The trajectories by target, in the benchmark's order and then the protocol's."""
        found = defaultdict(list)
        for one in sorted(self.trajectories, key=lambda one: one.run.number):
            found[one.run.sequence.name].append(one)
        return {target.name: found[target.name] for target in self.benchmark.targets}

    @cached_property
    def by_target(self) -> dict[str, Curves]:
        rules = self.benchmark.rules
        return {
            name: score_runs([(one.boxes, one.run.sequence.boxes) for one in runs], rules)
            for name, runs in self.runs.items()
        }

    @cached_property
    def spans(self) -> dict[str, set[tuple[int, int]]]:
        """The first and the last frame of each target's runs."""
        numbers = {
            name: [one.run.sequence.frame_numbers for one in own] for name, own in self.runs.items()
        }
        return {name: {(int(one[0]), int(one[-1])) for one in own} for name, own in numbers.items()}

    @cached_property
    def scope(self) -> str:
        """A digest of the targets and the runs. Evaluations with the same one can be pooled."""
        targets, rules = self.benchmark.targets, self.benchmark.rules
        each = (f"{one.name} {one.anchors} {one.boxes.tobytes().hex()}" for one in targets)
        return text_digest([self.protocol, rules, *each])

    @property
    def attributes(self) -> dict[str, list[str]]:
        """The names of the targets that have each tag."""
        targets = self.benchmark.targets
        tags = sorted({tag for target in targets for tag in target.attributes})
        return {tag: [one.name for one in targets if tag in one.attributes] for tag in tags}

    @property
    def headline(self) -> str:
        """The score that ranks trackers: the benchmark's first."""
        return next(iter(self.scores()))

    @property
    def fps(self) -> float | None:
        """The speed on one video at a time, as papers give it. None if runs were batched."""
        return None if self._is_batched else self._frames_a_second

    @property
    def batch_fps(self) -> float | None:
        """The throughput of runs that advanced side by side. None if none did."""
        return self._frames_a_second if self._is_batched else None

    @property
    def _is_batched(self) -> bool:
        return any(one.batch_sizes is not None for one in self.trajectories)

    @property
    def _frames_a_second(self) -> float | None:
        """The total number of frames over the total time, and not a mean of rates."""
        shares = [
            one.seconds / (1 if one.batch_sizes is None else one.batch_sizes)
            for one in self.trajectories
            if one.seconds is not None
        ]
        if len(shares) < len(self.trajectories):
            return None
        seconds = np.concatenate(shares)
        return float(1 / seconds[seconds > 0].mean())  # A reset passes over some frames.

    @cached_property
    def long_term(self) -> LongTerm | None:
        """The scores that also judge the confidences, which need one pass over each target."""
        return long_term_scores(self.runs.values()) if self.protocol == "ope" else None

    def curves(self, targets: Iterable[str] | None = None) -> Curves:
        return Curves.mean(self.by_target[name] for name in targets or self.by_target)

    def scores(self, targets: list[str] | None = None) -> dict[str, float]:
        return {key: one.mean() for key, one in self.per_target(targets).items()}

    def scores_and_speed(self) -> dict[str, float]:
        return self.scores() | {key: speed for key in SPEEDS if (speed := getattr(self, key))}

    def per_target(self, targets: list[str] | None = None) -> dict[str, PerTarget]:
        """Return each score by target, for these targets or for all."""
        rows = [self._weighted_scores[name] for name in targets or self.by_target]
        return {
            key: PerTarget(*np.array([row[key] for row in rows]).swapaxes(0, 1)) for key in rows[0]
        }

    @cached_property
    def _weighted_scores(self) -> dict[str, Weighted]:
        table: dict[str, Weighted] = {
            name: {key: (score, 1.0) for key, score in curves.scores().items()}
            for name, curves in self.by_target.items()
        }
        if self.protocol in ("multistart", "reset"):
            score = reset_scores if self.protocol == "reset" else multistart_scores
            vot = score(self.benchmark, self.runs)
            # EAO ranks the trackers on VOT's own sequences only.
            leads = self.benchmark.rules is Rules.VOT and "eao" in next(iter(vot.values()))
            return {
                name: vot[name] | row if leads else row | vot[name] for name, row in table.items()
            }
        if self.benchmark.rules is Rules.GOT10K:
            return {name: got10k_scores(self.runs[name]) | row for name, row in table.items()}
        return table

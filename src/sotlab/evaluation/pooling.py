"""The same arms on several benchmarks, whose targets are taken together."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sotlab.core.boxes import Floats
from sotlab.core.errors import counted, listing
from sotlab.core.sequence import Sequence
from sotlab.evaluation.ablation import BySeed
from sotlab.evaluation.comparison import Arm, Comparison
from sotlab.evaluation.explanation import Explanation, explain
from sotlab.evaluation.protocols import Protocol, protocol_title


class _Part(NamedTuple):
    arms: dict[str, Arm]
    targets: list[Sequence]
    """Those that no earlier benchmark has."""


@dataclass(frozen=True)
class Pool:
    comparisons: list[Comparison]
    """They have one protocol, and the same arms and seeds. Each is scored by its own rules."""

    @property
    def protocol(self) -> Protocol:
        return self.comparisons[0].protocol

    @property
    def arms(self) -> dict[str, Arm]:
        return self._parts[0].arms

    @cached_property
    def targets(self) -> list[Sequence]:
        return [target for part in self._parts for target in part.targets]

    @property
    def title(self) -> str:
        labels = listing((one.benchmark.label for one in self.comparisons), separator=" and ")
        if len(self.comparisons) > 1:
            labels += f", {counted(len(self.targets), 'target')} together"
        return f"{labels}, {protocol_title(self.protocol)}"

    @cached_property
    def headline(self) -> str:
        first, *others = (one.headline for one in self.comparisons)
        return first if set(others) <= {first} else "success_auc"

    def scores(self) -> dict[str, BySeed]:
        """Return each arm's scores by target, weighted so that a benchmark's mean is its score."""

        def weighted(part: _Part, name: str, seed: int) -> Floats:
            names = [target.name for target in part.targets]
            return part.arms[name].seeds[seed].per_target(names)[self.headline].shares()

        return {
            name: {
                seed: np.concatenate([weighted(part, name, seed) for part in self._parts])
                for seed in arm.seeds
            }
            for name, arm in self.arms.items()
        }

    def explain(self, runs: list[tuple[str, int]]) -> list[Explanation]:
        """Explain these arms' seeds, on the frames that all of them hold."""
        parts = [
            explain([part.arms[name].seeds[seed] for name, seed in runs], part.targets)
            for part in self._parts
        ]
        return [Explanation(*np.hstack(one)) for one in zip(*parts, strict=True)]

    def has_same_runs(self, other: "Pool") -> bool:
        """Tell whether the same arms and seeds were scored on the same targets."""
        mine, theirs = (set(map(_identity, one.targets)) for one in (self, other))
        return mine == theirs and _runs(self.comparisons[0]) == _runs(other.comparisons[0])

    @cached_property
    def _parts(self) -> list[_Part]:
        parts, seen = [], set[tuple[str, bytes]]()
        for one in self.comparisons:
            if fresh := [each for each in one.benchmark.targets if _identity(each) not in seen]:
                seen |= set(map(_identity, fresh))
                arms = {entry.name: entry.arm for entry in one.entries if entry.arm}
                parts.append(_Part(arms, fresh))
        return parts


def pools_of(comparisons: list[Comparison], together: bool) -> list[Pool]:
    """Pool the comparisons that have several runs of sotlab's, or keep each by itself."""
    groups: dict[object, list[Comparison]] = {}
    for at, one in enumerate(comparisons):
        if len(runs := _runs(one)) > 1:
            groups.setdefault((one.protocol, runs) if together else at, []).append(one)
    return list(map(Pool, groups.values()))


def _runs(comparison: Comparison) -> frozenset[tuple[str, int]]:
    return frozenset(
        (one.name, seed) for one in comparison.entries if one.arm for seed in one.arm.seeds
    )


def _identity(target: Sequence) -> tuple[str, bytes]:
    return target.name, target.boxes.tobytes()

"""Restricting evaluations to the same targets, so that their scores can be compared."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self, get_args

import numpy as np

from sotlab.core.datasets import Benchmark
from sotlab.core.errors import counted
from sotlab.core.sequence import Sequence
from sotlab.evaluation.protocols import Protocol, protocol_title
from sotlab.evaluation.results import Evaluation


@dataclass(frozen=True)
class TrainingLog:
    series: Mapping[str, Mapping[int, float]]
    """Each logged value by epoch."""
    best_epoch: int
    samples: Path | None = None
    """A picture of the hard positives that it was trained with."""


@dataclass(frozen=True)
class Arm:
    """Runs that differ only in their seed."""

    settings: Mapping[str, str]
    """The settings that vary among the arms and apply to this one."""
    seeds: Mapping[int, Evaluation]
    trained: bool
    is_sequential: bool = False
    """Whether seeds were added until the intervals were narrow."""


@dataclass(frozen=True, eq=False)
class Entry:
    """One tracker's evaluation, under the name that a reader sees."""

    name: str
    evaluation: Evaluation
    fps: float | None = None
    facts: Mapping[str, str] = field(default_factory=dict)
    """The facts about where it came from."""
    training: TrainingLog | None = None
    arm: Arm | None = None
    """The arm, for sotlab's own runs. The evaluation then pools the arm's seeds."""
    batch_fps: float | None = None

    def on(self, benchmark: Benchmark) -> Self:
        """Restrict the entry to the targets of `benchmark`, all of which it must have."""
        runs = self.evaluation.runs
        kept = [trajectory for target in benchmark.targets for trajectory in runs[target.name]]
        return replace(self, evaluation=Evaluation(benchmark, kept, self.evaluation.protocol))


@dataclass(frozen=True)
class Comparison:
    benchmark: Benchmark
    protocol: Protocol
    entries: list[Entry]
    left_out: dict[str, list[str]]
    """For each tracker, its targets that some other tracker lacks."""

    @property
    def title(self) -> str:
        return f"{self.benchmark.label}, {protocol_title(self.protocol)}"

    @property
    def headline(self) -> str:
        return self.entries[0].evaluation.headline

    def ranked(self) -> list[Entry]:
        key = self.headline
        return sorted(self.entries, key=lambda entry: -entry.evaluation.scores()[key])


def compare(entries: list[Entry]) -> list[Comparison]:
    """Group the entries into comparisons, each of one protocol and with targets in common.

    A tracker that was scored on two overlapping benchmarks is in two comparisons.
    """
    groups: list[tuple[Benchmark, list[Entry]]] = []
    for entry in entries:
        own = entry.evaluation
        fits = [
            (members[0].evaluation.scope != own.scope, at, both)
            for at, (shared, members) in enumerate(groups)
            if all(one.name != entry.name for one in members)
            if can_meet(members[0].evaluation, own)
            if (both := common_part(shared, own.benchmark))
        ]
        if fits:
            _, at, both = min(fits)
            groups[at] = (both, [*groups[at][1], entry])
        else:
            groups.append((own.benchmark, [entry]))
    groups.sort(key=lambda group: get_args(Protocol).index(group[1][0].evaluation.protocol))
    return [_comparison(*group) for group in groups]


def can_meet(first: Evaluation, second: Evaluation) -> bool:
    """Tell whether two evaluations have targets in common, and the same runs of them."""
    if first.scope == second.scope:
        return True
    both = first.protocol == second.protocol and common_part(first.benchmark, second.benchmark)
    if not both or first.protocol != "multistart":
        return bool(both)
    return all(first.spans[one.name] == second.spans[one.name] for one in both.targets)


def common_part(first: Benchmark, second: Benchmark) -> Benchmark | None:
    """Return the targets with the same name and ground truth in both, or None if none has."""
    if first.rules != second.rules:
        return None
    others = {target.name: target for target in second.targets}
    targets = [
        _with_frames(target, other)
        for target in first.targets
        if (other := others.get(target.name))
        and np.array_equal(target.boxes, other.boxes, equal_nan=True)
    ]
    if not targets:
        return None
    for whole in (first, second):
        if len(targets) == len(whole.targets):
            tags = {target.name: target.attributes for target in whole.targets}
            targets = [replace(target, attributes=tags[target.name]) for target in targets]
            return replace(whole, targets=targets)
    label = f"{first.label.partition(' (')[0]} ({counted(len(targets), 'target')} in common)"
    return replace(first, label=label, targets=targets)


def frames_at_hand(target: Sequence) -> bool:
    return target.has_frames and os.path.isfile(target.path(0))


def _with_frames(target: Sequence, other: Sequence) -> Sequence:
    if frames_at_hand(target):
        return target
    return replace(target, folder=other.folder, files=other.files)


def _comparison(shared: Benchmark, entries: list[Entry]) -> Comparison:
    names = {target.name for target in shared.targets}
    left_out = {one.name: [n for n in one.evaluation.runs if n not in names] for one in entries}
    return Comparison(
        benchmark=shared,
        protocol=entries[0].evaluation.protocol,
        entries=[entry.on(shared) for entry in entries],
        left_out={name: targets for name, targets in left_out.items() if targets},
    )

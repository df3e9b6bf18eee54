"""A tracker's trajectories on a benchmark, and their scores."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from sotlab.core.boxes import Floats
from sotlab.core.datasets import Benchmark, Rules
from sotlab.core.digests import text_digest
from sotlab.core.tracker import Response, Search
from sotlab.evaluation import vot
from sotlab.evaluation.anchors import has_whole_runs
from sotlab.evaluation.protocols import Protocol, Run
from sotlab.evaluation.scores import (
    Curves,
    FrameMeasures,
    frame_measures,
    got10k_overlaps,
    score_runs,
)
from sotlab.evaluation.statistics import PerTarget

Weighted = dict[str, tuple[float | Floats, float | Floats]]
"""A target's scores, each with its weight."""

SPEEDS = ("fps", "batch_fps")

_KEY_FRAMES = 6


def key_frames(length: int) -> list[int]:
    """Return the positions in a run that a report shows."""
    return sorted({step * (length - 1) // (_KEY_FRAMES - 1) for step in range(_KEY_FRAMES)})


@dataclass(frozen=True, eq=False)
class Trajectory:
    run: Run
    boxes: Floats
    """The predicted boxes, shaped (frames, 4)."""
    seconds: Floats | None = None
    """The (frames,) times in the tracker, without decoding. Most imported results have none."""
    responses: Mapping[int, Response] = field(default_factory=dict)
    """The response maps at the key frames, if the tracker offers them."""
    confidences: Floats | None = None
    """The (frames,) confidences, with 1 for the first frame."""
    stages: Sequence[str] = ()
    """The stage that decided each frame, or "" where the tracker does not say."""
    searches: Mapping[int, Search] = field(default_factory=dict)
    """The candidates at the key frames, if the tracker offers them."""
    batch_sizes: Floats | None = None
    """The (frames,) numbers of runs that shared each of `seconds`. None if it ran alone."""

    def measures(self, rules: Rules) -> FrameMeasures:
        return frame_measures(self.boxes, self.run.sequence.boxes, rules)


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
        return float(1 / np.concatenate(shares).mean())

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
        if self.protocol == "multistart":
            longest = max(len(one.boxes) for one in self.trajectories)
            is_whole = all(map(has_whole_runs, self.benchmark.targets))
            with_eao = is_whole and longest > vot.EAO_LENGTHS[0]
            return {
                target.name: table[target.name]
                | _vot_scores(self.runs[target.name], len(target), with_eao)
                for target in self.benchmark.targets
            }
        if self.benchmark.rules is Rules.GOT10K:
            return {name: _got10k_scores(self.runs[name]) | row for name, row in table.items()}
        return table


def _vot_scores(trajectories: list[Trajectory], frames: int, with_eao: bool) -> Weighted:
    """Return VOT's measures. EAO would be meaningless for runs that are short, or cut short."""
    runs = [vot.vot_run(one.boxes, one.run.sequence) for one in trajectories]
    return {
        **({"eao": vot.expected_overlaps(runs)} if with_eao else {}),
        "accuracy": vot.accuracy(runs),
        "robustness": (vot.robustness(runs), frames),
    }


def _got10k_scores(runs: list[Trajectory]) -> Weighted:
    """Return AO and SR, each with its frames as weight, since GOT-10k pools all frames."""
    pairs = ((one.boxes, one.run.sequence) for one in runs)
    each = [got10k_overlaps(boxes, target.boxes, target.frame_size) for boxes, target in pairs]
    overlaps = np.concatenate(each)
    frames = len(overlaps)
    hits = {"ao": overlaps, "sr_50": overlaps > 0.5, "sr_75": overlaps > 0.75}
    return {key: (float(one.sum()) / max(frames, 1), frames) for key, one in hits.items()}

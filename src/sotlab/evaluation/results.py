"""What a tracker did on a benchmark, and the scores of that."""

from dataclasses import dataclass
from functools import cached_property

from sotlab.core.boxes import Floats
from sotlab.core.datasets import Benchmark
from sotlab.evaluation.protocols import Run
from sotlab.evaluation.scores import Curves, score_run


@dataclass(frozen=True, eq=False)
class Trajectory:
    run: Run
    boxes: Floats
    """(frames, 4)."""
    seconds: float
    """Spent in the tracker, without decoding."""


@dataclass(frozen=True, eq=False)
class Evaluation:
    """One OPE trajectory for each of a benchmark's targets."""

    benchmark: Benchmark
    trajectories: list[Trajectory]

    @cached_property
    def by_target(self) -> dict[str, Curves]:
        boxes = {one.run.sequence.name: one.boxes for one in self.trajectories}
        return {
            target.name: score_run(boxes[target.name], target.boxes)
            for target in self.benchmark.targets
        }

    @property
    def by_attribute(self) -> dict[str, Curves]:
        targets = self.benchmark.targets
        return {
            tag: Curves.mean(self.by_target[one.name] for one in targets if tag in one.attributes)
            for tag in sorted({tag for target in targets for tag in target.attributes})
        }

    @property
    def overall(self) -> Curves:
        return Curves.mean(self.by_target.values())

    @property
    def fps(self) -> float:
        frames = sum(len(one.boxes) for one in self.trajectories)
        return frames / sum(one.seconds for one in self.trajectories)

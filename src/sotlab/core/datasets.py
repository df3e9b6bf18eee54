"""The two kinds of data set: videos to learn from, and a benchmark to be scored on."""

from dataclasses import dataclass

from sotlab.core.sequence import Sequence


@dataclass(frozen=True)
class TrainingVideos:
    train: list[Sequence]
    val: list[Sequence]
    """Held out from training; they choose the best epoch."""


@dataclass(frozen=True)
class Benchmark:
    name: str
    """Short, and the prefix of its logged scores."""
    label: str
    """What a reader is told was scored, such as "OTB (15 of 100)"."""
    targets: list[Sequence]

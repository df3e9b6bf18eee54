"""The two kinds of data set: videos to learn from, and a benchmark to be scored on."""

from dataclasses import dataclass
from enum import StrEnum

from sotlab.core.sequence import Sequence


@dataclass(frozen=True)
class TrainingVideos:
    train: list[Sequence]
    val: list[Sequence]
    """Held out from training; they choose the best epoch."""
    masked_frames: int = 0
    """Left out of their tracks, since they have no usable box."""
    dropped_tracks: int = 0
    """Left out, since they have fewer than two usable frames."""


class Rules(StrEnum):
    """Whose conventions a benchmark's files and scores follow. See docs/protocol.md."""

    OTB = "otb"
    LASOT = "lasot"
    GOT10K = "got10k"
    PLAIN = "plain"

    @property
    def from_matlab(self) -> bool:
        """The MATLAB toolkits count pixels from 1, and score frames that have no true box."""
        return self in (Rules.OTB, Rules.LASOT)

    @property
    def origin(self) -> int:
        return int(self.from_matlab)


@dataclass(frozen=True)
class Benchmark:
    name: str
    """Short, and the prefix of its logged scores."""
    label: str
    """What a reader is told was scored, such as "OTB (15 of 100)"."""
    targets: list[Sequence]
    rules: Rules = Rules.OTB
    withheld: bool = False
    """Only the first boxes are public, so it can be tracked but not scored."""
    unread: tuple[str, ...] = ()
    """Names of further targets in the data set, whose results must not be taken for these."""

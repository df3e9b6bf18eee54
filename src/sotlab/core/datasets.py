"""The two kinds of data set: videos to learn from, and a benchmark to be scored on."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from sotlab.core.sequence import Sequence

HELD_OUT = "val"
"""The name of the benchmark that is made of held-out training videos."""
USUAL_EAO_LENGTHS = (115, 754)
"""Those of VOT2020 and later. Its toolkit is given 755, which its curve does not reach."""


@dataclass(frozen=True)
class TrainingVideos:
    train: list[Sequence]
    val: list[Sequence]
    """The tracks held out from training, which choose the best epoch."""
    masked_frames: int = 0
    """The number of frames left out of their tracks for having no usable box."""
    dropped_tracks: int = 0
    """The number of tracks left out for having fewer than two usable frames."""
    weights: Mapping[str, float] = field(default_factory=dict)
    """Each source's sampling weight in a mixture. Without any, all tracks are equally likely."""


class Rules(StrEnum):
    """The conventions that a benchmark's files and scores follow. See docs/protocol.md."""

    OTB = "otb"
    LASOT = "lasot"
    GOT10K = "got10k"
    VOT = "vot"
    PLAIN = "plain"

    @property
    def from_matlab(self) -> bool:
        """Whether a MATLAB toolkit's rules hold: 1-based, and scoring frames with no true box."""
        return self in (Rules.OTB, Rules.LASOT)

    @property
    def origin(self) -> int:
        return int(self.from_matlab)


@dataclass(frozen=True)
class Benchmark:
    name: str
    """The short name, which is the prefix of its logged scores."""
    label: str
    """The name that a reader sees, such as "OTB (15 of 100)"."""
    targets: list[Sequence]
    rules: Rules = Rules.OTB
    withheld: bool = False
    """Whether only the first boxes are public, so that it can be tracked but not scored."""
    unread: tuple[str, ...] = ()
    """The names of the data set's other targets, whose results must not be taken for these."""
    eao_lengths: tuple[int, int] = USUAL_EAO_LENGTHS
    """The shortest and the longest run that VOT's EAO averages over."""

"""One target in one video: what every reader produces."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from sotlab.core.boxes import Floats
from sotlab.core.errors import SotlabError
from sotlab.core.frames import Image, read_frame


@dataclass(frozen=True, eq=False)
class Sequence:
    """Per-frame data sits in arrays, which forked workers share without copying."""

    name: str
    folder: Path
    """Holds the frames. Targets of one video have the same folder."""
    files: NDArray[np.str_]
    """Empty where only the ground truth is at hand, which is enough to score boxes."""
    frame_numbers: NDArray[np.int64]
    """Positions in the video, which jump where a track has a gap."""
    boxes: Floats
    """(frames, 4) ground truth. NaN where the target is absent."""
    attributes: tuple[str, ...] = ()
    no_start: tuple[tuple[int, int], ...] = ()
    """The first and last frame numbers of stretches that are unfit to start a tracker in."""
    frame_size: tuple[int, int] | None = None
    """Width and height, where the data set states them."""

    def __post_init__(self) -> None:
        if self.name.encode(errors="replace").decode() != self.name:
            raise SotlabError(f"The name {self.name!a} is not UTF-8. Rename its folder.")

    def __len__(self) -> int:
        return len(self.boxes)

    def __getitem__(self, frames: slice | NDArray[np.bool_]) -> Self:
        return replace(
            self,
            files=self.files[frames] if self.has_frames else self.files,
            frame_numbers=self.frame_numbers[frames],
            boxes=self.boxes[frames],
        )

    @property
    def has_frames(self) -> bool:
        return len(self.files) > 0

    def without_frames(self) -> Self:
        return replace(self, files=self.files[:0])

    def path(self, index: int) -> Path:
        return self.folder / str(self.files[index])

    def frame(self, index: int) -> Image:
        return read_frame(self.path(index))

    def in_unit_steps(self) -> Self:
        """Renumber frames that are 5 apart as 0, 1, 2, with gaps only where the step is longer."""
        steps = np.diff(self.frame_numbers)
        usual = np.sort(steps)[(len(steps) - 1) // 2] if len(steps) else 1
        if usual <= 1:
            return self
        unit_steps = np.maximum(np.floor(steps / usual + 0.5), 1).astype(np.int64)
        return replace(self, frame_numbers=np.concatenate([[0], unit_steps.cumsum()]))

    def longest_stretch(self) -> Self:
        """The longest part without a gap."""
        gaps = np.flatnonzero(np.diff(self.frame_numbers) > 1) + 1
        edges = np.concatenate([[0], gaps, [len(self)]])
        longest = np.diff(edges).argmax()
        return self[edges[longest] : edges[longest + 1]]

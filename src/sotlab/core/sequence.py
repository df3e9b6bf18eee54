"""One target in one video: what every reader produces."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from sotlab.core.boxes import Floats
from sotlab.core.frames import Image, read_frame


@dataclass(frozen=True, eq=False)
class Sequence:
    """Per-frame data sits in arrays, which forked workers share without copying."""

    name: str
    folder: Path
    """Holds the frames. Targets of one video have the same folder."""
    files: NDArray[np.str_]
    frame_numbers: NDArray[np.int64]
    """Positions in the video, which jump where a track has a gap."""
    boxes: Floats
    """(frames, 4) ground truth."""
    attributes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, frames: slice) -> Self:
        return replace(
            self,
            files=self.files[frames],
            frame_numbers=self.frame_numbers[frames],
            boxes=self.boxes[frames],
        )

    def path(self, index: int) -> Path:
        return self.folder / str(self.files[index])

    def frame(self, index: int) -> Image:
        return read_frame(self.path(index))

    def longest_stretch(self) -> Self:
        """The longest part without a gap."""
        gaps = np.flatnonzero(np.diff(self.frame_numbers) > 1) + 1
        edges = np.concatenate([[0], gaps, [len(self)]])
        longest = np.diff(edges).argmax()
        return self[edges[longest] : edges[longest + 1]]

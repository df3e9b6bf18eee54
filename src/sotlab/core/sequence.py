"""The sequence, one target in one video, which every data set's reader produces."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from sotlab.core.boxes import Floats
from sotlab.core.errors import SotlabError
from sotlab.core.frames import Image, read_frame

_UNEVEN_STEPS = 4


@dataclass(frozen=True, eq=False)
class Sequence:
    """A target's frames and boxes, as arrays that forked workers share without copying."""

    name: str
    folder: Path
    """The folder of the frames. Targets of one video have the same folder."""
    files: NDArray[np.str_]
    """The frames' file names. There are none in a copy that has only the ground truth."""
    frame_numbers: NDArray[np.int64]
    """The frames' positions in the video, which jump where a track has a gap."""
    boxes: Floats
    """The (frames, 4) ground truth, with NaN where the target is absent."""
    attributes: tuple[str, ...] = ()
    no_start: tuple[tuple[int, int], ...] = ()
    """The first and last frame numbers of stretches that are unfit to start a tracker in."""
    frame_size: tuple[int, int] | None = None
    """The frames' width and height, where the data set states them."""
    source: str = ""
    """The name of its data set in a mixture."""
    anchors: tuple[tuple[int, int], ...] = ()
    """The first and last position of each multi-start run. A backward run's first is larger."""
    outline: tuple[NDArray[np.float32], ...] = ()
    """A still object's shape, as (corners, 2) polygons. One inside another is a hole."""
    regions: NDArray[np.object_] | None = None
    """Each frame's polygon, mask or box in VOT's notation, where `boxes` only bounds it."""

    def __post_init__(self) -> None:
        if self.name.encode(errors="replace").decode() != self.name:
            raise SotlabError(f"The name {self.name!a} is not UTF-8. Rename its folder.")

    def __len__(self) -> int:
        return len(self.boxes)

    def __getitem__(self, frames: slice | NDArray[np.bool_] | NDArray[np.intp]) -> Self:
        return replace(
            self,
            files=self.files[frames] if self.has_frames else self.files,
            frame_numbers=self.frame_numbers[frames],
            boxes=self.boxes[frames],
            regions=None if self.regions is None else self.regions[frames],
        )

    @property
    def has_frames(self) -> bool:
        return len(self.files) > 0

    @property
    def is_still(self) -> bool:
        """Tell whether this is an object in a still image, which is a track of one frame."""
        return len(self.files) == 1

    @property
    def video(self) -> tuple[Path, str]:
        """Return a key that the targets of one video, or of one still image, share."""
        return self.folder, str(self.files[0]) if self.is_still else ""

    def without_frames(self) -> Self:
        return replace(self, files=self.files[:0])

    def path(self, index: int) -> Path:
        return self.folder / str(self.files[index])

    def frame(self, index: int) -> Image:
        return read_frame(self.path(index))

    def in_unit_steps(self) -> Self:
        """Renumber frames that are 5 apart as 0, 1, 2, with gaps only where the step is longer.

        The usual step is the lower quartile. Among uneven steps, a gap is over four times that.
        """
        steps = np.diff(self.frame_numbers)
        usual = max(np.sort(steps)[(len(steps) - 1) // 4], 1) if len(steps) else 1
        unit_steps = np.maximum(np.floor(steps / usual + 0.5), 1).astype(np.int64)
        if (unit_steps == 1).sum() < 0.75 * len(steps):
            unit_steps[unit_steps <= _UNEVEN_STEPS] = 1
        if (unit_steps >= steps).all():
            return self
        return replace(self, frame_numbers=np.concatenate([[0], unit_steps.cumsum()]))

    def longest_stretch(self) -> Self:
        """Return the longest part without a gap."""
        gaps = np.flatnonzero(np.diff(self.frame_numbers) > 1) + 1
        edges = np.concatenate([[0], gaps, [len(self)]])
        longest = np.diff(edges).argmax()
        return self[edges[longest] : edges[longest + 1]]

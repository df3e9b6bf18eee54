"""Still images as training data. Each object is a track of one frame."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from sotlab.core.boxes import Floats, box_around, centres
from sotlab.core.datasets import TrainingVideos
from sotlab.core.errors import counted
from sotlab.core.findings import Findings
from sotlab.core.frames import Image
from sotlab.core.sequence import Sequence
from sotlab.datasets.tracks import split_videos

_SMALLEST_SIDE = 4
_CLIP_FRAMES = 20
_PAN, _LOG_ZOOM = 0.4, 0.2


class StillObject(NamedTuple):
    box: Floats
    outline: tuple[NDArray[np.float32], ...]


def still_tracks(folder: Path, file: str, objects: list[StillObject]) -> list[Sequence]:
    """Make a track of each object in an image that is large enough to be seen."""
    files, numbers = np.array([file]), np.zeros(1, np.int64)
    return [
        Sequence(f"{file}#{number}", folder, files, numbers, box[None], outline=outline)
        for number, (box, outline) in enumerate(objects)
        if np.isfinite(box).all() and box[2:].min() >= _SMALLEST_SIDE
    ]


def split_stills(
    tracks: list[Sequence], held_out: float, folder: Path, findings: Findings
) -> TrainingVideos:
    if len(images := {track.video for track in tracks}) < 2:
        findings.defect(
            f"data.root={folder} has {counted(len(images), 'image')} with a labelled object. "
            "Training needs two: one to learn from, and one to hold out. task=check tells more."
        )
    return TrainingVideos(*split_videos(tracks, held_out))


@dataclass(frozen=True, eq=False)
class PannedStill(Sequence):
    """A clip that pans and zooms over a still image, so that a tracker can be scored on it."""

    still_box: Floats = field(kw_only=True)

    @classmethod
    def of(cls, still: Sequence) -> "PannedStill":
        box, numbers = still.boxes[0], np.arange(_CLIP_FRAMES)
        waves = np.sin(np.outer(numbers, [0.3, 0.45, 0.2]))
        boxes = box_around(
            centres(box) + _PAN * box[2:] * waves[:, :2], box[2:] * np.exp(_LOG_ZOOM * waves[:, 2:])
        )
        files = still.files.repeat(_CLIP_FRAMES)
        return cls(still.name, still.folder, files, numbers, boxes, still_box=box)

    def frame(self, index: int) -> Image:
        image, box = super().frame(index), self.boxes[index]
        zoom = box[2:] / self.still_box[2:]
        # OpenCV puts pixel centres on whole numbers, and ours lie half a pixel further.
        warp = np.column_stack([np.diag(zoom), box[:2] - 0.5 - zoom * (self.still_box[:2] - 0.5)])
        moved = cv2.warpAffine(image, warp, image.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
        return np.asarray(moved, np.uint8)

"""Writing generated videos in the VID and OTB layouts, so that the real readers read them."""

from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np

from sotlab.core.box_files import format_boxes
from sotlab.core.frames import encode_image
from sotlab.datasets.generated.scene import TARGET, Shot
from sotlab.datasets.vid_writer import write_vid_frame

_LEAST_VISIBLE = 0.5
_JPEG_QUALITY = 85


def write_vid_video(root: Path, split: str, name: str, shots: Iterable[Shot]) -> None:
    """Write each actor as a track, with gaps where it is mostly hidden."""
    for number, shot in enumerate(shots):
        boxes = {
            track: box
            for track, box in enumerate(shot.boxes)
            if shot.visible[track] >= _LEAST_VISIBLE
        }
        write_vid_frame(root, f"{split}/{name}", number, _jpeg(shot), boxes)


def write_otb_video(root: Path, name: str, shots: Iterable[Shot]) -> None:
    images = root / name / "img"
    images.mkdir(parents=True)
    boxes = []
    for number, shot in enumerate(shots, start=1):
        (images / f"{number:04d}.jpg").write_bytes(_jpeg(shot))
        boxes.append(shot.boxes[TARGET])
    (root / name / "groundtruth_rect.txt").write_text(format_boxes(np.array(boxes)))


def _jpeg(shot: Shot) -> bytes:
    return encode_image(shot.image, ".jpg", (cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY))

"""Writes generated videos as VID and OTB lay out theirs, so that the real readers read them."""

from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np

from sotlab.core.box_files import format_boxes
from sotlab.core.frames import Image
from sotlab.datasets.generated.scene import TARGET, Shot

_LEAST_VISIBLE = 0.5
_JPEG_QUALITY = 85


def write_vid_video(root: Path, split: str, name: str, shots: Iterable[Shot]) -> None:
    """Each actor is a track, with gaps where it is mostly hidden."""
    images, annotations = (root / kind / "VID" / split / name for kind in ("Data", "Annotations"))
    images.mkdir(parents=True)
    annotations.mkdir(parents=True)
    for number, shot in enumerate(shots):
        _write_jpeg(images / f"{number:06d}.JPEG", shot.image)
        objects = "".join(
            f"<object><trackid>{track}</trackid><bndbox><xmin>{x}</xmin><ymin>{y}</ymin>"
            f"<xmax>{x + w - 1}</xmax><ymax>{y + h - 1}</ymax></bndbox></object>\n"
            for track, (x, y, w, h) in enumerate(shot.boxes.astype(int))
            if shot.visible[track] >= _LEAST_VISIBLE
        )
        (annotations / f"{number:06d}.xml").write_text(f"<annotation>\n{objects}</annotation>\n")


def write_otb_video(root: Path, name: str, shots: Iterable[Shot]) -> None:
    images = root / name / "img"
    images.mkdir(parents=True)
    boxes = []
    for number, shot in enumerate(shots, start=1):
        _write_jpeg(images / f"{number:04d}.jpg", shot.image)
        boxes.append(shot.boxes[TARGET])
    (root / name / "groundtruth_rect.txt").write_text(format_boxes(np.array(boxes)))


def _write_jpeg(path: Path, image: Image) -> None:
    quality = [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY]
    _, encoded = cv2.imencode(".jpg", cv2.cvtColor(image, cv2.COLOR_RGB2BGR), quality)
    path.write_bytes(encoded.tobytes())

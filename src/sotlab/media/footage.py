"""What any source of frames gives, and a folder of images as one."""

from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from sotlab.core.errors import require
from sotlab.core.frames import Image, numbered_files, read_frame

USUAL_RATE = Fraction(30)


class Frame(NamedTuple):
    image: Image
    """Upright."""
    time: Fraction
    """Seconds since the first frame."""
    pixel_aspect: Fraction = Fraction(1)

    def sized_as(self, other: "Frame") -> "Frame":
        if self.image.shape == other.image.shape:
            return self
        image = cv2.resize(self.image, other.image.shape[1::-1], interpolation=cv2.INTER_AREA)
        return self._replace(image=np.asarray(image, np.uint8))


class Footage(NamedTuple):
    frames: Iterator[Frame]
    """Raises a SotlabError where the footage turns out to be damaged."""
    rate: Fraction
    """Frames a second, on average."""
    length: int | None
    """If it is stated."""


def folder_footage(folder: Path, rate: Fraction) -> Footage:
    names = numbered_files(folder)
    if len(names) < 2 and (folder / "img").is_dir():  # As in OTB and LaSOT.
        return folder_footage(folder / "img", rate)
    require(
        bool(names),
        f"video={folder} holds no numbered images, such as 0001.jpg. Name a folder of frames, or "
        "a video file.",
    )
    images = (read_frame(folder / name) for name in names.values())
    return Footage((Frame(image, at / rate) for at, image in enumerate(images)), rate, len(names))

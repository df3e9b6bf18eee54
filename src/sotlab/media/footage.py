"""The types that every source of frames yields, and photos as such a source."""

from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import PIL.Image

from sotlab.core.errors import require
from sotlab.core.frame_files import IMAGE_SUFFIXES, frame_files, frames_folder
from sotlab.core.frames import Image, read_frame

USUAL_RATE = Fraction(30)
_PHOTO_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP")


class Frame(NamedTuple):
    image: Image
    """The image as a viewer shows it: upright, and with square pixels."""
    time: Fraction
    """The time since the first frame, in seconds."""

    def sized_as(self, other: "Frame") -> "Frame":
        if self.image.shape == other.image.shape:
            return self
        image = cv2.resize(self.image, other.image.shape[1::-1], interpolation=cv2.INTER_AREA)
        return self._replace(image=np.asarray(image, np.uint8))


class Footage(NamedTuple):
    frames: Iterator[Frame]
    """The frames. Iterating raises a SotlabError where the footage turns out to be damaged."""
    rate: Fraction
    """The mean number of frames a second."""
    length: int | None
    """The number of frames, if the source states it."""


def is_photo(path: Path) -> bool:
    """Tell a still image from an animation, and from a video that starts with a JPEG."""
    if path.suffix.lower() not in IMAGE_SUFFIXES:
        return False
    try:
        with PIL.Image.open(path, formats=_PHOTO_FORMATS) as image:
            return image.format != "PNG" or not getattr(image, "is_animated", False)
    except PIL.Image.DecompressionBombError:
        return True  # Reading it reports the limit.
    except (OSError, ValueError):
        return False


def folder_footage(folder: Path, rate: Fraction) -> Footage:
    folder = frames_folder(folder)
    names = frame_files(folder)
    require(
        bool(names), f"video={folder} holds no images. Name a folder of frames, or a video file."
    )
    return photo_footage([folder / name for name in names.values()], rate)


def photo_footage(paths: list[Path], rate: Fraction) -> Footage:
    images = (read_frame(path, upright=True) for path in paths)
    return Footage((Frame(image, at / rate) for at, image in enumerate(images)), rate, len(paths))

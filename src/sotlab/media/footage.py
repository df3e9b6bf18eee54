"""What any source of frames gives, and a folder of images as one."""

from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from sotlab.core.errors import require
from sotlab.core.frames import Image, numbered_files, read_frame


class Frame(NamedTuple):
    image: Image
    """Upright."""
    time: Fraction
    """Seconds since the first frame."""


class Footage(NamedTuple):
    frames: Iterator[Frame]
    """Raises a SotlabError where the footage turns out to be damaged."""
    rate: Fraction
    """Frames a second, on average."""
    length: int | None
    """If it is stated."""
    pixel_aspect: Fraction = Fraction(1)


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

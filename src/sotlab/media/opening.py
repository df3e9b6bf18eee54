"""Opening whatever a user names as a video."""

from contextlib import AbstractContextManager, nullcontext
from fractions import Fraction
from pathlib import Path

from sotlab.core.errors import SotlabError, require
from sotlab.core.files import exists
from sotlab.media.footage import USUAL_RATE, Footage, Frame, folder_footage, is_photo, photo_footage
from sotlab.media.reading import file_footage


def open_footage(path: Path, frame_rate: float | None) -> AbstractContextManager[Footage]:
    require(exists(path), f"video={path} does not exist. Name a video file or a folder of frames.")
    rate = Fraction(frame_rate).limit_denominator(1001) if frame_rate else None
    if path.is_dir():
        return nullcontext(folder_footage(path, rate or USUAL_RATE))
    if is_photo(path):
        return nullcontext(photo_footage([path], rate or USUAL_RATE))
    return file_footage(path, rate)


def first_frame(footage: Footage, video: object) -> Frame:
    if (first := next(footage.frames, None)) is None:
        raise SotlabError(f"video={video} holds no frame, or is cut off. Copy it again.")
    height, width = first.image.shape[:2]
    require(
        min(width, height) > 1,
        f"video={video} is {width}x{height}, too thin to track in. Name a video of at least "
        "2 pixels a side.",
    )
    return first

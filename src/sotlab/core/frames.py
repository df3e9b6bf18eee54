"""Finding, decoding and encoding a video's image files."""

import os
import re
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from sotlab.core.errors import FrameError, SotlabError

Image = NDArray[np.uint8]
"""(H, W, 3) RGB."""

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp")

# In spite of their names, these flags say nothing about colour.
_REDUCED = {
    1: 0,
    2: cv2.IMREAD_REDUCED_GRAYSCALE_2,
    4: cv2.IMREAD_REDUCED_GRAYSCALE_4,
    8: cv2.IMREAD_REDUCED_GRAYSCALE_8,
}
_NUMBERED_STEM = re.compile(r"(?!\.)(.*?)(\d+)")


def numbered_files(folder: Path, suffixes: tuple[str, ...] = IMAGE_SUFFIXES) -> dict[int, str]:
    """The names of a folder's frames by frame number, in numeric order, without strays."""
    series: dict[str, list[tuple[int, str]]] = defaultdict(list)
    for name in sorted(os.listdir(folder)):
        stem, suffix = os.path.splitext(name)
        if suffix.lower() in suffixes and (match := _NUMBERED_STEM.fullmatch(stem)):
            # cam1_0007 is a frame among its like. Among 0001 and 0002, "0001 2" is a stray copy.
            prefix = match[1] if re.search(r"\d", match[1]) else ""
            series[prefix].append((int(match[2]), name))
    names: dict[int, str] = {}
    for number, name in max(series.values(), key=len, default=[]):
        if number in names:
            raise SotlabError(
                f"{folder} has two files for frame {number}: {names[number]} and {name}. "
                "Remove one of them."
            )
        names[number] = name
    return dict(sorted(names.items()))


def read_frame(path: str | Path, reduction: int = 1) -> Image:
    """A reduction of 2, 4 or 8 divides the sides."""
    try:
        encoded = np.fromfile(path, dtype=np.uint8)
    except OSError as error:
        raise FrameError(f"Cannot read the frame {path}: {error.strerror}. Restore it.") from error
    return decode_image(encoded, path, reduction)


def decode_image(encoded: NDArray[np.uint8], path: str | Path, reduction: int = 1) -> Image:
    # Unlike imread, imdecode refuses half a JPEG. Boxes refer to the stored pixels, not to EXIF's.
    flags = cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION | _REDUCED[reduction]
    image = cv2.imdecode(encoded, flags) if encoded.size else None
    if image is None:
        raise FrameError(
            f"The frame {path} is empty, cut off or not an image. Replace it with a whole copy."
        )
    return np.asarray(image, dtype=np.uint8)


def encode_image(image: Image, suffix: str, options: tuple[int, ...] = ()) -> bytes:
    """`options` are OpenCV's pairs of IMWRITE flag and value."""
    return cv2.imencode(suffix, cv2.cvtColor(image, cv2.COLOR_RGB2BGR), options)[1].tobytes()

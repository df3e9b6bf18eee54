"""Decodes and encodes a video's image files."""

import io
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
from numpy.typing import NDArray

from sotlab.core.errors import FrameError

Image = NDArray[np.uint8]
"""An RGB image of shape (H, W, 3)."""

_JPEG_START, _JPEG_END = b"\xff\xd8", b"\xff\xd9"
_MAX_SIDE = 16_384
_MAX_PIXELS = 150_000_000
_SIZE_LIMIT = f"the limit of {_MAX_SIDE:,} pixels a side and {_MAX_PIXELS:,} in all. Scale it down."
# In spite of their names, these flags say nothing about colour.
_REDUCED = {
    1: 0,
    2: cv2.IMREAD_REDUCED_GRAYSCALE_2,
    4: cv2.IMREAD_REDUCED_GRAYSCALE_4,
    8: cv2.IMREAD_REDUCED_GRAYSCALE_8,
}


def read_frame(path: str | Path, reduction: int = 1, upright: bool = False) -> Image:
    """Read an image file. A reduction of 2, 4 or 8 divides the sides.

    Benchmarks' boxes refer to the stored pixels. `upright` applies the EXIF orientation instead,
    as a viewer does.
    """
    return decode_image(_content(path), path, reduction, upright)


def verified_size(path: str | Path, quickly: bool = False) -> tuple[int, int]:
    """Return an image's width and height, once it has proved to be readable to its end.

    With `quickly`, a JPEG that has its header and its end mark is not decoded.
    """
    encoded = _content(path)
    size = _checked_size(encoded, path)
    if size is None or not encoded.startswith(_JPEG_START):
        height, width, _ = _decoded(encoded, path, reduction=1).shape
        return width, height
    if not (quickly and encoded.endswith(_JPEG_END)):
        _decoded(encoded, path, reduction=8)  # This reads all the data, in half the time.
    return size


def decode_image(
    encoded: bytes, path: str | Path, reduction: int = 1, upright: bool = False
) -> Image:
    _checked_size(encoded, path)
    return _decoded(encoded, path, reduction, upright)


def _decoded(encoded: bytes, path: str | Path, reduction: int, upright: bool = False) -> Image:
    flags = cv2.IMREAD_COLOR_RGB | _REDUCED[reduction]
    flags |= 0 if upright else cv2.IMREAD_IGNORE_ORIENTATION
    # Unlike imread, imdecode refuses half a JPEG.
    with suppress(cv2.error):
        content = np.frombuffer(encoded, np.uint8)
        if (image := cv2.imdecode(content, flags)) is not None:
            # Cameras store 12 bits in 16, of which the top 8 are nearly black.
            deep = cv2.imdecode(content, flags | cv2.IMREAD_ANYDEPTH) if image.max() <= 16 else None
            if deep is not None and deep.dtype == np.uint16 and deep.max() < 2**12:
                image = deep // 16
            return np.asarray(image, dtype=np.uint8)
    raise FrameError(
        f"The frame {path} is empty, cut off or in an unknown format. Replace it with a whole "
        "JPEG or PNG."
    )


def encode_image(image: Image, suffix: str, options: tuple[int, ...] = ()) -> bytes:
    """Encode an image in the format of `suffix`. `options` are OpenCV's IMWRITE pairs."""
    return cv2.imencode(suffix, cv2.cvtColor(image, cv2.COLOR_RGB2BGR), options)[1].tobytes()


def require_frame_size(width: int, height: int, source: object) -> None:
    if max(width, height) > _MAX_SIDE or width * height > _MAX_PIXELS:
        raise FrameError(f"{source} is {width}x{height}, which is over {_SIZE_LIMIT}")


def _content(path: str | Path) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise FrameError(f"Cannot read the frame {path}: {error.strerror}. Restore it.") from error


def _checked_size(encoded: bytes, path: str | Path) -> tuple[int, int] | None:
    """Return the header's size. Refuse an oversized image before its pixels take any memory."""
    try:
        size = PIL.Image.open(io.BytesIO(encoded)).size
    except PIL.Image.DecompressionBombError as error:
        raise FrameError(f"The frame {path} is over {_SIZE_LIMIT}") from error
    except (OSError, ValueError):
        return None  # The decoder reports a damaged file.
    require_frame_size(*size, f"The frame {path}")
    return size

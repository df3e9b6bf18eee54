"""A figure as pixels, and pixels as PNG."""

import io
import struct
from functools import lru_cache

import cv2
import numpy as np
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.figure import Figure
from PIL.PngImagePlugin import putchunk

from sotlab.core.frames import Image, encode_image

DPI = 160

_PNG_HEADER_BYTES = 33
_METRES_IN_AN_INCH = 0.0254


class Photo(Artist):
    """An image at the figure's top, pixel for pixel. `imshow` would resample it in floats."""

    zorder = -1

    def __init__(self, image: Image) -> None:
        super().__init__()
        self.image = image

    def draw(self, renderer: RendererBase) -> None:
        upwards = cv2.cvtColor(self.image[::-1], cv2.COLOR_RGB2RGBA)
        bottom = renderer.get_canvas_width_height()[1] - len(self.image)
        renderer.draw_image(renderer.new_gc(), 0, bottom, upwards)


def rasterise(figure: Figure) -> Image:
    figure.set_dpi(DPI)
    renderer = _renderer(*map(round, figure.bbox.size))
    renderer.clear()  # type: ignore[no-untyped-call]
    figure.draw(renderer)
    pixels = np.asarray(renderer.buffer_rgba())  # type: ignore[no-untyped-call]
    return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB), np.uint8)


def as_png(image: Image) -> bytes:
    """Encode in OpenCV, which takes half of Pillow's time but leaves out the resolution."""
    encoded, content = encode_image(image, ".png"), io.BytesIO()
    dots = round(DPI / _METRES_IN_AN_INCH)
    putchunk(content, b"pHYs", struct.pack(">IIB", dots, dots, 1))
    return encoded[:_PNG_HEADER_BYTES] + content.getvalue() + encoded[_PNG_HEADER_BYTES:]


@lru_cache(maxsize=8)
def _renderer(width: int, height: int) -> RendererAgg:
    """Keep a renderer for each size, since Matplotlib remembers by it how large each text is."""
    return RendererAgg(width, height, DPI)  # type: ignore[no-untyped-call]

"""Saving a figure as PDF and PNG, and embedding it in the page."""

import base64
import io
import re
from pathlib import Path

import numpy as np
import PIL.Image
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from sotlab.core.files import write_bytes
from sotlab.report.blocks import Picture

DPI = 160


def file_name(*parts: str) -> str:
    """Join the parts into a name that is safe on any system, and in LaTeX's \\includegraphics."""
    return re.sub(r"[\W_]+", "-", "-".join(part[:40] for part in parts)).strip("-").lower()


def rasterise(figure: Figure) -> PIL.Image.Image:
    figure.set_dpi(DPI)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()  # type: ignore[no-untyped-call]
    pixels = np.asarray(canvas.buffer_rgba())  # type: ignore[no-untyped-call]
    return PIL.Image.fromarray(pixels).convert("RGB")


def encode(image: PIL.Image.Image, kind: str, **options: object) -> bytes:
    content = io.BytesIO()
    image.save(content, kind, **options)
    return content.getvalue()


class FigureFiles:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._taken: set[str] = set()

    def save(self, figure: Figure, name: str, description: str) -> Picture:
        while name in self._taken:  # Two targets' names may differ only in what a file name drops.
            name += "-again"
        self._taken.add(name)
        image = rasterise(figure)
        has_photos = any(axes.images for axes in figure.axes)
        png = encode(image, "png", dpi=(DPI, DPI), compress_level=2)
        if has_photos:  # Matplotlib would store them without loss, at five times the size.
            pdf = encode(image, "pdf", resolution=DPI, quality=92, subsampling=0, title=name)
        else:
            pdf = _vector_pdf(figure)
        write_bytes(self.folder / f"{name}.png", png)
        write_bytes(self.folder / f"{name}.pdf", pdf)
        return Picture(name, description, _data_url(image, has_photos))


def _vector_pdf(figure: Figure) -> bytes:
    """Draw into memory, since Matplotlib turns a failed write into an AttributeError."""
    content = io.BytesIO()
    figure.savefig(content, format="pdf", metadata={"CreationDate": None})
    return content.getvalue()


def _data_url(image: PIL.Image.Image, has_photos: bool) -> str:
    """Embed an image as WebP, small enough that a page on a hundred targets can be mailed."""
    quality = 70 if has_photos else 20
    packed = encode(image, "webp", lossless=not has_photos, quality=quality, method=2)
    return f"data:image/webp;base64,{base64.b64encode(packed).decode()}"

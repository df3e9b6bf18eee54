"""Saving a figure as PDF and PNG, and embedding it in the page."""

import base64
import io
from pathlib import Path
from typing import NamedTuple

import PIL.Image
from matplotlib.figure import Figure

from sotlab.core.files import write_bytes
from sotlab.core.processes import forked_map, usual_processes
from sotlab.core.progress import progress
from sotlab.report.blocks import Picture
from sotlab.report.raster import DPI, Photo, as_png, rasterise
from sotlab.report.style import house_style


class SavedPicture(NamedTuple):
    name: str
    data_url: str


def save_pictures(folder: Path, pictures: list[Picture]) -> dict[Picture, SavedPicture]:
    """Draw the pictures and write their files, on all cores."""
    names: dict[str, Picture] = {}
    for picture in pictures:
        name = picture.name
        while name in names:  # Two targets' names may differ only in what a file name drops.
            name += "-again"
        names[name] = picture

    def save(name: str) -> SavedPicture:
        return SavedPicture(name, save_figure(folder, names[name].draw(), name))

    with house_style():
        saved = forked_map(save, list(names), usual_processes())
        drawn = progress("Drawing", saved, total=len(names), unit="figure")
        return {pictures[at]: one for at, one in drawn}


def save_figure(folder: Path, figure: Figure, name: str) -> str:
    """Write a figure's PNG and PDF, and return its data URL."""
    pixels = rasterise(figure)
    image = PIL.Image.fromarray(pixels)
    # The page gets smaller copies, so that one on a hundred targets can be mailed.
    if any(isinstance(one, Photo) for one in figure.artists):
        # Matplotlib would store photos without loss, at five times the size.
        pdf = _encode(image, "pdf", resolution=DPI, quality=92, subsampling=0, title=name)
        kind, small = "jpeg", _encode(image, "jpeg", quality=60, optimize=True)
    else:
        pdf, few_colours = _vector_pdf(figure), image.quantize(method=PIL.Image.Quantize.FASTOCTREE)
        kind, small = "png", _encode(few_colours, "png", compress_level=1)
    write_bytes(folder / f"{name}.png", as_png(pixels))
    write_bytes(folder / f"{name}.pdf", pdf)
    return f"data:image/{kind};base64,{base64.b64encode(small).decode()}"


def _encode(image: PIL.Image.Image, kind: str, **options: object) -> bytes:
    content = io.BytesIO()
    image.save(content, kind, **options)
    return content.getvalue()


def _vector_pdf(figure: Figure) -> bytes:
    """Draw into memory, since Matplotlib turns a failed write into an AttributeError."""
    content = io.BytesIO()
    figure.savefig(content, format="pdf", metadata={"CreationDate": None})
    return content.getvalue()

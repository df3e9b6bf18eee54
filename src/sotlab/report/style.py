"""How figures look, and each tracker's colour throughout a report."""

import colorsys
import logging
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import matplotlib.style
from matplotlib.colors import to_hex

from sotlab.report.fonts import font_families

INK = "#1f2933"
GREY = "#7b8794"

_COLOURS = (
    *("#e6194b", "#1f78ff", "#17a34a", "#ff9500", "#a445ed"),
    *("#00b8c4", "#9a6324", "#a3b300", "#f545c0", "#5b6b8c"),
)
_DASHES = ("-", "--", "-.", ":")
_MARKERS = "os^Dv<>PX"
_GOLDEN_RATIO = (1 + 5**0.5) / 2
_LONGEST_LABEL = 36

DISTINCT_COLOURS = len(_COLOURS)


class Pen(NamedTuple):
    colour: str
    dash: Any = "-"


TRUTH = Pen("white", "--")


def pens_for(names: Iterable[str]) -> dict[str, Pen]:
    """Give each tracker a colour of its own. A page calls this once, for all its figures."""
    return {
        name: Pen(_colour(index), _DASHES[index // len(_COLOURS) % len(_DASHES)])
        for index, name in enumerate(dict.fromkeys(names))
    }


def line_style(number: int) -> tuple[str, str]:
    """Return a marker and a dash that tell lines apart where colours stand for trackers."""
    return _MARKERS[number % len(_MARKERS)], _DASHES[number % len(_DASHES)]


def _colour(index: int) -> str:
    """Beyond the palette, take darker hues in steps of the golden ratio, which never repeat."""
    if index < len(_COLOURS):
        return _COLOURS[index]
    return to_hex(colorsys.hsv_to_rgb(index * _GOLDEN_RATIO % 1, 0.9, 0.45 + 0.1 * (index % 3)))


def short(name: str, length: int = _LONGEST_LABEL) -> str:
    """Shorten a name by dropping an arm's groups, then its keys, then cutting the middle."""
    for dispensable in (r"(?<!\S)(\w+\.)+(?=\w+=)", r"(?<!\S)\w+="):
        if len(name) > length:
            name = re.sub(dispensable, "", name)
    half = length // 2
    return name if len(name) <= length else f"{name[: half - 1]}…{name[-half:]}"


@contextmanager
def house_style() -> Iterator[None]:
    logging.getLogger("fontTools").setLevel(logging.ERROR)  # It logs the making of every PDF.
    settings = {
        "text.parse_math": False,  # A name with dollar signs stays text.
        "font.family": font_families(),
        "font.size": 8.5,
        "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
        "text.color": INK,
        "axes.edgecolor": GREY,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlesize": 9.5,
        "axes.titley": 1.0,  # Otherwise every title is measured, to keep it clear of the ticks.
        "axes.grid": True,
        "grid.color": "#e9edf1",
        "legend.fontsize": 7.5,
        "legend.framealpha": 0.85,
        "legend.edgecolor": "none",
        "legend.labelspacing": 0.3,
        "lines.linewidth": 1.6,
    }
    with matplotlib.style.context(["default", settings]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="Glyph .* missing from")
        yield

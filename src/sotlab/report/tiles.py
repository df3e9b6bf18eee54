"""Grids of video frames with boxes on them."""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import cv2
import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.patheffects import withStroke
from matplotlib.transforms import Affine2D, Bbox, Transform, TransformedBbox

from sotlab.core.boxes import Floats, centres, touches_frame
from sotlab.core.crops import Window, crop
from sotlab.core.errors import FrameError
from sotlab.core.frames import Image
from sotlab.core.heat_maps import heat_map
from sotlab.core.sequence import Sequence
from sotlab.core.tracker import Response
from sotlab.report.raster import DPI, Photo
from sotlab.report.style import TRUTH, Pen, short

COLUMNS = 6

_PAGE_WIDTH = 12 * DPI
_GAP = 6
_CAPTION = 30
_LEGEND_ROW = 34
_LEGEND_KEY = 80
_LETTER = 10
_RESPONSE_SIDE = 320
_OUTLINE = [withStroke(linewidth=2.2, foreground="black", alpha=0.7)]


class Tile(NamedTuple):
    image: Image
    caption: str
    boxes: list[tuple[Floats, Pen]]


def frame_tile(sequence: Sequence, at: int, caption: str, boxes: list[tuple[Floats, Pen]]) -> Tile:
    """Return a frame's tile, with the true box drawn beneath the others."""
    try:
        image = sequence.frame(at)
    except FrameError:
        return Tile(np.full((90, 120, 3), 200, np.uint8), f"{caption}: unreadable", [])
    return Tile(image, caption, [(sequence.boxes[at], TRUTH), *boxes])


def blank_tile(like: Tile) -> Tile:
    return Tile(np.full_like(like.image, 255), "", [])


def close_up(tile: Tile) -> Tile:
    """Crop a tile to the part around its boxes, keeping the frame's aspect ratio."""
    frame = np.array(tile.image.shape[1::-1])
    boxes = np.array([box for box, _ in tile.boxes if touches_frame(box, frame)])
    if not len(boxes):
        return tile
    near, far = boxes[:, :2].min(axis=0), (boxes[:, :2] + boxes[:, 2:]).max(axis=0)
    size = np.ceil(frame * np.clip(2 * ((far - near) / frame).max(), 0.25, 1)).astype(int)
    left, top = np.clip((near + far - size) / 2, 0, frame - size).astype(int)
    image = tile.image[top : top + size[1], left : left + size[0]]
    return Tile(image, tile.caption, [(box - (left, top, 0, 0), pen) for box, pen in tile.boxes])


def response_tile(tile: Tile, response: Response, first: bool = False) -> Tile:
    """Overlay a response map, scaled to its own range, on the frame around its region.

    With `first` there is no map, to show the target as the tracker was given it.
    """
    side = _RESPONSE_SIDE
    window = Window(centres(response.region), np.full(2, 1.5 * response.region[2:].max()))

    def placed(box: Floats) -> Floats:
        corner = window.offset_of(box[:2], side) + side / 2
        return np.append(corner, box[2:] * side / window.size)

    image = crop(tile.image, window, side)
    if not first:
        left, top, width, height = np.maximum(placed(response.region).round().astype(int), 1)
        finite = np.nan_to_num(response.scores, posinf=0, neginf=0).astype(np.float32)
        scores = cv2.resize(finite, (width, height), interpolation=cv2.INTER_CUBIC)
        region = image[top : top + height, left : left + width]
        region[:] = 0.3 * region + 0.7 * heat_map(scores)
    return Tile(image, tile.caption, [(placed(box), pen) for box, pen in tile.boxes])


def draw_tiles(tiles: list[Tile], legend: Mapping[str, Pen], columns: int = COLUMNS) -> Figure:
    width = _PAGE_WIDTH // columns - _GAP
    aspects = [tile.image.shape[0] / tile.image.shape[1] for tile in tiles]
    height = max(round(width * min(float(np.median(aspects)), 1.0)), 1)
    row_height = _CAPTION + height + _GAP
    names = [short(name) for name in legend]
    legend_columns = _PAGE_WIDTH // (_LEGEND_KEY + _LETTER * max(map(len, names), default=0))
    legend_height = _LEGEND_ROW * math.ceil(len(names) / legend_columns)
    sheet_height = math.ceil(len(tiles) / columns) * row_height
    sheet = np.full((sheet_height, _PAGE_WIDTH, 3), 255, np.uint8)

    total = sheet_height + legend_height
    figure = Figure((_PAGE_WIDTH / DPI, total / DPI))
    # This takes the sheet's pixels, counted from its top, to the figure's.
    inches = Affine2D().scale(1 / DPI, -1 / DPI).translate(0, total / DPI)
    to_figure = inches + figure.dpi_scale_trans
    for index, tile in enumerate(tiles):
        row, column = divmod(index, columns)
        left, top = column * (width + _GAP), row * row_height + _CAPTION
        caption = short(tile.caption, width // _LETTER)
        figure.text(left, top - 7, caption, size=7.5, transform=to_figure)
        cell = sheet[top : top + height, left : left + width]
        for outline in _place(tile, cell, Affine2D().translate(left, top) + to_figure):
            figure.add_artist(outline)
    figure.add_artist(Photo(sheet))
    if legend:
        lines = [
            Line2D([], [], color=pen.colour, ls=pen.dash, lw=1.2, path_effects=_effects(pen))
            for pen in legend.values()
        ]
        figure.legend(lines, names, loc="lower left", ncols=legend_columns, borderaxespad=0)
    return figure


def draw_picture(image: Image) -> Figure:
    figure = Figure(np.array(image.shape[1::-1]) / DPI)
    figure.add_artist(Photo(image))
    return figure


def _place(tile: Tile, cell: Image, to_figure: Transform) -> Iterator[Rectangle]:
    """Scale a tile into its cell of the sheet, and yield the outlines of its boxes."""
    frame = np.array(tile.image.shape[1::-1])
    zoom = (np.array(cell.shape[1::-1]) / frame).min()
    width, height = np.maximum(frame * zoom, 1).round().astype(int).tolist()
    shrinking = cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
    cell[:height, :width] = cv2.resize(tile.image, (width, height), interpolation=shrinking)
    border = TransformedBbox(Bbox.from_bounds(0, 0, width, height), to_figure)
    for box, pen in tile.boxes:
        if touches_frame(box, frame):
            x, y, w, h = box * zoom
            outline = Rectangle((x, y), w, h, fill=False, transform=to_figure, clip_box=border)
            outline.set(ec=pen.colour, ls=pen.dash, lw=1.2, path_effects=_effects(pen))
            yield outline


def _effects(pen: Pen) -> list[withStroke]:
    """Outline the white ground truth, which would vanish on snow and on paper."""
    return _OUTLINE if pen == TRUTH else []

"""A data set at a glance: the first, middle and last frame of its sequences, with their boxes."""

from pathlib import Path

import cv2
import numpy as np

from sotlab.core.files import write_bytes
from sotlab.core.sequence import Sequence
from sotlab.report.raster import as_png, rasterise
from sotlab.report.style import Pen, house_style, short
from sotlab.report.tiles import Tile, draw_tiles, frame_tile

MAX_SEQUENCES = 100

_COLUMNS = 9
_KEPT_WIDTH = 420
_PEN = Pen("#00ff55")


def write_contact_sheet(path: Path, sequences: list[Sequence]) -> None:
    """Write the contact sheet. A large data set is shown by evenly spaced sequences."""
    count = min(len(sequences), MAX_SEQUENCES)
    shown = [sequences[step * len(sequences) // count] for step in range(count)]
    tiles = [_tile(one, at) for one in shown for at in (0, len(one) // 2, len(one) - 1)]
    with house_style():
        image = rasterise(draw_tiles(tiles, legend={}, columns=_COLUMNS))
    write_bytes(path, as_png(image))


def _tile(sequence: Sequence, at: int) -> Tile:
    """Return a frame's tile, shrunk at once, since 300 frames of 4K would fill the memory."""
    caption = f"{short(sequence.name.rpartition('/')[2], 16)}, {sequence.frame_numbers[at]}"
    image, caption, boxes = frame_tile(sequence, at, caption, [])
    zoom = min(_KEPT_WIDTH / image.shape[1], 1)
    size = np.maximum(np.array(image.shape[1::-1]) * zoom, 1).round().astype(int).tolist()
    small = np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA), np.uint8)
    return Tile(small, caption, [(box * zoom, _PEN) for box, _ in boxes])

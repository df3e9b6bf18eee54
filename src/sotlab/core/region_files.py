"""Reads VOT's files of regions. A row is a code, a box, a polygon or a run-length coded mask.

Regions are kept as the text of their rows, which is compact and loses nothing.
"""

import io
import re
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sotlab.core.boxes import Floats, bounds
from sotlab.core.cells import numeric_cells
from sotlab.core.errors import SotlabError
from sotlab.core.files import read_text, refuse_huge_file

UNKNOWN, START, FAILURE = "0", "1", "2"
"""The codes of a frame without a region, of a tracker's start, and of its failure."""

_LARGEST_SIDE = 16_384
_SHAPE = re.compile(r"\W*(m-?\d+,|[012]\W*$)")


class Regions(NamedTuple):
    rows: NDArray[np.object_]
    boxes: Floats
    """The smallest box around each region, and NaN for a code or an empty mask."""


def read_regions(path: Path) -> Regions:
    lines = _unpacked(path) if path.suffix.lower() == ".bin" else read_text(path).splitlines()
    rows, boxes = [], []
    for number, line in enumerate(lines, start=1):
        if row := ",".join(numeric_cells(line.lower())):
            try:
                boxes.append(_box_around(row))
            except (ValueError, OverflowError) as error:
                raise SotlabError(
                    f"{path}, line {number}: {line.strip()[:60]!r} is not a region of VOT's. Write "
                    "a box, a polygon, a mask or one of the codes 0, 1 and 2."
                ) from error
            rows.append(row if "," in row else str(int(float(row))))
    return Regions(np.array(rows, object), np.array(boxes).reshape(-1, 4))


def holds_regions(path: Path) -> bool:
    """Tell VOT's rows from a table of boxes: by a code or a mask in front, or by four corners."""
    if path.suffix.lower() == ".bin":
        return True
    lines = read_text(path).strip().split("\n", 2)[:2]
    try:
        corners = np.array(numeric_cells(lines[-1]), np.float64).reshape(4, 2)
    except ValueError:
        return bool(_SHAPE.match(lines[0]))
    # Eight other columns would not make a rectangle, whose diagonals share their middle.
    skew = np.abs(corners[0] - corners[1] + corners[2] - corners[3]).max()
    return bool(_SHAPE.match(lines[0]) or skew < np.ptp(corners, axis=0).max() / 10)


def is_shape(row: str) -> bool:
    """Tell a polygon or a mask from a box or a code."""
    return row.startswith("m") or row.count(",") > 3


def corners_of(row: str) -> Floats:
    return np.array(row.split(","), np.float64).reshape(-1, 2)


def mask_of(row: str) -> tuple[int, int, NDArray[np.bool_]]:
    """Return a mask's left, its top and its pixels. Its runs alternate, and start with 0s."""
    left, top, width, height, *runs = map(int, row[1:].split(","))
    if max(abs(left), abs(top), width, height) > _LARGEST_SIDE or sum(runs) > width * height:
        raise ValueError
    pixels = np.zeros((height, width), bool)
    pixels.ravel()[: sum(runs)] = np.repeat(np.arange(len(runs)) % 2 == 1, runs)
    return left, top, pixels


def _box_around(row: str) -> Floats:
    nothing = np.full(4, np.nan)
    if row.startswith("m"):
        left, top, pixels = mask_of(row)
        xs, ys = (np.flatnonzero(pixels.any(axis)) for axis in (0, 1))
        if not len(xs):
            return nothing
        return np.array([left + xs[0], top + ys[0], np.ptp(xs) + 1, np.ptp(ys) + 1], np.float64)
    values = np.array(row.split(","), np.float64)
    if len(values) == 1 and values[0] in (0, 1, 2):
        return nothing
    if len(values) < 4 or np.isinf(values).any():
        raise ValueError
    box = values if len(values) == 4 else bounds(values.reshape(-1, 2))
    if len(values) > 4 and (np.abs(box) > _LARGEST_SIDE).any():
        raise ValueError
    return nothing if np.isnan(box).any() else box


def _unpacked(path: Path) -> Iterator[str]:
    """Yield the rows of vot-toolkit's binary form, in which it saves results by default."""
    refuse_huge_file(path)
    stream = io.BytesIO(path.read_bytes())

    def take(form: str) -> tuple[Any, ...]:
        return struct.unpack(f"<{form}", stream.read(struct.calcsize(f"<{form}")))

    def text(values: tuple[Any, ...]) -> str:
        return ",".join(map(str, values))

    readers = {
        0: lambda: text(take("I")),
        1: lambda: text(take("4f")),
        2: lambda: text(take(f"{2 * take('H')[0]}f")),
        3: lambda: f"m{text(take('hhHH') + take(str(take('H')[0]) + 'H'))}",
    }
    try:
        _, count = take("hI")
        for _ in range(count):
            yield readers[take("B")[0]]()
    except (struct.error, KeyError) as error:
        raise SotlabError(f"{path} is damaged, or not vot-toolkit's. Restore it.") from error

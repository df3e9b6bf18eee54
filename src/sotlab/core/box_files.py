"""Text files with one box a frame. `origin` is the number of the first pixel."""

import csv
import math
import re
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sotlab.core.box_columns import Columns, columns_named, is_unnamed, role_of
from sotlab.core.boxes import Floats, has_area, shifted
from sotlab.core.errors import SotlabError, require
from sotlab.core.files import read_text
from sotlab.core.findings import STRICT, Findings

_FIELD = re.compile(r"[^\s,;\"\[\]()]+")
_MISSING = ("", "na", "n/a", "#n/a", "<na>", "none", "null")
_COMMA_IN_NUMBER = re.compile(r"(?<=\d),(?=\d)")
_THOUSANDS = re.compile(r"(?<![\d.])[1-9]\d{0,2},\d{3}(?!\d)")
# A box in fractions may reach a little past the frame's edge.
_LARGEST_FRACTION = 1.5


def read_boxes(
    path: Path, origin: int = 1, findings: Findings = STRICT, frames: int | None = None
) -> Floats:
    """Read a user's file as (rows, 4) 0-based boxes in pixels.

    A row of empty cells is a frame without a box. If only the other rows can match the video's
    number of `frames`, it is a spreadsheet's empty row.
    """
    boxes, is_empty = _parse(path, findings)
    if frames and len(boxes) > frames:
        if is_empty[frames:].all():
            boxes = boxes[:frames]
        elif (~is_empty).sum() == frames:
            boxes = boxes[~is_empty]
    refuse_fractions(boxes, path, findings)
    return shifted(boxes, -origin)


def read_stored_boxes(path: Path, origin: int) -> Floats:
    """Read a file that `format_boxes` wrote, whatever a tracker gave."""
    return shifted(_parse(path, STRICT)[0], -origin)


def format_boxes(boxes: Floats, origin: int = 1) -> str:
    """Every digit is kept, so that a score computed from the file equals the run's own."""
    return "".join(",".join(map(repr, row)) + "\n" for row in shifted(boxes, origin).tolist())


def refuse_fractions(boxes: Floats, source: object, findings: Findings = STRICT) -> None:
    """The first row is not judged, since a result may copy it from the ground truth."""
    later = boxes[len(boxes) > 1 :]
    later = later[has_area(later)]
    is_small = (np.abs(later) <= _LARGEST_FRACTION).all(axis=1)
    # Some toolkits write 1,1,1,1 for a lost target.
    if (is_small & (later % 1 != 0).any(axis=1)).sum() > (~is_small).sum():
        findings.defect(f"{source} holds fractions of the frame. Convert to pixels.")


def _parse(path: Path, findings: Findings) -> tuple[Floats, NDArray[np.bool_]]:
    """Return the rows as x, y, w, h in the file's own numbering, and which of them are empty."""
    lines = [one for one in enumerate(read_text(path).splitlines(), start=1) if one[1].strip()]
    start = _first_row([line for _, line in lines])
    titles, lines = lines[:start], _with_decimal_points(lines[start:])
    sample = next((line for _, line in lines if _FIELD.search(line)), "")
    columns = _columns(path, titles, sample)
    rows, is_empty, last_frame = [], [], -math.inf
    for number, line in lines:
        cells = _row_cells(line, columns)
        box = [_number(cells[at]) for at in columns.places] if len(cells) == columns.width else None
        is_empty.append(not any(cells))
        if box is None or None in box or 0 < sum(not cells[at] for at in columns.places) < 4:
            if any(cells):
                findings.defect(
                    f"{path}, line {number}: {line.strip()[:60]!r} is not a box. Write four "
                    "numbers, x, y, w, h, with a point for decimals, or a header that names "
                    "every column."
                )
            box = [math.nan] * 4
        elif columns.frame is not None and (frame := _number(cells[columns.frame])) is not None:
            if frame <= last_frame:
                raise SotlabError(
                    f"{path}, line {number}: frame {frame:g} follows frame {last_frame:g}. Keep "
                    "one target's rows, and sort them by frame."
                )
            last_frame = frame
        rows.append(box)
    boxes = np.array(rows, np.float64).reshape(-1, 4)
    return boxes if columns.to_box is None else boxes @ columns.to_box.T, np.array(is_empty, bool)


def _first_row(lines: list[str]) -> int:
    """Find where the titles end. A title has words, and no three numbers in a row."""
    start = 0
    for at, line in enumerate(lines):
        kinds = "".join("w" if _number(one) is None else "n" for one in _FIELD.findall(line))
        if ("w" in kinds and "nnn" not in kinds) or (kinds and is_unnamed(_cells(line))):
            start = at + 1
        elif kinds:
            break
    return start


def _columns(path: Path, titles: list[tuple[int, str]], row: str) -> Columns:
    """Follow the last title that names the columns. `row` is the first that holds anything."""
    width, doubtful = len(_cells(row)), None
    for number, title in reversed(titles):
        names = _cells(title)
        known = [word for word in re.findall(r"\w+", title) if role_of(word) not in (None, "frame")]
        # A sentence may name them too, as in "# Format: x1 y1 x2 y2".
        is_sentence = len(names) != width and len(_FIELD.findall(row)) == 4
        if columns := columns_named(known if is_sentence else names):
            return columns
        fills_the_row = len(names) == width > 1 and all(names) and _separator(title) != " "
        if len(known) > 2 or fills_the_row:
            doubtful = f"{path}, line {number}: the header {title.strip()[:60]!r}"
    require(
        doubtful is None,
        f"{doubtful} does not say where an upright box is. Name the columns x, y, w, h, or x1, y1, "
        "x2, y2, or cx, cy, w, h, in any order.",
    )
    return Columns()


def _with_decimal_points(lines: list[tuple[int, str]]) -> list[tuple[int, str]]:
    """Where commas do not separate the cells they are decimal, unless all may mark thousands."""
    if not all(len(_cells(line)) >= 4 and _separator(line) != "," for _, line in islice(lines, 9)):
        return lines
    text = "\n".join(line for _, line in lines)
    if re.search(r"\d\.\d", text) or not _COMMA_IN_NUMBER.search(_THOUSANDS.sub("", text)):
        return lines
    return [(number, _COMMA_IN_NUMBER.sub(".", line)) for number, line in lines]


def _row_cells(line: str, columns: Columns) -> list[str]:
    """Rows of a bare box may mix their separators. Wider ones may hold text and empty cells."""
    fields = _FIELD.findall(line)
    if len(fields) == columns.width == 4:
        return fields
    cells = _cells(line)
    fits = len(cells) >= columns.width and not any(cells[columns.width :])
    return cells[: columns.width] if fits else fields


def _cells(line: str) -> list[str]:
    separator = _separator(line)
    line = line.strip(" #%") if separator == " " else line
    cells = next(
        csv.reader([line[: csv.field_size_limit()]], delimiter=separator, skipinitialspace=True)
    )
    return [cell.strip() for cell in cells]


def _separator(line: str) -> str:
    return next((one for one in ";\t," if one in line), " ")


def _number(field: str) -> float | None:
    """NaN passes, since it marks a frame without a box. Infinity does not."""
    try:
        number = float(field)
    except ValueError:
        return math.nan if field.casefold() in _MISSING else None
    return None if math.isinf(number) else number

"""Reads and writes text files with one box a frame. `origin` is the number of the first pixel."""

import math
import re
from collections.abc import Collection
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sotlab.core.box_columns import Columns, box_words, columns_named, is_unnamed
from sotlab.core.boxes import Floats, has_area, shifted
from sotlab.core.cells import cells_of, separator_of
from sotlab.core.errors import SotlabError, require
from sotlab.core.files import read_text
from sotlab.core.findings import STRICT, Findings
from sotlab.core.frame_files import numbers_by_name

_FIELD = re.compile(r"[^\s,;\"\[\]()]+")
_MISSING = ("", "na", "n/a", "#n/a", "<na>", "none", "null")
_COMMA_IN_NUMBER = re.compile(r"(?<=\d),(?=\d)")
_THOUSANDS = re.compile(r"(?<![\d.])[1-9]\d{0,2},\d{3}(?!\d)")
_REMARK = re.compile(r"^[#%]|:|(top|upper).left", re.IGNORECASE)
_TITLE = re.compile(r"\b(tracker|video|sequence|results?|boxes|truth|run|test)\b", re.IGNORECASE)
_PERCENT = re.compile(r"[a-z]\W{0,2}%|percent", re.IGNORECASE)
_CENTRE = re.compile(r"cent(er|re|roid)|\bmid", re.IGNORECASE)
# A box in fractions may reach a little past the frame's edge.
_LARGEST_FRACTION = 1.5


def read_boxes(
    path: Path, origin: int = 1, findings: Findings = STRICT, frames: Collection[int] = ()
) -> Floats:
    """Read a user's file as (rows, 4) 0-based boxes in pixels.

    `frames` are the numbers of the video's frames, if known. A row of empty cells is a frame
    without a box, or a spreadsheet's empty row if only the other rows can match the frames.
    """
    boxes, is_empty, numbers = _parse(path, findings)
    if 0 < (count := len(frames)) < len(boxes):
        if is_empty[count:].all():
            boxes = boxes[:count]
        elif (~is_empty).sum() == count:
            boxes = boxes[~is_empty]
    steps = np.diff(numbers)
    if len(numbers) == count and len(set(steps)) > 1 and (steps != np.diff(list(frames))).any():
        findings.defect(
            f"{path} skips other frames than the video does, as after frame "
            f"{numbers[steps.argmax()]:g}. Give each frame its row, or remove the frames' column."
        )
    refuse_fractions(boxes, path, findings)
    return shifted(boxes, -origin)


def read_stored_boxes(path: Path, origin: int) -> Floats:
    """Read a file that `format_boxes` wrote, whatever a tracker gave."""
    return shifted(_parse(path, STRICT)[0], -origin)


def format_boxes(boxes: Floats, origin: int = 1) -> str:
    """Write boxes as text with every digit, so that the file scores exactly as the run did."""
    return "".join(",".join(map(repr, row)) + "\n" for row in shifted(boxes, origin).tolist())


def refuse_fractions(boxes: Floats, source: object, findings: Findings = STRICT) -> None:
    """Refuse boxes in fractions of the frame. The first row may be the truth, and is not judged."""
    later = boxes[len(boxes) > 1 :]
    later = later[has_area(later)]
    is_small = (np.abs(later) <= _LARGEST_FRACTION).all(axis=1)
    # Some toolkits write 1,1,1,1 for a lost target.
    if (is_small & (later % 1 != 0).any(axis=1)).sum() > (~is_small).sum():
        findings.defect(f"{source} holds fractions of the frame. Convert to pixels.")


def _parse(path: Path, findings: Findings) -> tuple[Floats, NDArray[np.bool_], list[float]]:
    """Return the rows as x, y, w, h from the file's origin, which are empty, and their frames."""
    text = read_text(path)
    if (bare := _bare_boxes(text)) is not None:
        return bare, np.zeros(len(bare), bool), []
    numbered = enumerate(text.splitlines(), start=1)
    lines = [(number, line) for number, line in numbered if line.strip() or "\t\t\t" in line]
    start = _first_row([line for _, line in lines])
    titles, lines = lines[:start], _with_decimal_points(lines[start:])
    sample = next((line for _, line in lines if _FIELD.search(line)), "")
    columns = _columns(path, titles, sample)
    table = [_row_cells(line, columns) for _, line in lines]
    labels = ["" if columns.frame is None else "".join(row[columns.frame :][:1]) for row in table]
    by_name = numbers_by_name(labels)
    rows, frames = [], list[float]()
    for (number, line), cells, label in zip(lines, table, labels, strict=True):
        box = [_number(cells[at]) for at in columns.places] if len(cells) == columns.width else None
        if box is None or None in box or 0 < sum(not cells[at] for at in columns.places) < 4:
            if any(cells):
                findings.defect(
                    f"{path}, line {number}: {line.strip()[:60]!r} is not a box. Write four "
                    "numbers, x, y, w, h, with a point for decimals, or a header that names "
                    "every column."
                )
            box = [math.nan] * 4
        elif label and (frame := by_name.get(label, _number(label))) is not None:
            if frames and frame <= frames[-1]:
                raise SotlabError(
                    f"{path}, line {number}: frame {frame:g} follows frame {frames[-1]:g}. Keep "
                    "one target's rows, and sort them by the frame's number."
                )
            frames.append(frame)
        rows.append(box)
    boxes = np.array(rows, np.float64).reshape(-1, 4)
    boxes = boxes if columns.to_box is None else boxes @ columns.to_box.T
    is_empty = np.array([not any(cells) for cells in table], bool)
    return boxes, is_empty, [] if columns.is_index else frames


def _bare_boxes(text: str) -> Floats | None:
    """Read a file of nothing but boxes, as toolkits write them, at twenty times the speed."""
    first = text.partition("\n")[0]
    if not _FIELD.search(first) or is_unnamed(cells_of(first)):
        return None
    try:
        boxes = np.loadtxt(text.splitlines(), delimiter=separator_of(first), comments=None, ndmin=2)
    except ValueError:
        return None
    return boxes if boxes.shape[1] == 4 and not np.isinf(boxes).any() else None


def _first_row(lines: list[str]) -> int:
    """Find where the titles end. A title has words, and no three numbers in a row."""
    start = 0
    for at, line in enumerate(lines):
        kinds = "".join("w" if _number(one) is None else "n" for one in _FIELD.findall(line))
        if start and "n" in kinds and _is_header_of(line, lines[start - 1]):
            break  # A damaged first row must not pass for another title.
        if ("w" in kinds and "nnn" not in kinds) or (kinds and is_unnamed(cells_of(line))):
            start = at + 1
        elif kinds:
            break
    return start


def _is_header_of(row: str, title: str) -> bool:
    names = cells_of(title)
    return len(names) == len(cells_of(row)) > 1 and columns_named(names) is not None


def _columns(path: Path, titles: list[tuple[int, str]], row: str) -> Columns:
    """Follow the last title that names the columns. `row` is the first that holds anything."""
    cells, is_bare, doubtful = cells_of(row), len(_FIELD.findall(row)) == 4, None
    for number, title in reversed(titles):
        names, known = cells_of(title), box_words(title)
        if len(names) + 1 == len(cells) > 4 and cells[0] in ("0", "1") and not is_bare:
            names.insert(0, "frame")  # R's write.table has no name for the rows' numbers.
        fits = len(names) == len(cells) > 1
        columns = columns_named(names) if fits or not is_bare else None
        said = " ".join(names[at] for at in columns.places) if columns else title
        # A sentence may name them too, as in "# Format: x1 y1 x2 y2".
        if not columns and is_bare and len(known) == 4 and (not fits or _REMARK.search(title)):
            columns = columns_named(known)
        is_centred = columns and columns.to_box is None and _CENTRE.search(said)
        if columns and not is_centred and not _PERCENT.search(said):
            return columns
        is_header = (
            fits and all(names) and separator_of(title) in (separator_of(row), ",", ";", "\t")
        )
        if len(known) > 2 or (is_header and not _TITLE.search(title)):
            doubtful = f"{path}, line {number}: the header {title.strip()[:60]!r}"
    require(
        doubtful is None,
        f"{doubtful} does not say where an upright box is, in pixels. Name the columns x, y, w, h, "
        "or x1, y1, x2, y2, or cx, cy, w, h, in any order. If it is a title, remove it.",
    )
    return Columns()


def _with_decimal_points(lines: list[tuple[int, str]]) -> list[tuple[int, str]]:
    """Make points of commas that separate no cells, unless all of them may mark thousands."""
    if not all(
        len(cells_of(line)) >= 4 and separator_of(line) != "," for _, line in islice(lines, 9)
    ):
        return lines
    text = "\n".join(line for _, line in lines)
    if re.search(r"\d\.\d", text) or not _COMMA_IN_NUMBER.search(_THOUSANDS.sub("", text)):
        return lines
    return [(number, _COMMA_IN_NUMBER.sub(".", line)) for number, line in lines]


def _row_cells(line: str, columns: Columns) -> list[str]:
    """Split a row. A bare box may mix separators, and a wider row may hold text and empty cells."""
    fields = _FIELD.findall(line)
    if len(fields) == columns.width == 4:
        return fields
    cells = cells_of(line)
    fits = len(cells) >= columns.width and not any(cells[columns.width :])
    return cells[: columns.width] if fits else fields


def _number(field: str) -> float | None:
    """Read a finite number, or the NaN that marks a frame without a box. Otherwise return None."""
    try:
        number = float(field)
    except ValueError:
        return math.nan if field.casefold() in _MISSING else None
    return None if math.isinf(number) else number

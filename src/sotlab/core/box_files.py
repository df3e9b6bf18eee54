"""Text files with one x, y, w, h row a frame and a 1-based corner, as OTB has them."""

import math
import re
from pathlib import Path

import numpy as np

from sotlab.core.boxes import Floats, from_one_based, to_one_based
from sotlab.core.errors import SotlabError

_FIELD = re.compile(r"[^\s,;\"]+")


def read_boxes(path: Path) -> Floats:
    """(rows, 4) 0-based boxes. Empty rows, and title lines above the first box, are skipped."""
    rows: list[list[float]] = []
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if "\0" in text:
        raise SotlabError(f"{path} is not UTF-8 text. Save it as UTF-8.")
    for line_number, line in enumerate(text.splitlines(), start=1):
        fields = _FIELD.findall(line)
        numbers = [number for number in map(_number, fields) if number is not None]
        is_title = not rows and len(numbers) * 2 < len(fields)
        if not fields or is_title:
            continue
        if not len(numbers) == len(fields) == 4:
            raise SotlabError(
                f"{path}, line {line_number}: {line.strip()[:60]!r} is not a box. "
                "Write four numbers, x, y, w, h, with a point for decimals."
            )
        rows.append(numbers)
    return from_one_based(np.array(rows).reshape(-1, 4))


def format_boxes(boxes: Floats) -> str:
    """Every digit is kept, so that a score computed from the file equals the run's own."""
    return "".join(",".join(map(repr, row)) + "\n" for row in to_one_based(boxes).tolist())


def _number(field: str) -> float | None:
    """NaN passes, since it marks a frame without a box. Infinity does not."""
    try:
        number = float(field)
    except ValueError:
        return None
    return None if math.isinf(number) else number

"""Text files with one x, y, w, h row a frame. `origin` is the number of the first pixel."""

import math
import re
from pathlib import Path

import numpy as np

from sotlab.core.boxes import Floats, shifted
from sotlab.core.files import read_text
from sotlab.core.findings import STRICT, Findings

_FIELD = re.compile(r"[^\s,;\"\[\]()]+")


def read_boxes(path: Path, origin: int = 1, findings: Findings = STRICT) -> Floats:
    """(rows, 4) 0-based boxes. Empty rows, and title lines above the first box, are skipped."""
    rows: list[list[float]] = []
    for line_number, line in enumerate(read_text(path).splitlines(), start=1):
        fields = _FIELD.findall(line)
        numbers = [number for number in map(_number, fields) if number is not None]
        is_title = not rows and len(numbers) * 2 < len(fields)
        if not fields or is_title:
            continue
        if not len(numbers) == len(fields) == 4:
            findings.defect(
                f"{path}, line {line_number}: {line.strip()[:60]!r} is not a box. "
                "Write four numbers, x, y, w, h, with a point for decimals."
            )
            numbers = [math.nan] * 4
        rows.append(numbers)
    return shifted(np.array(rows).reshape(-1, 4), -origin)


def format_boxes(boxes: Floats, origin: int = 1) -> str:
    """Every digit is kept, so that a score computed from the file equals the run's own."""
    return "".join(",".join(map(repr, row)) + "\n" for row in shifted(boxes, origin).tolist())


def _number(field: str) -> float | None:
    """NaN passes, since it marks a frame without a box. Infinity does not."""
    try:
        number = float(field)
    except ValueError:
        return None
    return None if math.isinf(number) else number

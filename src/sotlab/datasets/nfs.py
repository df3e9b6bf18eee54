"""The labels of Need for Speed (Galoogahi et al., 2017), which its tool VATIC wrote."""

from pathlib import Path

import numpy as np

from sotlab.core.box_files import read_boxes
from sotlab.core.boxes import Floats
from sotlab.core.errors import SotlabError
from sotlab.core.files import read_text
from sotlab.core.findings import Findings

_VATIC_COLUMNS = 10
_STEP_AT_30_FPS = 8


def read_nfs_boxes(path: Path, findings: Findings) -> Floats:
    """Read rows of id, x1, y1, x2, y2, frame, three flags and a class, or else plain boxes."""
    rows = [row for row in map(str.split, read_text(path).splitlines()) if row]
    if not rows or len(rows[0]) < _VATIC_COLUMNS:
        return read_boxes(path, origin=0, findings=findings)
    try:
        corners = np.array([row[1:5] for row in rows], np.float64)
    except ValueError as error:
        raise SotlabError(f"{path} has a row without a box. Restore it from NfS.") from error
    return np.hstack([corners[:, :2], corners[:, 2:] - corners[:, :2]])


def fit_to_frames(boxes: Floats, frames: int) -> Floats:
    """The videos at 30 fps have the rows of 240 fps, and ten videos lack their last row."""
    if frames and round(len(boxes) / frames) == _STEP_AT_30_FPS:
        boxes = boxes[::_STEP_AT_30_FPS]
    if frames and abs(len(boxes) - frames) == 1:
        return np.vstack([boxes, np.full(4, np.nan)])[:frames]
    return boxes

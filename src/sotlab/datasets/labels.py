"""Joins a folder of frames to files that hold one label for each of them."""

import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sotlab.core.box_files import read_boxes
from sotlab.core.boxes import Floats
from sotlab.core.errors import SotlabError, listing, require
from sotlab.core.files import read_text
from sotlab.core.findings import Findings
from sotlab.core.frame_files import IMAGE_SUFFIXES, frame_files
from sotlab.core.sequence import Sequence
from sotlab.datasets.folders import child, find_marked


def frames_in(folder: Path) -> dict[int, str]:
    """List a video's frames by number. A copy that has only the ground truth has none."""
    return frame_files(folder, labelled=True) if folder.is_dir() else {}


def no_frames(sequence: Sequence) -> str:
    """Say that a sequence has no frames, and name any folder that may hold them."""
    folder, problem = sequence.folder, f"{sequence.name} has no frames"
    if not folder.is_dir():
        return f"{problem}: {folder} is missing. Restore it."
    if inner := find_marked(folder, lambda name: name.endswith(IMAGE_SUFFIXES), depth=1):
        names = listing(one.name for one in inner)
        return f"{problem} in {folder}, but images in {names}. Rename the frames' folder to img."
    return f"{problem}: {folder} holds no images, and its img is missing or empty. Restore them."


def ground_truth_of(video: Path) -> Path:
    path = child(video, "groundtruth.txt")
    require(path.is_file(), f"{path} is missing. Restore it, or remove the folder.")
    return path


def read_fields(path: Path) -> list[str]:
    """Read a file's entries, on one line or many, with any usual separator."""
    return re.findall(r"[^\s,;\"]+", read_text(path))


def join(
    name: str,
    folder: Path,
    frames: dict[int, str],
    boxes: Floats,
    ground_truth: Path,
    findings: Findings,
) -> Sequence:
    """Make a sequence of frames and their boxes. Without frames, the rows are numbered from 1."""
    if not frames:
        require(len(boxes) > 0, f"{ground_truth} has no boxes. Restore it.")
        return Sequence(name, folder, np.empty(0, np.str_), np.arange(len(boxes)) + 1, boxes)
    if len(frames) != len(boxes):
        findings.defect(
            f"{ground_truth.parent} has {len(frames)} frames and {len(boxes)} rows in "
            f"{ground_truth.name}. Each frame needs one row: restore what is missing."
        )
        # A check goes on to the frames, with no box that might belong to a distant one.
        boxes = np.vstack([boxes[:2], np.full((len(frames), 4), np.nan)])[: len(frames)]
    return Sequence(name, folder, np.array(list(frames.values())), np.array(list(frames)), boxes)


def read_flags(path: Path, rows: int, findings: Findings) -> NDArray[np.float64] | None:
    """Read one number a frame. Return None if a check has found the file unusable."""
    with findings.noting():
        require(path.is_file(), f"{path} is missing. Restore it from the data set's archive.")
        try:
            flags = np.array(read_fields(path), dtype=np.float64)
        except ValueError as error:
            raise SotlabError(f"{path} must hold one number a frame ({error}).") from error
        require(
            len(flags) == rows,
            f"{path} has {len(flags)} labels for {rows} boxes. Restore the file that is short.",
        )
        return flags
    return None


def mask_flagged(boxes: Floats, folder: Path, name: str, findings: Findings) -> None:
    """Blank the boxes of the frames that a file marks with 1."""
    path = child(folder, name.lower()) if folder.is_dir() else folder / name
    if (flags := read_flags(path, len(boxes), findings)) is not None:
        boxes[flags > 0] = np.nan


def read_first_box(name: str, folder: Path, ground_truth: Path, findings: Findings) -> Sequence:
    """Read a test video whose makers withhold all boxes but the first."""
    given, frames = read_boxes(ground_truth, origin=0, findings=findings), frames_in(folder)
    require(len(given) > 0, f"{ground_truth} has no first box. Restore it.")
    boxes = np.full((max(len(frames), 1), 4), np.nan)
    boxes[0] = given[0]
    return join(name, folder, frames, boxes, ground_truth, findings)

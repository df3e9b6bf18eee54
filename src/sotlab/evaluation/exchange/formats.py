"""Reads one target's runs from a file of boxes or regions, a folder of them, or a .mat file."""

import os
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.io import loadmat

from sotlab.core.box_files import read_boxes, refuse_fractions
from sotlab.core.boxes import Floats, shifted
from sotlab.core.errors import SotlabError, require
from sotlab.core.files import read_text, refuse_huge_file
from sotlab.core.region_files import holds_regions, read_regions
from sotlab.evaluation.exchange.matching import TEXT_SUFFIXES, is_side_file

# These are vot-toolkit's, pytracking's, and the usual ones of others.
_CONFIDENCES = (
    *("_confidence.value", "_object_presence_scores.txt"),
    *("_confidence.txt", "_score.txt", "_scores.txt"),
)


class StoredBoxes(NamedTuple):
    source: str
    """The file and run that it came from, for messages."""
    boxes: Floats
    fps: float | None = None
    regions: NDArray[np.object_] | None = None
    """Its rows, if they are in VOT's notation."""
    confidences: Floats | None = None


def read_runs(path: Path, origin: int, frames: Collection[int] = ()) -> list[StoredBoxes]:
    """Read every run in a result. `frames` are the numbers of the target's frames."""
    if path.suffix.lower() == ".mat" and not path.is_dir():
        return _read_mat(path, origin)
    files = run_files(path) if path.is_dir() else [path]
    return [_read_file(file, origin, frames) for file in files]


def run_files(folder: Path) -> list[Path]:
    """List Deer_001.txt, Deer_002.txt and so on, in numeric order."""
    files = [
        file
        for file in map(Path, sorted(os.listdir(folder)))
        if file.suffix.lower() in (*TEXT_SUFFIXES, ".bin")
        and not file.name.startswith(".")
        and not is_side_file(file.stem)
    ]
    require(bool(files), f"{folder} holds no text file of boxes. Restore them.")
    files.sort(key=lambda file: [int(number) for number in re.findall(r"\d+", file.stem)])
    return [folder / file for file in files]


def _read_file(path: Path, origin: int, frames: Collection[int]) -> StoredBoxes:
    if holds_regions(path):
        rows, written = read_regions(path)
        boxes = shifted(written, -origin)
    else:
        rows, boxes = None, read_boxes(path, origin, frames=frames)
    return StoredBoxes(str(path), boxes, None, rows, _confidences_beside(path, len(boxes)))


def _confidences_beside(boxes: Path, rows: int) -> Floats | None:
    """Read the file with one number a frame, if there is one. The first frame may have none."""
    for path in filter(Path.is_file, (boxes.with_name(boxes.stem + end) for end in _CONFIDENCES)):
        cells = [line.strip(' \t,;"') or "nan" for line in read_text(path).splitlines()]
        with suppress(ValueError):  # It may be something else of the same name.
            values = np.array(cells[:rows] if {*cells[rows:]} <= {"nan"} else cells, np.float64)
            if len(values) in (rows, rows - 1):
                return np.append(np.ones(rows - len(values)), values)
    return None


def _read_mat(path: Path, origin: int) -> list[StoredBoxes]:
    refuse_huge_file(path)
    try:
        results = loadmat(path, simplify_cells=True, variable_names=["results"]).get("results")
    except NotImplementedError as error:
        raise SotlabError(
            f"{path} is in MATLAB's format 7.3. Save it again with save(file, 'results', '-v7')."
        ) from error
    except Exception as error:  # loadmat has no error type of its own for a bad file.
        raise SotlabError(f"{path} is damaged, or not a MATLAB file. Restore it.") from error
    runs = results if isinstance(results, list) else [results]
    require(
        bool(runs) and all(isinstance(run, dict) and "res" in run for run in runs),
        f"{path} lacks the toolkit's variable results, a cell of structs with boxes in res.",
    )
    if len(runs) == 1:
        return [_read_struct(runs[0], str(path), origin)]
    return [_read_struct(run, f"{path}, run {at}", origin) for at, run in enumerate(runs, start=1)]


def _read_struct(run: dict[str, Any], source: str, origin: int) -> StoredBoxes:
    kind = str(run.get("type", "rect"))
    values = np.atleast_2d(run["res"])
    if kind == "ivtAff" and values.shape[1:] == (6,) and np.shape(run.get("tmplsize", [])) == (2,):
        values, kind = _boxes_of_warps(values, run["tmplsize"]), "rect"
    require(kind == "rect", f"{source} holds results of type {kind}. Convert them to rect.")
    require(
        values.dtype.kind in "iufc" and values.shape[1:] == (4,) and not np.isinf(values).any(),
        f"{source}: res must be finite numbers, one x, y, w, h row a frame.",
    )
    # The toolkit takes a complex box for a failed one.
    boxes = np.where(values.imag.any(axis=1, keepdims=True), np.nan, values.real.astype(float))
    refuse_fractions(boxes, source)
    fps = run.get("fps")
    known = isinstance(fps, int | float) and 0 < fps < np.inf
    return StoredBoxes(source, shifted(boxes, -origin), fps if known else None)


def _boxes_of_warps(warps: Floats, template: Floats) -> Floats:
    """Take two opposite corners of a template that IVT's affine parameters place, as OTB does."""
    centres, reach = warps[:, :2], warps[:, 2:].reshape(-1, 2, 2) * (template / 2)
    near = np.floor(centres - reach[..., 0] - reach[..., 1])
    return np.hstack([near, np.floor(centres + reach[..., 0] + reach[..., 1]) - near])

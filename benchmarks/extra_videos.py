"""Converts the 18 extra videos of docs/results.md to the layout of benchmark=plain.

    python benchmarks/extra_videos.py CHECKOUTS DESTINATION

CHECKOUTS holds the repositories that docs/data.md lists, each in a folder of its own name.
"""

import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from sotlab.core.box_files import format_boxes
from sotlab.core.boxes import Floats, shifted
from sotlab.core.frame_files import frame_files, frames_folder

ARCF = "boat1 building4 person12_1 truck4_1 truck4_2 wakeboard10 wakeboard7"
FOLDERS = {
    "DRCF-Tracker/sequences": "wakeboard5",
    "BiCF-Tracker/sequences": "person11",
    "RVA_VisionChallenge/sequences": "ball1 book traffic zebrafish1",
    "acvm-exercise4/workspace-dir/sequences": "ball bicycle",
    "siamese-fc/demo-sequences": "vot15_bag",
    "HSSNet/sequences": "birds horse",
}
FIRST_FRAMES = {"truck4_2": 193}


def sources(root: Path) -> Iterator[tuple[str, Path, Path]]:
    """Yield each target's name, its video's folder and its ground truth."""
    for name in ARCF.split():
        folder = root / "ARCF-tracker/seq"
        yield name, folder / name.partition("_")[0], folder / f"{name}.txt"
    for place, names in FOLDERS.items():
        for name in names.split():
            video = root / place / name
            yield name, video, next(video.glob("groundtruth*.txt"), video / "groundtruth.txt")


def upright_boxes(rows: Floats) -> Floats:
    """UAV123 has 1-based boxes. VOT has 0-based polygons, whose bounding boxes are taken."""
    if rows.shape[1] == 4:
        return shifted(rows, -1)
    corners = rows.reshape(len(rows), -1, 2)
    return np.hstack([corners.min(axis=1), np.ptp(corners, axis=1)]).round(4)


def write_target(destination: Path, video: Path, first: int, boxes: Floats) -> None:
    """Copy a frame for each box, from the frame numbered `first` on."""
    files = frame_files(folder := frames_folder(video))
    destination.mkdir(parents=True)
    for number in range(first, first + len(boxes)):
        shutil.copyfile(folder / files[number], destination / files[number])
    (destination / "groundtruth.txt").write_text(format_boxes(boxes, origin=0))
    print(f"{destination.name}: {len(boxes)} frames")


def main(root: Path, destination: Path) -> None:
    for name, video, ground_truth in sources(root):
        boxes = upright_boxes(np.loadtxt(ground_truth, delimiter=","))
        write_target(destination / name, video, FIRST_FRAMES.get(name, 1), boxes)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))

"""Converts 13 targets, kept apart from all tuning and training, to the layout of benchmark=plain.

    python benchmarks/unseen_videos.py CHECKOUTS DESTINATION

CHECKOUTS holds the repositories that docs/data.md lists, each in a folder of its own name.
Each target is cut to its first 300 frames.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from extra_videos import upright_boxes, write_target

MAX_FRAMES = 300
# A repository's folder, the patterns of a video and its 1-based boxes there, and the targets.
FOLDERS = [
    ("CPCF-Tracker/CPCF-tracker1/seq", "{}", "{}.txt", "bike1 car16_1 car16_2"),
    ("TSD-Tracker/UAV123_10fps", "data_seq/{}", "anno/{}.txt", "group2_2"),
    ("MSCF-tracker/seq", "{}", "{}.txt", "Gull2 MountainBike6 S0310 S1301"),
    ("IBRI-tracker/IBRI_v1/seq", "{}", "{}_gt.txt", "S0601 S1001"),
    ("IBRI-tracker/IBRI_v2/seq", "{}", "{}_gt.txt", "S1606"),
    ("ReCF-Tracker/sequences", "{}", "{}/groundtruth_rect.txt", "Surfing06"),
    ("MLSSNet/src/tracking/sequences", "{}", "{}/groundtruth_rect.txt", "airplane"),
]
FIRST_FRAMES = {"car16_2": 139, "group2_2": 303}


def sources(root: Path) -> Iterator[tuple[str, Path, Path]]:
    """Yield each target's name, its video's folder and its ground truth."""
    for place, video, ground_truth, names in FOLDERS:
        folder = root / place
        for name in names.split():
            footage = name.partition("_")[0]
            yield name, folder / video.format(footage), folder / ground_truth.format(name)


def main(root: Path, destination: Path) -> None:
    for name, video, ground_truth in sources(root):
        boxes = upright_boxes(np.loadtxt(ground_truth, delimiter=",", max_rows=MAX_FRAMES))
        write_target(destination / name, video, FIRST_FRAMES.get(name, 1), boxes)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))

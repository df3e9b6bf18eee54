"""A data set and a benchmark outside sotlab, from one CSV file. See docs/extending.md."""

import csv
from itertools import groupby
from operator import itemgetter
from pathlib import Path

import numpy as np

import sotlab


def read_training_videos(root: str, held_out: float) -> sotlab.TrainingVideos:
    return sotlab.hold_out(read_sequences(Path(root)), held_out, root)


def read_benchmark(root: str) -> sotlab.Benchmark:
    return sotlab.Benchmark("mine", "My videos", read_sequences(Path(root)), sotlab.Rules.PLAIN)


def read_sequences(root: Path) -> list[sotlab.Sequence]:
    """Read boxes.csv, whose rows give `video,file,x,y,w,h` for each frame, in order."""
    rows = csv.DictReader((root / "boxes.csv").read_text().splitlines())
    sequences = []
    for video, group in groupby(rows, itemgetter("video")):
        frames = list(group)
        files = np.array([frame["file"] for frame in frames])
        boxes = np.array([[float(frame[key] or "nan") for key in "xywh"] for frame in frames])
        sequences.append(sotlab.Sequence(video, root / video, files, np.arange(len(files)), boxes))
    return sequences

"""How indexing grows with a data set: `python benchmarks/indexing.py 10000 100000`."""

import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np

from sotlab.core.frames import encode_image
from sotlab.datasets.vid import read_vid
from sotlab.datasets.vid_writer import write_vid_frame

FRAMES_A_VIDEO = 250


def write_vid(root: Path, files: int) -> None:
    jpeg = encode_image(np.zeros((8, 8, 3), np.uint8), ".jpg")
    boxes = dict.fromkeys(range(2), np.array([1.0, 1, 4, 4]))
    for file in range(files):
        video, number = divmod(file, FRAMES_A_VIDEO)
        write_vid_frame(root, f"{'train' if video else 'val'}/{video}", number, jpeg, boxes)


def seconds(root: Path, cache: Path) -> float:
    began = time.perf_counter()
    read_vid(root, str(cache))
    return time.perf_counter() - began


def peak_megabytes(root: Path, cache: Path) -> float:
    """In a pass of its own, since tracing slows it."""
    tracemalloc.start()
    read_vid(root, str(cache))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / 1e6


if __name__ == "__main__":
    for files in map(int, sys.argv[1:]):
        with tempfile.TemporaryDirectory() as scratch:
            root, cache = Path(scratch, "vid"), Path(scratch, "cache")
            write_vid(root, files)
            first, again = seconds(root, cache), seconds(root, cache)
            peak = peak_megabytes(root, Path(scratch, "another cache"))
        print(f"{files:,} files: {first:.2f} s, {again:.2f} s from the cache, peak {peak:.1f} MB")

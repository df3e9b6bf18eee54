"""Copies a benchmark's videos with added blur, or at a low resolution, for benchmark=plain.

    python benchmarks/degraded_videos.py blur|low_resolution DESTINATION benchmark=NAME [SETTINGS]

Both are in proportion to the target. The first frame stays sharp, and the boxes stay as they are.
"""

import sys
from pathlib import Path

import cv2
import numpy as np

from sotlab.config.benchmarks import open_benchmark
from sotlab.config.job import Job
from sotlab.core.box_files import format_boxes
from sotlab.core.files import write_bytes, write_text
from sotlab.core.frames import Image, encode_image

STREAK = 0.3
"""The length of the motion blur, in sides of the target."""
TARGET_PIXELS = 8
"""The side of the target at the low resolution."""


def blur(image: Image, side: float, rng: np.random.Generator) -> Image:
    """Smear the frame along a random direction."""
    reach, angle = max(round(STREAK * side / 2), 1), rng.uniform(0, np.pi)
    step = np.round(reach * np.array([np.cos(angle), np.sin(angle)])).astype(int)
    kernel = np.zeros((2 * reach + 1,) * 2, np.float32)
    cv2.line(kernel, (reach - step).tolist(), (reach + step).tolist(), 1)
    return cv2.filter2D(image, -1, kernel / kernel.sum())


def low_resolution(image: Image, side: float, rng: np.random.Generator) -> Image:
    zoom = min(TARGET_PIXELS / side, 1)
    small = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    return cv2.resize(small, image.shape[1::-1], interpolation=cv2.INTER_LINEAR)


def main(kind: str, destination: str, *settings: str) -> None:
    degrade, rng = {"blur": blur, "low_resolution": low_resolution}[kind], np.random.default_rng(0)
    for target in open_benchmark(Job.of_command(settings)).benchmark.targets:
        folder = Path(destination, f"{target.name}-{kind}")
        side = float(np.sqrt(np.nanmedian(target.boxes[:, 2:].prod(axis=1))))
        for at in range(len(target)):
            image = degrade(target.frame(at), side, rng) if at else target.frame(at)
            write_bytes(folder / f"{at + 1:05d}.jpg", encode_image(image, ".jpg"))
        write_text(folder / "groundtruth.txt", format_boxes(target.boxes, origin=0))


if __name__ == "__main__":
    main(*sys.argv[1:])

"""A short video of a run's boxes, for a dashboard."""

from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from itertools import chain
from pathlib import Path

import cv2
import numpy as np

from sotlab.core.boxes import Floats
from sotlab.core.frames import Image
from sotlab.core.processes import cores
from sotlab.core.sequence import Sequence
from sotlab.core.tracker import Estimate
from sotlab.media.annotation import annotated, draw_box
from sotlab.media.footage import Frame
from sotlab.media.writing import writing_mp4

_MOST_FRAMES, _LONGEST_SIDE, _RATE = 60, 400, Fraction(12)
_WHITE = (255, 255, 255)


def write_clip(path: Path, video: Sequence, estimates: list[Estimate]) -> None:
    """Draw the estimates and, in white, the true boxes on frames spread over the whole video."""
    shown = np.unique(np.linspace(0, len(video) - 1, _MOST_FRAMES).round().astype(int)).tolist()
    with ThreadPoolExecutor(cores()) as pool:
        images = pool.map(lambda at: _drawn(video.frame(at), video.boxes[at], estimates[at]), shown)
        frames = (Frame(image, number / _RATE) for number, image in enumerate(images))
        with writing_mp4(path, first := next(frames), _RATE) as write:
            for frame in chain([first], frames):
                write(frame)


def _drawn(image: Image, truth: Floats, estimate: Estimate) -> Image:
    zoom = min(_LONGEST_SIDE / max(image.shape), 1)
    size = np.ceil(zoom * np.array(image.shape[1::-1])).astype(int)
    method = cv2.INTER_AREA if zoom < 0.5 else cv2.INTER_LINEAR  # The first is far slower.
    small = np.asarray(cv2.resize(image, size.tolist(), interpolation=method), np.uint8)
    draw_box(small, truth * zoom, _WHITE, stroke=1)
    return annotated(small, {"": estimate._replace(box=estimate.box * zoom)})

"""OpenCV's trackers: NanoTrack, VitTrack, MIL, and any other `cv2.Tracker`."""

import ctypes
import math
import os
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import ArrayLike

from sotlab.core.boxes import Floats
from sotlab.core.errors import SotlabError, require
from sotlab.core.frames import Image
from sotlab.core.settings import checked
from sotlab.core.tracker import ABSENT, Estimate, Tracker, checked_first_box, checked_image

# MIL looks for ever for features in a smaller box, and needs room around a large one.
_SMALLEST_SIDE, _MARGIN = 6, 8


class OpenCVTracker(Tracker):
    """Gives BGR frames and a first box of whole pixels within the frame."""

    can_fork = True

    def __init__(self, create: Callable[[], cv2.Tracker]) -> None:
        self._create, self._tracker = create, create()
        self._box: Floats | None = None

    def init(self, image: Image, box: ArrayLike) -> None:
        start, frame = checked_first_box(box, checked_image(image)), np.array(image.shape[1::-1])
        require(
            frame.min() >= _SMALLEST_SIDE + _MARGIN,
            f"OpenCV's trackers need frames of {_SMALLEST_SIDE + _MARGIN} pixels a side.",
        )
        near, far = np.clip([start[:2], start[:2] + start[2:]], 0, frame).round()
        size = np.clip(far - near, _SMALLEST_SIDE, frame - _MARGIN)
        near = np.clip((near + far - size) // 2, 0, frame - size)
        if self._box is not None:
            self._tracker = self._create()
        self._box = start
        _seed_opencv()
        self._tracker.init(_as_bgr(image), np.append(near, size).astype(int).tolist())

    def update(self, image: Image) -> Estimate:
        if self._box is None:
            raise SotlabError("The tracker has no target. Call init(image, box) before update.")
        is_found, box = self._tracker.update(_as_bgr(checked_image(image)))
        if not is_found:
            return Estimate(self._box.copy(), ABSENT)
        self._box = np.array(box, np.float64)
        # A tracker without a score has no such method, or gives -1.
        score = getattr(self._tracker, "getTrackingScore", lambda: -1.0)()
        return Estimate(self._box.copy(), score if score >= 0 else math.nan)


@checked
def nano(weights: str | Path) -> OpenCVTracker:
    """NanoTrack (Chu, 2022). `weights` is a folder with the two networks of version 2."""
    folder, settings = Path(weights).expanduser(), cv2.TrackerNano.Params()
    found = [list(folder.glob(f"*{part}*.onnx")) for part in ("backbone", "head")]
    require(
        all(len(files) == 1 for files in found),
        f"tracker.weights={weights} must be a folder with one nanotrack_backbone_sim.onnx and one "
        "nanotrack_head_sim.onnx.",
    )
    settings.backbone, settings.neckhead = (str(files[0]) for files in found)
    return _tried(lambda: cv2.TrackerNano.create(settings), weights, "NanoTrack v2")


@checked
def vit(weights: str | Path) -> OpenCVTracker:
    """VitTrack, from OpenCV's model zoo. `weights` is its ONNX file."""
    path, settings = Path(weights).expanduser(), cv2.TrackerVit.Params()
    require(path.is_file(), f"tracker.weights={weights} is not a file. Name VitTrack's .onnx.")
    settings.net = str(path)
    return _tried(lambda: cv2.TrackerVit.create(settings), weights, "VitTrack")


def mil() -> OpenCVTracker:
    """Multiple instance learning (Babenko et al., 2009), which keeps the box's size."""
    return OpenCVTracker(cv2.TrackerMIL.create)


def _tried(create: Callable[[], cv2.Tracker], weights: object, name: str) -> OpenCVTracker:
    """OpenCV notices the networks of another model only when it runs them."""
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)  # It warns at each start.
    blank = np.zeros((64, 64, 3), np.uint8)
    try:
        tracker = OpenCVTracker(create)
        tracker.init(blank, (24, 24, 16, 16))
        tracker.update(blank)
    except cv2.error as error:
        raise SotlabError(
            f"OpenCV cannot run tracker.weights={weights}. Name the weights of {name}."
        ) from error
    return tracker


def _seed_opencv() -> None:
    """Pass a run's seed on to the two generators that MIL draws from: OpenCV's and C's."""
    seed = int(np.random.randint(2**31))  # noqa: NPY002
    cv2.setRNGSeed(seed)
    if os.name == "posix":
        ctypes.CDLL(None).srand(seed)


def _as_bgr(image: Image) -> Image:
    return np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2BGR), np.uint8)

"""Cutting targets out as square patches, and pasting such patches back."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from sotlab.core.boxes import Floats, centres, has_area
from sotlab.core.crops import Window, crop
from sotlab.core.errors import FrameError
from sotlab.core.frames import Image
from sotlab.core.sequence import Sequence
from sotlab.methods.hard_positives.network import PATCH_SIZE

Read = Callable[[Path], Image]

_FEATHER = 6
_HELD_OUT_EVERY = 5

_DEPTH = np.minimum(np.arange(PATCH_SIZE), np.arange(PATCH_SIZE)[::-1]) + 0.5
_RAMP = np.minimum(_DEPTH / _FEATHER, 1).astype(np.float32)
_OPACITY = np.outer(_RAMP, _RAMP)


class Patches(NamedTuple):
    """The patches of one track."""

    images: Image
    """The pixels, shaped (frames, 64, 64, 3)."""
    numbers: NDArray[np.int64]

    @property
    def held_out(self) -> NDArray[np.bool_]:
        """The mask of the frames that a VAE is measured on, and never trained on."""
        return np.asarray(np.arange(len(self.images)) % _HELD_OUT_EVERY == _HELD_OUT_EVERY // 2)


def thinned(track: Sequence, max_frames: int) -> Sequence:
    """Keep at most `max_frames` evenly spaced frames that have a box."""
    usable = np.flatnonzero(has_area(track.boxes))
    count = min(len(usable), max_frames)
    return track[np.isin(np.arange(len(track)), usable[np.arange(count) * len(usable) // count])]


def cut_patch(image: Image, box: Floats) -> Image:
    return crop(image, Window(centres(box), box[2:]), PATCH_SIZE)


def cut_patches(track: Sequence, read: Read) -> Patches:
    """Cut a track's patches. Unreadable frames are skipped, and counted when pairs meet them."""
    images = {}
    for index, number in enumerate(track.frame_numbers):
        with suppress(FrameError):
            images[number] = cut_patch(read(track.path(index)), track.boxes[index])
    stacked = np.array(list(images.values()), np.uint8).reshape(-1, PATCH_SIZE, PATCH_SIZE, 3)
    return Patches(stacked, np.array(list(images), np.int64))


def paste_patch(search: Image, window: Window, patch: Image, box: Floats) -> Image:
    """Blend the patch into `search`, the crop of `window`, where the frame has `box`."""
    side = len(search)
    # This maps crop pixels to patch pixels. OpenCV puts pixel centres on whole numbers.
    zoom = PATCH_SIZE / box[2:]
    axes = zoom[:, None] * window.axes(side)
    origin = zoom * (window.centre - box[:2]) - 0.5 - axes.sum(axis=1) * (side - 1) / 2
    warp, flags = np.column_stack([axes, origin]), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    front = cv2.warpAffine(patch, warp, (side, side), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    opacity = cv2.warpAffine(_OPACITY, warp, (side, side), flags=flags)
    return np.asarray(cv2.blendLinear(front, search, opacity, 1 - opacity), dtype=np.uint8)

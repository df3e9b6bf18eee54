"""Small square patches of many boxes at once, and the boxes that make a classifier's samples."""

from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor

from sotlab.core.boxes import Floats, box_around, centres, overlaps
from sotlab.core.crops import mean_colour
from sotlab.core.frames import Image
from sotlab.runtime.atlas import Atlas
from sotlab.runtime.compiling import compiled
from sotlab.runtime.transfers import upload

PATCH_SIDE = 32

# Three channels share one integer, each with room for a level times two 6-bit weights.
_LANE = 21
_FRACTION = 6
_ATTEMPTS = 2


class PatchBatch(NamedTuple):
    patches: Tensor
    """The RGB uint8 patches, shaped (B, 32, 32, 3)."""
    labels: Tensor
    """The class of each patch, shaped (B,)."""


class Cut(NamedTuple):
    """Patches of one frame, before they are sampled."""

    region: Image
    """The part of the frame that they need, shrunk to about their resolution."""
    fill: list[float]
    corners: Floats
    """The (n, 2) places of their first pixels' centres in the region."""
    steps: Floats
    """The (n, 2, 2) moves in the region for a pixel right and down."""


def cut_of(image: Image, boxes: Floats, context: float, angles: Floats | float = 0.0) -> Cut:
    """Prepare the patches of boxes of similar sizes."""
    middles, sizes = centres(boxes), boxes[:, 2:] * context
    cos, sin = (np.broadcast_to(one(angles), len(boxes)) for one in (np.cos, np.sin))
    right, down = sizes[:, :1] * np.c_[cos, sin], sizes[:, 1:] * np.c_[-sin, cos]
    reach, frame = (np.abs(right) + np.abs(down)) / 2 + 1, np.array(image.shape[1::-1])
    near = np.clip((middles - reach).min(axis=0), 0, frame - 1).astype(int)
    far = np.ceil(np.clip((middles + reach).max(axis=0), near + 1, frame)).astype(int)

    # Bilinear sampling aliases when it shrinks, so the region is first averaged down.
    shrink = np.maximum(np.median(sizes, axis=0) / PATCH_SIDE, 1)
    size = np.ceil((far - near) / shrink).astype(int)
    region = image[near[1] : far[1], near[0] : far[0]]
    small = np.asarray(cv2.resize(region, size.tolist(), interpolation=cv2.INTER_AREA), np.uint8)
    zoom = size / (far - near)
    steps = np.stack([right, down], axis=1) * zoom / PATCH_SIDE
    corners = (middles - near) * zoom - steps.sum(axis=1) * (PATCH_SIDE - 1) / 2
    return Cut(small, mean_colour(image), corners, steps)


def crop_boxes(image: Image, boxes: Floats, context: float, angles: Floats | float = 0.0) -> Image:
    """Crop boxes of similar sizes to (n, 32, 32, 3), as `crop` would, but in a single warp."""
    return _sampled(cut_of(image, boxes, context, angles))


def sample_patches(cuts: list[Cut], device: torch.device) -> Tensor:
    """Return the (n, 32, 32, 3) patches of all cuts. A GPU samples them itself."""
    if device.type == "cuda":
        return resample(cuts, device)
    each = list(map(_sampled, cuts))
    return upload(each[0] if len(each) == 1 else np.concatenate(each), device)


def resample(cuts: list[Cut], device: torch.device) -> Tensor:
    """Sample in the same few operations however many cuts there are."""
    regions, fills, corners, steps = zip(*cuts, strict=True)
    atlas = Atlas(regions, fills, device)
    owners = np.repeat(np.arange(len(cuts)), list(map(len, corners)))
    moves = np.concatenate(steps).swapaxes(0, 1) * (2 / atlas.extent)
    rows = np.array([atlas.places(np.concatenate(corners), owners), *moves, *atlas.limits(owners)])
    corner, right, down, low, high = upload(rows, device)[:, :, None, None]
    pixels = torch.arange(PATCH_SIDE, device=device)
    places = (corner + right * pixels[:, None] + down * pixels[:, None, None]).clamp_(low, high)
    levels = atlas.sample(places).permute(1, 2, 3, 0)
    return levels.round().to(torch.uint8, memory_format=torch.contiguous_format)


def _sampled(cut: Cut) -> Image:
    framed = cv2.copyMakeBorder(cut.region, 1, 2, 1, 2, cv2.BORDER_CONSTANT, value=cut.fill)
    # The centre of the region's first pixel is at 0.5, and at 1 in the framed array.
    return _warp(np.asarray(framed, np.uint8), cut.corners + 0.5, cut.steps)


def boxes_around(
    box: Floats, count: int, shift: Floats | float, scale: float, rng: np.random.Generator
) -> Floats:
    """Sample boxes with standard deviations `shift`, in pixels, and `scale`, in log size."""
    noise = rng.standard_normal((count, 5))
    sizes = box[2:] * np.exp(scale * (noise[:, 2:3] + 0.4 * noise[:, 3:]))
    return box_around(centres(box) + shift * noise[:, :2], sizes)


def background_boxes(
    image: Image, box: Floats, count: int, max_overlap: float, rng: np.random.Generator
) -> Floats:
    """Sample negatives centred in the frame: near misses in position or size, and surroundings."""
    kinds = ((0.3 * box[2:], 0.1), (0.12 * box[2:], 0.35), (np.sqrt(box[2:].prod()), 0.1))
    drawn = [boxes_around(box, _ATTEMPTS * count, shift, scale, rng) for shift, scale in kinds]
    boxes = np.stack(drawn, axis=1).reshape(-1, 4)
    outside = ((centres(boxes) < 0) | (centres(boxes) > image.shape[1::-1])).any(axis=1)
    faults = 2 * (overlaps(boxes, box) > max_overlap) + outside
    return np.asarray(boxes[np.argsort(faults, kind="stable")[:count]])


@compiled()
def _warp(image: Image, corners: Floats, steps: Floats) -> Image:
    """Warp bilinearly in fixed point. `steps` are a patch's moves for a pixel right and down."""
    height, width, _ = image.shape
    levels = image.astype(np.int64).reshape(-1, 3)
    packed = levels[:, 0] | levels[:, 1] << _LANE | levels[:, 2] << 2 * _LANE
    one, fine = 1 << _FRACTION, 16
    half = (1 | 1 << _LANE | 1 << 2 * _LANE) << 2 * _FRACTION - 1
    patches = np.empty((len(corners), PATCH_SIDE, PATCH_SIDE, 3), np.uint8)
    for at in range(len(corners)):
        right_x, right_y = (steps[at, 0] * (one << fine)).astype(np.int64)
        for row in range(PATCH_SIDE):
            start_x = int(((corners[at, 0] + row * steps[at, 1, 0]) * one + 0.5) * (1 << fine))
            start_y = int(((corners[at, 1] + row * steps[at, 1, 1]) * one + 0.5) * (1 << fine))
            for column in range(PATCH_SIDE):
                x = min(max(start_x + column * right_x >> fine, 0), (width - 2) * one)
                y = min(max(start_y + column * right_y >> fine, 0), (height - 2) * one)
                across, down = x & one - 1, y & one - 1
                # Unsigned indices spare the checks for negative ones.
                place = np.uint32((y >> _FRACTION) * width + (x >> _FRACTION))
                below = np.uint32(place + width)
                top = packed[place] * (one - across) + packed[np.uint32(place + 1)] * across
                bottom = packed[below] * (one - across) + packed[np.uint32(below + 1)] * across
                blend = top * (one - down) + bottom * down + half >> 2 * _FRACTION
                for channel in range(3):
                    patches[at, row, column, channel] = blend >> channel * _LANE & 255
    return patches

"""Selective search (Uijlings et al., 2013): boxes that may hold an object, with one strategy."""

import math

import cv2
import numpy as np

from sotlab.core.boxes import Floats, centres
from sotlab.core.frames import Image
from sotlab.methods.proposals.grouping import group
from sotlab.methods.proposals.segmentation import segment

# A search around a target shrinks the frame until the target, and at most the region, are this big.
_TARGET_SIDE = 32
_MAX_REGION_SIDE = 192
_NEARBY_SCALE = 60.0
_NEARBY_MIN_SIZE = 20


def selective_search(
    image: Image, scale: float = 100.0, min_size: int = 100, sigma: float = 0.8
) -> Floats:
    """Return (n, 4) distinct boxes of HSV regions merged by colour, texture, size and fill."""
    colours = np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2HSV), np.uint8)
    smooth = np.asarray(cv2.GaussianBlur(colours.astype(np.float32), (0, 0), sigma), np.float32)
    bounds = np.unique(group(segment(smooth, scale, min_size), colours, smooth), axis=0)
    return np.hstack([bounds[:, :2], bounds[:, 2:] - bounds[:, :2]]).astype(np.float64)


def proposals_near(image: Image, box: Floats, reach: float, tolerance: float) -> Floats:
    """Propose boxes within `reach` pixels of `box`, with sides within a factor of `tolerance`."""
    frame = np.array(image.shape[1::-1])
    near = np.clip(centres(box) - box[2:] / 2 - reach, 0, frame - 1).astype(int)
    far = np.ceil(np.clip(centres(box) + box[2:] / 2 + reach, near + 1, frame)).astype(int)
    region = image[near[1] : far[1], near[0] : far[0]]
    boxes = _coarse_search(region, shrink=math.sqrt(box[2:].prod()) / _TARGET_SIDE)
    boxes[:, :2] += near
    fits = (np.abs(np.log(boxes[:, 2:] / box[2:])) <= math.log(tolerance)).all(axis=1)
    return np.asarray(boxes[fits])


def _coarse_search(image: Image, shrink: float) -> Floats:
    """Search a copy shrunk by at least `shrink`, and return boxes in the image's own pixels."""
    frame = np.array(image.shape[1::-1])
    size = np.ceil(frame / max(shrink, math.sqrt(frame.prod()) / _MAX_REGION_SIDE, 1)).astype(int)
    small = np.asarray(cv2.resize(image, size.tolist(), interpolation=cv2.INTER_AREA), np.uint8)
    boxes = selective_search(small, _NEARBY_SCALE, _NEARBY_MIN_SIZE)
    return np.asarray(boxes * np.tile(frame / size, 2))

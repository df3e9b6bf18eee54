"""Samplers of 32x32 patches with a class each, from the training videos or from images."""

from abc import abstractmethod

import cv2
import numpy as np
import torch
from numpy.typing import NDArray

from sotlab.core.crops import mean_colour
from sotlab.core.frames import Image
from sotlab.data.sampler import Sampler
from sotlab.data.training_data import TrainingData
from sotlab.datasets.classes import LabelledImages
from sotlab.methods.particle.patches import (
    PATCH_SIDE,
    PatchBatch,
    background_boxes,
    boxes_around,
    crop_boxes,
)

Group = tuple[Image, NDArray[np.int64]]

GROUP_SIZE = 8

_BACKGROUND_OVERLAP = 0.5
_SHIFT, _SCALE, _ANGLE, _GAIN = 0.04, 0.04, 0.1, 0.15
_FRAME = 6
_IN_FRAME = np.array([_FRAME, _FRAME, PATCH_SIDE, PATCH_SIDE], np.float64)


class PatchSampler(Sampler):
    """A sampler whose samples are groups of patches, so that one decoded frame gives several."""

    classes: int

    @abstractmethod
    def cut(self, rng: np.random.Generator) -> Group: ...

    def sample(self, index: int, rng: np.random.Generator) -> Group:
        patches, labels = self.cut(rng)
        mirrored = np.where(rng.random((len(patches), 1, 1, 1)) < 0.5, patches[:, :, ::-1], patches)
        gains = np.exp(rng.normal(0, _GAIN, (len(patches), 1, 3)))
        tables = np.minimum(np.arange(256)[:, None] * gains, 255).astype(np.uint8)
        return np.array(list(map(cv2.LUT, mirrored, tables[:, None]))), labels

    def collate(self, samples: list[Group]) -> PatchBatch:
        patches, labels = map(np.concatenate, zip(*samples, strict=True))
        return PatchBatch(torch.from_numpy(patches), torch.from_numpy(labels))


class VideoPatches(PatchSampler):
    """A sampler with a class for each track, and one for background and badly fitting boxes."""

    def __init__(self, data: TrainingData, context: float) -> None:
        super().__init__(data)
        self.context, self.classes = context, len(data.tracks) + 1

    def cut(self, rng: np.random.Generator) -> Group:
        label, half = self.data.random_index(rng), GROUP_SIZE // 2
        track = self.data.tracks[label]
        box = track.boxes[at := int(rng.integers(len(track)))]
        image = self.data.frame(track, at)
        hits = boxes_around(box, half, _SHIFT * box[2:], _SCALE, rng)
        boxes = np.vstack([hits, background_boxes(image, box, half, _BACKGROUND_OVERLAP, rng)])
        angles = rng.normal(0, _ANGLE, GROUP_SIZE)
        patches = crop_boxes(image, boxes, self.context, angles)
        return patches, np.repeat([label, self.classes - 1], half)


class ImagePatches(PatchSampler):
    """A sampler that stretches each image to fill its patch, whatever its size and shape."""

    def __init__(self, data: TrainingData, source: LabelledImages) -> None:
        super().__init__(data)
        self.source, self.fingerprints = source, {"images": source.fingerprint}
        self.classes = int(source.labels.max()) + 1

    def cut(self, rng: np.random.Generator) -> Group:
        chosen = rng.integers(len(self.source.labels), size=GROUP_SIZE)
        # Side by side, each in a frame of its mean colour, they take one warp together.
        strip = np.hstack([_framed(self.source.images[at]) for at in chosen])
        boxes = boxes_around(_IN_FRAME, GROUP_SIZE, _SHIFT * PATCH_SIDE, _SCALE, rng)
        boxes[:, 0] += len(strip) * np.arange(GROUP_SIZE)
        return crop_boxes(strip, boxes, context=1), self.source.labels[chosen]


def _framed(image: Image) -> Image:
    image = np.ascontiguousarray(image)
    small = cv2.resize(image, (PATCH_SIDE, PATCH_SIDE), interpolation=cv2.INTER_AREA)
    framed = np.full((PATCH_SIDE + 2 * _FRAME,) * 2 + (3,), mean_colour(image), np.uint8)
    framed[_FRAME:-_FRAME, _FRAME:-_FRAME] = small
    return framed


def from_videos() -> None:
    """Return no images for patches=videos, so that the patches come from `data`."""

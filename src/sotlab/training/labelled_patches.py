"""Drawing 32x32 patches with a class each, from the training videos or from images."""

from abc import abstractmethod

import numpy as np
import torch
from numpy.typing import NDArray

from sotlab.core.boxes import box_around
from sotlab.core.frames import Image
from sotlab.core.patches import (
    PatchBatch,
    PatchGeometry,
    background_boxes,
    boxes_around,
    crop_boxes,
)
from sotlab.core.sequence import Sequence
from sotlab.datasets.classes import LabelledImages
from sotlab.training.draws import Draws, Target
from sotlab.training.positives.patches import Read

Group = tuple[Image, NDArray[np.int64]]

GROUP_SIZE = 8

_BACKGROUND_OVERLAP = 0.5
_SHIFT, _SCALE, _ANGLE, _GAIN = 0.04, 0.04, 0.1, 0.15


class LabelledPatches(Draws[Group]):
    """A draw is a group of patches, so that one decoded frame gives several."""

    classes: int

    @abstractmethod
    def cut(self, rng: np.random.Generator) -> Group: ...

    def draw(self, index: int, rng: np.random.Generator) -> tuple[Group, Target]:
        patches, labels = self.cut(rng)
        mirrored = np.where(rng.random((len(patches), 1, 1, 1)) < 0.5, patches[:, :, ::-1], patches)
        tinted = mirrored * np.exp(rng.normal(0, _GAIN, (len(patches), 1, 1, 3)))
        return (np.minimum(tinted, 255).astype(np.uint8), labels), "real"

    def stack(self, samples: list[Group]) -> PatchBatch:
        return PatchBatch(
            *(torch.from_numpy(np.concatenate(one)) for one in zip(*samples, strict=True))
        )


class VideoPatches(LabelledPatches):
    """Each track is a class. One more is the background, with boxes that fit a target badly."""

    def __init__(
        self, tracks: list[Sequence], geometry: PatchGeometry, seed: int, read: Read
    ) -> None:
        self.tracks, self.geometry, self.seed, self.read = tracks, geometry, seed, read
        self.classes = len(tracks) + 1

    def cut(self, rng: np.random.Generator) -> Group:
        label, half = int(rng.integers(len(self.tracks))), GROUP_SIZE // 2
        track = self.tracks[label]
        box = track.boxes[at := int(rng.integers(len(track)))]
        image = self.read(track.path(at))
        hits = boxes_around(box, half, _SHIFT * box[2:], _SCALE, rng)
        boxes = np.vstack([hits, background_boxes(image, box, half, _BACKGROUND_OVERLAP, rng)])
        angles = rng.normal(0, _ANGLE, GROUP_SIZE)
        patches = crop_boxes(image, boxes, self.geometry.context, angles)
        return patches, np.repeat([label, len(self.tracks)], half)


class ImagePatches(LabelledPatches):
    """An image fills its patch, whatever its size and shape."""

    def __init__(self, source: LabelledImages, seed: int) -> None:
        self.source, self.seed = source, seed
        self.classes = int(source.labels.max()) + 1

    def cut(self, rng: np.random.Generator) -> Group:
        chosen = rng.integers(len(self.source.labels), size=GROUP_SIZE)
        patches = []
        for image in (np.ascontiguousarray(self.source.images[at]) for at in chosen):
            size = np.array(image.shape[1::-1])
            box = boxes_around(box_around(size / 2, size), 1, _SHIFT * size, _SCALE, rng)
            patches.append(crop_boxes(image, box, context=1))
        return np.concatenate(patches), self.source.labels[chosen]

"""Pixel transforms of training crops. This is the only module that imports albumentations."""

import random
from collections.abc import Callable
from typing import Any

import albumentations
import numpy as np
import torch
from lightning.pytorch.utilities.seed import isolate_rng

from sotlab.core.boxes import Floats, box_around, centres
from sotlab.core.errors import require
from sotlab.core.frames import Image
from sotlab.core.signatures import signature_of

Transform = Callable[..., Any]
"""One of albumentations, or a function from an RGB uint8 crop to another. It may take `rng`."""

_ALBUMENTATIONS = albumentations.BasicTransform | albumentations.BaseCompose
_SIDE_MIDDLES = np.array([[-1, 0], [1, 0], [0, -1], [0, 1]]) / 2


class Colours:
    def __init__(
        self, jitter: float, blur: float, grey: float, shuffle: float, invert: float
    ) -> None:
        # Applied alike to both crops, these make a new-looking target.
        self._together = albumentations.Compose(
            [
                albumentations.ChannelShuffle(p=shuffle),
                albumentations.InvertImg(p=invert),
                albumentations.ToGray(p=grey),
            ],
            additional_targets={"search": "image"},
            is_check_shapes=False,
        )
        # Applied to each crop alone, these are what the network must learn to ignore.
        self._apart = albumentations.Compose(
            [
                albumentations.RandomBrightnessContrast(
                    jitter / 2, jitter, brightness_by_max=False, p=0.8
                ),
                albumentations.RandomGamma(
                    (100 / (1 + jitter), 100 * (1 + jitter)), p=0.5 if jitter else 0
                ),
                albumentations.RGBShift(*[40 * jitter] * 3, p=0.5 if jitter else 0),
                albumentations.MotionBlur((3, 7), allow_shifted=False, p=blur / 2),
                albumentations.GaussianBlur(sigma_limit=(0.5, 1.5), p=blur / 2),
            ]
        )

    def __call__(
        self, exemplar: Image, search: Image, rng: np.random.Generator
    ) -> tuple[Image, Image]:
        _seed([self._together, self._apart], rng)
        both = self._together(image=exemplar, search=search)
        return self._apart(image=both["image"])["image"], self._apart(image=both["search"])["image"]


class UserTransform:
    """Applies one of `augment.transforms` to a crop. Those of albumentations move its box too."""

    def __init__(self, transform: Transform) -> None:
        self.name = getattr(transform, "__name__", type(transform).__name__)
        self.is_albumentations = isinstance(transform, _ALBUMENTATIONS)
        self.moves = self.is_albumentations and _is_spatial(transform)
        if self.is_albumentations:
            points = albumentations.KeypointParams("xy", remove_invisible=False)
            transform = albumentations.Compose(
                [transform], keypoint_params=points if self.moves else None
            )
        self.transform = transform
        self.takes_rng = "rng" in signature_of(transform).parameters

    def __call__(self, image: Image, box: Floats, rng: np.random.Generator) -> tuple[Image, Floats]:
        if self.is_albumentations:
            changed, box = self._albumentations(image, box, rng)
        else:
            changed = self._function(image, rng)
        require(
            isinstance(changed, np.ndarray)
            and (changed.shape, changed.dtype) == (image.shape, np.uint8),
            f"augment.transforms: {self.name} must return uint8 {image.shape}, like its "
            "crop. Networks scale their own input.",
        )
        return changed, box

    def _albumentations(
        self, image: Image, box: Floats, rng: np.random.Generator
    ) -> tuple[Any, Floats]:
        _seed([self.transform], rng)
        if not self.moves:
            return self.transform(image=image)["image"], box
        # Boxes would be cut to the crop. Its points have pixel centres on whole numbers.
        result = self.transform(image=image, keypoints=centres(box) + _SIDE_MIDDLES * box[2:] - 0.5)
        require(
            len(points := np.asarray(result["keypoints"], np.float64) + 0.5) == len(_SIDE_MIDDLES),
            f"augment.transforms: {self.name} drops or repeats the target. Remove it, or give it a "
            "constant border.",
        )
        return result["image"], box_around(
            points.mean(axis=0), np.hypot(*(points[1::2] - points[::2]))
        )

    def _function(self, image: Image, rng: np.random.Generator) -> Any:
        # It may draw from the global generators, which must follow the sample and nothing else.
        with isolate_rng(include_cuda=False):
            random.seed(seed := int(rng.integers(2**32)))
            np.random.seed(seed)  # noqa: NPY002
            torch.default_generator.manual_seed(seed)
            return self.transform(image, **{"rng": rng} if self.takes_rng else {})


def _is_spatial(transform: Any) -> bool:
    inner = getattr(transform, "transforms", ())
    return isinstance(transform, albumentations.DualTransform) or any(map(_is_spatial, inner))


def _seed(transforms: list[Any], rng: np.random.Generator) -> None:
    # Left alone, albumentations repeats one stream in every worker and epoch. Its
    # set_random_seed would give all transforms the same draws, so that they fire together.
    python_rng = random.Random(int(rng.integers(2**63)))
    for transform in transforms:
        transform.set_random_state(rng, python_rng)

"""The features of a crop, at three resolutions."""

from pathlib import Path

import cv2
import numpy as np
import torch
from torch import nn

from sotlab.backbones.stages import Stages
from sotlab.backbones.weights import refuse_unused_weights
from sotlab.core.boxes import Floats
from sotlab.core.crops import Window, crop
from sotlab.core.frames import Image
from sotlab.methods.correlation.fourier import Maps
from sotlab.methods.correlation.hog import CELL, hog

STRIDES = (CELL, 8, 16)

_TURNS = np.radians([10, -10, 25, -25, 45, -45])
_BLURS = (1.5, 3.0)

Features = list[list[Maps]]
"""The blocks of channels at each stride."""


class FeatureNetwork(nn.Module):
    def __init__(self, model: str, pretrained: bool, weights: str | Path | None) -> None:
        super().__init__()
        refuse_unused_weights(pretrained, weights, "tracker")
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(0)  # Random features are then the same in every run.
            self.backbone = Stages(model, list(STRIDES), pretrained, weights, "tracker")

    @torch.inference_mode()
    def forward(self, patches: list[Image]) -> list[Features]:
        device = next(self.parameters()).device
        pixels = torch.from_numpy(np.stack(patches)).to(device).permute(0, 3, 1, 2).float()
        stages = (maps.numpy(force=True) for maps in self.backbone(pixels))
        return [
            [[hog(patch), fine], [middle], [coarse]]
            for patch, fine, middle, coarse in zip(patches, *stages, strict=True)
        ]


def first_patches(image: Image, centre: Floats, extent: Floats, side: int) -> list[Image]:
    """Return the first crop, followed by mirrored, rotated and blurred copies."""
    windows = [
        Window(centre, extent),
        Window(centre, extent * (-1, 1)),
        *(Window(centre, extent, angle) for angle in _TURNS),
    ]
    patches = [crop(image, window, side, repeat_border=True) for window in windows]
    blurred = (cv2.GaussianBlur(patches[0], (0, 0), sigma) for sigma in _BLURS)
    return [*patches, *(np.asarray(one, np.uint8) for one in blurred)]

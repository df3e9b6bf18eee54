"""The features of a crop, at three resolutions."""

from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from sotlab.backbones.stages import Stages
from sotlab.backbones.weights import refuse_unused_weights
from sotlab.core.boxes import Floats
from sotlab.core.crops import Window, crop
from sotlab.core.frames import Image
from sotlab.methods.correlation.fourier import Maps
from sotlab.methods.correlation.hog import CELL, hog
from sotlab.runtime.transfers import download, upload

STRIDES = (CELL, 8, 16)

_MODEL_OF_WEIGHTS = "resnet18.a1_in1k"
_TURNS = np.radians([10, -10, 25, -25, 45, -45])
_BLURS = (1.5, 3.0)

Features = list[list[Maps]]
"""The blocks of channels at each stride."""


class FeatureNetwork(nn.Module):
    """Maps (B, side, side, 3) uint8 crops to a map for each stride."""

    def __init__(self, backbone: Stages) -> None:
        super().__init__()
        self.backbone = backbone

    def forward(self, crops: Tensor) -> list[Tensor]:
        maps: list[Tensor] = self.backbone(crops.permute(0, 3, 1, 2).float())
        return maps


def choose_stages(
    model: str | None, pretrained: bool, weights: str | Path | None, boxes: nn.Module
) -> Stages:
    """Return a timm model's layers, or by default a copy of the box network's."""
    refuse_unused_weights(pretrained, weights, "tracker")
    own = next(one for one in boxes.modules() if isinstance(one, Stages))
    model = model or (_MODEL_OF_WEIGHTS if weights else None)
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)  # Random features are then the same in every run.
        stages = Stages(
            model or own.name, list(STRIDES), pretrained and bool(model), weights, "tracker"
        )
    stages.drop_unused_layers()
    if pretrained and not model:
        stages.load_state_dict(own.state_dict())
    return stages


@torch.inference_mode()
def features_of(patches: list[Image], network: nn.Module, device: torch.device) -> list[Features]:
    stages = download(network(upload(np.stack(patches), device)))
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

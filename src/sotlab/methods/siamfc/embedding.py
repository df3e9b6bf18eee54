"""What the Siamese networks ask of a backbone."""

from typing import Annotated

import torch
from pydantic import Field
from torch import Tensor, nn

from sotlab.core.errors import SotlabError
from sotlab.runtime.layers import evaluating

CropSize = Annotated[int, Field(ge=1, le=2047)]


def stride_of(backbone: nn.Module) -> int:
    if not isinstance(stride := getattr(backbone, "stride", None), int):
        raise SotlabError(
            "The backbone needs an integer `stride`: input pixels per cell. A transformer has "
            "none, and takes method=one_stream."
        )
    return stride


def embed(backbone: nn.Module, crops: Tensor) -> Tensor:
    """Embed (B, H, W, 3) uint8 crops as (B, C, h, w) features."""
    features: Tensor = backbone(crops.permute(0, 3, 1, 2).float())
    return features


@torch.no_grad()
def feature_shape(backbone: nn.Module, side: int) -> torch.Size:
    """Return the (C, h, w) of a crop's embedding."""
    try:
        with evaluating(backbone):
            return embed(backbone, torch.zeros(1, side, side, 3)).shape[1:]
    except RuntimeError as error:
        raise SotlabError(
            f"The backbone cannot embed crops of {side} pixels. Enlarge network.exemplar_size, and "
            f"network.search_size with it. ({error})"
        ) from error

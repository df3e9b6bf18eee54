"""A timm model as the embedding of a Siamese network."""

from pathlib import Path
from typing import Self

from pydantic import PositiveInt
from torch import Tensor, nn

from sotlab.core.settings import checked
from sotlab.methods.pretrained.stages import Stages
from sotlab.methods.pretrained.weights import refuse_unused_weights
from sotlab.methods.siamfc.backbones import Channels, conv_block


class TimmBackbone(nn.Module):
    """conf/backbone/timm.yaml explains the settings."""

    @checked
    def __init__(
        self,
        model: str,
        stride: PositiveInt = 8,
        pretrained: bool = True,
        weights: str | Path | None = None,
        frozen: bool | None = None,
        width: Channels = 128,
        channels: Channels = 64,
        restored: bool = False,
    ) -> None:
        """`restored` says that a checkpoint is about to replace all weights."""
        super().__init__()
        refuse_unused_weights(pretrained, weights, "backbone")
        self.stride, self.frozen = stride, pretrained if frozen is None else frozen
        self.stages = Stages(model, [stride], pretrained and not restored, weights, "backbone")
        self.stages.requires_grad_(not self.frozen)
        # Unpadded, which drops the rim of cells that saw the most padding.
        self.head = nn.Sequential(
            *conv_block(self.stages.channels[0], width), nn.Conv2d(width, channels, 1)
        )
        self.train()

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.stages.train(mode and not self.frozen)
        return self

    def forward(self, pixels: Tensor) -> Tensor:
        features: Tensor = self.head(self.stages(pixels)[0])
        return features

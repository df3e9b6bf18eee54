"""A timm model as the embedding of a Siamese network."""

from pathlib import Path
from typing import Self

from pydantic import PositiveInt
from torch import Tensor, nn

from sotlab.backbones.alexnet import Channels, conv_block
from sotlab.backbones.stages import Stages
from sotlab.backbones.weights import refuse_unused_weights
from sotlab.core.settings import configured


class TimmBackbone(nn.Module):
    @configured("backbone/timm")
    def __init__(
        self,
        model: str,
        stride: PositiveInt,
        pretrained: bool,
        weights: str | Path | None,
        frozen: bool | None,
        width: Channels,
        channels: Channels,
        restored: bool = False,
    ) -> None:
        """Build the backbone. `restored` says that a checkpoint will replace all weights."""
        super().__init__()
        refuse_unused_weights(pretrained, weights, "backbone")
        self.stride, self.frozen = stride, pretrained if frozen is None else frozen
        self.stages = Stages(model, [stride], pretrained and not restored, weights, "backbone")
        self.stages.requires_grad_(not self.frozen)
        # The head is unpadded, which drops the border cells that saw the most padding.
        self.head = nn.Sequential(
            *conv_block(self.stages.channels[0], width), nn.Conv2d(width, channels, 1)
        )
        self.train()

    @property
    def pretrained_layers(self) -> nn.Module:
        return self.stages

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.stages.train(mode and not self.frozen)
        return self

    def forward(self, pixels: Tensor) -> Tensor:
        features: Tensor = self.head(self.stages(pixels)[0])
        return features

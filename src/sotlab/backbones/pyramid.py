"""Two stages of a timm model, merged at the finer one's stride."""

from pathlib import Path
from typing import Self

from pydantic import NonNegativeInt, PositiveInt
from torch import Tensor, nn
from torch.nn.functional import interpolate

from sotlab.backbones.alexnet import Channels
from sotlab.backbones.stages import Stages
from sotlab.backbones.weights import refuse_unused_weights
from sotlab.core.settings import configured


class FeaturePyramid(nn.Module):
    """Adds a stage's upsampled features to those of the stage before (Lin et al., 2017).

    The cells of both are centred on a crop whose side is 1 more than a multiple of `side_step`.
    """

    @configured("backbone/pyramid")
    def __init__(
        self,
        model: str,
        stride: PositiveInt,
        pretrained: bool,
        weights: str | Path | None,
        frozen_stride: NonNegativeInt,
        channels: Channels,
        restored: bool = False,
    ) -> None:
        """Build the backbone. `restored` says that a checkpoint will replace all weights."""
        super().__init__()
        refuse_unused_weights(pretrained, weights, "backbone")
        self.stride, self.pretrained = stride, pretrained
        self.side_step = 2 * stride
        strides = [stride, 2 * stride]
        self.stages = Stages(model, strides, pretrained and not restored, weights, "backbone")
        self.stages.drop_unused_layers()
        if pretrained:
            self.stages.freeze_up_to(frozen_stride)
        self.fine, self.coarse = (
            nn.Sequential(nn.Conv2d(width, channels, 1, bias=False), nn.BatchNorm2d(channels))
            for width in self.stages.channels
        )
        self.train()

    @property
    def pretrained_layers(self) -> nn.Module:
        return self.stages

    def train(self, mode: bool = True) -> Self:
        """Keep ImageNet's statistics, which exemplars and search crops then share."""
        super().train(mode)
        self.stages.train(mode and not self.pretrained)
        return self

    def forward(self, pixels: Tensor) -> Tensor:
        fine, coarse = self.stages(pixels)
        coarse = interpolate(
            self.coarse(coarse), fine.shape[2:], mode="bilinear", align_corners=True
        )
        features: Tensor = self.fine(fine) + coarse
        return features

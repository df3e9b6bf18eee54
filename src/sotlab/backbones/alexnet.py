"""Embeddings without padding, so that no feature can tell where in the crop it is."""

from typing import Annotated

from pydantic import Field, PositiveFloat
from torch import Tensor, nn

from sotlab.core.settings import configured

Channels = Annotated[int, Field(ge=1, le=2048)]


class AlexNet(nn.Module):
    """SiamFC's AlexNet: crops of 127 and 255 pixels give 6x6 and 22x22 cells of 256 channels."""

    stride = 8

    @configured("backbone/alexnet")
    def __init__(self, init_std: PositiveFloat | None) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            *conv_block(3, 96, kernel=11, stride=2, pool=True),
            *conv_block(96, 256, kernel=5, groups=2, pool=True),
            *conv_block(256, 384),
            *conv_block(384, 384, groups=2),
            nn.Conv2d(384, 256, 3, groups=2),
        )
        for layer in self.layers:
            if isinstance(layer, nn.Conv2d):
                if init_std is None:
                    nn.init.kaiming_normal_(layer.weight, mode="fan_out", nonlinearity="relu")
                else:
                    nn.init.normal_(layer.weight, std=init_std)
                if layer.bias is not None:
                    nn.init.zeros_(layer.bias)

    def forward(self, pixels: Tensor) -> Tensor:
        features: Tensor = self.layers(pixels)
        return features


class Conv2(nn.Module):
    """CFNet-conv2: AlexNet's first two layers at stride 4, with 32 channels out."""

    stride = 4

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            *conv_block(3, 96, kernel=11, stride=2, pool=True),
            *conv_block(96, 32, kernel=5, groups=2),
        )

    def forward(self, pixels: Tensor) -> Tensor:
        features: Tensor = self.layers(pixels)
        return features


class Slim(nn.Module):
    """A backbone for CPUs, with AlexNet's 6x6 and 22x22 cells from crops of half the size."""

    stride = 4

    @configured("backbone/slim")
    def __init__(self, width: Channels, channels: Channels) -> None:
        super().__init__()
        stem = (width + 1) // 2
        self.layers = nn.Sequential(
            *conv_block(3, stem, kernel=5, stride=2, pool=True),
            *conv_block(stem, width),
            *conv_block(width, width),
            *conv_block(width, width),
            nn.Conv2d(width, channels, 3),
        )

    def forward(self, pixels: Tensor) -> Tensor:
        features: Tensor = self.layers((pixels - 115) / 64)
        return features


def conv_block(
    inputs: int, outputs: int, kernel: int = 3, stride: int = 1, groups: int = 1, pool: bool = False
) -> list[nn.Module]:
    # Pooling commutes with ReLU, which then has a quarter of the work.
    return [
        nn.Conv2d(inputs, outputs, kernel, stride, groups=groups, bias=False),
        nn.BatchNorm2d(outputs),
        *([nn.MaxPool2d(3, stride=2)] if pool else []),
        nn.ReLU(inplace=True),
    ]

"""The head that turns a feature map into a score, a box and a quality at each cell."""

import torch
from torch import Tensor, nn

from sotlab.runtime.box_network import Prediction

_MOST_LOG_ZOOM = 2.0
# In crop pixels. It only keeps the size's logarithm near 0.
_USUAL_SIZE = 40


class BoxHead(nn.Module):
    """Residual 3x3 convolutions. A box is an offset from its cell, and a zoom of the exemplar's."""

    def __init__(self, channels: int, width: int, dilations: list[int], stride: int) -> None:
        super().__init__()
        self.stride = stride
        self.entry = _block(channels, width, 1)
        self.of_size = nn.Linear(2, width)
        self.blocks = nn.ModuleList(_block(width, width, 3, dilation) for dilation in dilations)
        self.exit = nn.Conv2d(width, 6, 1)
        nn.init.normal_(self.exit.weight, std=0.01)
        nn.init.zeros_(self.exit.bias)  # type: ignore[arg-type]

    def forward(self, features: Tensor, sizes: Tensor, side: int) -> Prediction:
        """Predict from (B, C, n, n) features of a crop, and the (B, 2) sizes in the exemplars."""
        maps = self.entry(features)
        maps = maps + self.of_size((sizes / _USUAL_SIZE).log())[:, :, None, None].to(maps.dtype)
        for block in self.blocks:
            maps = maps + block(maps)
        with torch.autocast(maps.device.type, enabled=False):
            outputs = self.exit(maps.float()).permute(0, 2, 3, 1)
        steps = torch.arange(outputs.shape[1], device=maps.device) - (outputs.shape[1] - 1) / 2
        cells = torch.stack(torch.meshgrid(steps, steps, indexing="xy"), dim=2)
        middles = side / 2 + self.stride * (cells + outputs[..., 2:4])
        zooms = outputs[..., 4:].clamp(-_MOST_LOG_ZOOM, _MOST_LOG_ZOOM).exp()
        extents = sizes[:, None, None] * zooms
        boxes = torch.cat([middles - extents / 2, extents], dim=3)
        return Prediction(outputs[..., 0], boxes, outputs[..., 1])


def with_sizes(tokens: Tensor, boxes: Tensor) -> Tensor:
    """Make one template of (B, N, C) tokens and the head's sizes, as two more channels."""
    return torch.cat([tokens, boxes[:, None, 2:].expand(-1, tokens.shape[1], -1)], dim=2)


def without_sizes(templates: Tensor) -> tuple[Tensor, Tensor]:
    return templates[:, :, :-2], templates[:, 0, -2:]


def _block(channels: int, width: int, kernel: int, dilation: int = 1) -> nn.Sequential:
    padding = dilation * (kernel // 2)
    convolution = nn.Conv2d(channels, width, kernel, padding=padding, dilation=dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(width), nn.ReLU(inplace=True))

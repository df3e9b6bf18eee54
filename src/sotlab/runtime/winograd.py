"""Convolutions with a fraction of the multiplications (Lavin and Gray, 2016), for CPUs.

A direct float32 convolution already runs at a CPU's peak, so only less arithmetic is faster.
"""

import math

import torch
from torch import Tensor, nn

_OUTPUTS = 4
_POINTS = (0, 1, -1, 2, -2, 0.5, -0.5)
# For smaller filter banks, the transforms cost more than they save.
_FEWEST_WEIGHTS = 150_000
# A chunk's products should fit in the last-level cache.
_CHUNK_FLOATS = 3_000_000


class Winograd(nn.Module):
    """A frozen convolution by tiles of 4x4 outputs. It equals the original up to rounding."""

    @staticmethod
    def pays_for(conv: nn.Module) -> bool:
        return (
            type(conv) is nn.Conv2d
            and conv.kernel_size in ((3, 3), (5, 5))
            and (conv.stride, conv.dilation, conv.padding) == ((1, 1), (1, 1), (0, 0))
            and conv.weight.numel() >= _FEWEST_WEIGHTS
        )

    def __init__(self, conv: nn.Conv2d) -> None:
        super().__init__()
        self.groups, self.kernel = conv.groups, conv.kernel_size[0]
        self.tile = _OUTPUTS + self.kernel - 1
        self.spread = torch.linalg.inv(_evaluation(self.tile, self.tile)).T.float().contiguous()
        self.gather = _evaluation(self.tile, _OUTPUTS).T.float().contiguous()
        to_points = _evaluation(self.tile, self.kernel)
        filters = to_points @ conv.weight.double().unflatten(0, (self.groups, -1)) @ to_points.T
        # Each point of a tile and each group has a matrix from inputs to outputs.
        self.filters = filters.permute(3, 4, 0, 2, 1).flatten(0, 2).float().contiguous()
        bias = torch.zeros(conv.out_channels) if conv.bias is None else conv.bias.detach()
        self.bias = bias.view(self.groups, -1)

    def forward(self, inputs: Tensor) -> Tensor:
        height, width = (side - self.kernel + 1 for side in inputs.shape[2:])
        rim = (0, 0, 0, -width % _OUTPUTS, 0, -height % _OUTPUTS)
        pixels = nn.functional.pad(inputs.permute(0, 2, 3, 1), rim).unflatten(3, (self.groups, -1))
        tiles = pixels.unfold(1, self.tile, _OUTPUTS).unfold(2, self.tile, _OUTPUTS)
        batch, rows, columns = tiles.shape[:3]
        outputs = inputs.new_empty(batch, rows, _OUTPUTS, columns, _OUTPUTS, *self.bias.shape)
        chunk = math.ceil(_CHUNK_FLOATS / (self.tile**2 * rows * columns * self.bias.numel()))
        for some, place in zip(tiles.split(chunk), outputs.split(chunk), strict=True):
            torch.add(self._convolve(some), self.bias, out=place)
        whole = outputs.view(batch, rows * _OUTPUTS, columns * _OUTPUTS, -1)
        return whole[:, :height, :width].permute(0, 3, 1, 2)

    def _convolve(self, tiles: Tensor) -> Tensor:
        """Map (B, rows, cols, groups, inputs, t, t) to (B, rows, 4, cols, 4, groups, outputs)."""
        points = _both_ways(self.spread, tiles.permute(5, 6, 3, 0, 1, 2, 4))
        products = points.view(len(self.filters), -1, tiles.shape[4]) @ self.filters
        outputs = _both_ways(self.gather, products)
        shape = (_OUTPUTS, _OUTPUTS, self.groups, *tiles.shape[:3], -1)
        return outputs.view(shape).permute(3, 4, 0, 5, 1, 2, 6)


def _both_ways(matrix: Tensor, tiles: Tensor) -> Tensor:
    """Return M X Mᵀ for every tile X, whose rows and columns are the outermost dimensions."""
    outputs, side = matrix.shape
    return matrix @ (matrix @ tiles.reshape(side, -1)).view(outputs, side, -1)


def _evaluation(points: int, coefficients: int) -> Tensor:
    """Return the matrix that evaluates a polynomial at the points, the last being infinity."""
    finite = torch.tensor(_POINTS[: points - 1], dtype=torch.float64)
    leading = torch.eye(coefficients, dtype=torch.float64)[-1:]
    return torch.cat([finite[:, None] ** torch.arange(coefficients), leading])

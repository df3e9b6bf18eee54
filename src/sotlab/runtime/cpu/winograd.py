"""Convolutions with a fraction of the multiplications (Lavin and Gray, 2016).

A direct float32 convolution already runs at a CPU's peak, so only less arithmetic is faster.
"""

import math
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d, pad

from sotlab.core.errors import require
from sotlab.runtime.cpu.tiles import STEP, Array, to_images, to_points

_POINTS = (0, 1, -1, 2, -2, 0.5, -0.5, 0.25)
# With fewer weights for each output, the transforms cost more than they save.
_FEWEST_TAPS, _FEWEST_OUTPUTS = 288, 32
# A chunk's products should stay in the cache until they are transformed. But each chunk reads all
# the filters, so it must not be much smaller than they are.
_CHUNK_FLOATS, _LEAST_SHARE_OF_FILTERS = 1_100_000, 0.7


class _Matrices(NamedTuple):
    """Outputs are A [(G w Gᵀ) * (B x Bᵀ)] Aᵀ for a filter w and a tile x. `g` acts on a flat w."""

    a: Array
    b: Array
    g: Tensor


def pays_for(conv: nn.Module) -> bool:
    """Tell whether a layer is an unpadded convolution with enough work for each pixel."""
    if type(conv) is not nn.Conv2d or (conv.dilation, conv.padding) != ((1, 1), (0, 0)):
        return False
    shapes = [((3, 3), (1, 1)), ((5, 5), (1, 1))]
    if conv.groups == 1:
        shapes.append(((11, 11), (2, 2)))
    return (
        (conv.kernel_size, conv.stride) in shapes
        and conv.weight[0].numel() >= _FEWEST_TAPS
        and conv.out_channels >= _FEWEST_OUTPUTS * conv.groups
    )


class TrainedWinograd(nn.Conv2d):
    """A convolution that learns by tiles of 4x4 outputs. Assign it to a layer's `__class__`."""

    def forward(self, input: Tensor) -> Tensor:
        if not _suits(input):
            return super().forward(input)
        return _convolve(input, _filters_of(self), self, relu=False)


class FrozenWinograd(nn.Module):
    """A fixed convolution, whose filters are transformed once. It may apply a ReLU too."""

    def __init__(self, conv: nn.Conv2d, relu: bool = False) -> None:
        super().__init__()
        self.conv, self.relu = conv, relu
        self.filters = _filters_of(conv).detach().contiguous()

    def forward(self, inputs: Tensor) -> Tensor:
        if _suits(inputs) and not inputs.requires_grad:
            return _convolve(inputs, self.filters, self.conv, self.relu)
        outputs: Tensor = self.conv(inputs)
        return outputs.relu() if self.relu else outputs


def _suits(inputs: Tensor) -> bool:
    is_plain = inputs.is_cpu and inputs.dtype == torch.float32 and inputs.ndim == 4
    return is_plain and not torch.is_autocast_enabled("cpu")


def _filters_of(conv: nn.Conv2d) -> Tensor:
    """Return a matrix from inputs to outputs for each of a tile's points and each group."""
    weight = _at_stride_one(conv.weight, conv.stride[0])
    by_tap = weight.unflatten(0, (conv.groups, -1)).permute(3, 4, 0, 1, 2)
    g = _matrices(weight.shape[2]).g
    points: Tensor = g @ by_tap.reshape(g.shape[1], -1)
    return points.view(-1, *by_tap.shape[3:]).mT


def _convolve(inputs: Tensor, filters: Tensor, conv: nn.Conv2d, relu: bool) -> Tensor:
    kernel, stride = conv.kernel_size[0], conv.stride[0]
    size = [(side - kernel) // stride + 1 for side in inputs.shape[2:]]
    if min(size) < 1 or inputs.shape[1] != conv.in_channels:
        # PyTorch words the error for an input that does not fit.
        return conv2d(inputs, conv.weight, conv.bias, stride, groups=conv.groups)
    images = _at_stride_one(inputs, stride).permute(0, 2, 3, 1)
    taps = math.ceil(kernel / stride)
    images = images[:, : size[0] + taps - 1, : size[1] + taps - 1] if stride > 1 else images
    outputs: Tensor = _Winograd.apply(images.contiguous(), filters, conv.bias, taps, relu)
    return outputs.permute(0, 3, 1, 2)


def _at_stride_one(maps: Tensor, stride: int) -> Tensor:
    """Turn each block of stride x stride pixels into channels, in the inputs and filters alike."""
    if stride == 1:
        return maps
    rim = (0, -maps.shape[3] % stride, 0, -maps.shape[2] % stride)
    return torch.pixel_unshuffle(pad(maps, rim), stride)


class _Winograd(torch.autograd.Function):
    """Convolves contiguous (B, H, W, C) images at stride 1."""

    @staticmethod
    def forward(
        context: Any, images: Tensor, filters: Tensor, bias: Tensor | None, taps: int, relu: bool
    ) -> Tensor:
        a, b, _ = _matrices(taps)
        groups, (batch, height, width, _) = len(filters) // len(b) ** 2, images.shape
        outputs = images.new_empty(
            batch, height - taps + 1, width - taps + 1, groups * filters.shape[2]
        )
        offsets = (images.new_zeros(outputs.shape[3]) if bias is None else bias).numpy(force=True)
        kept = []
        for chunk in _chunks(outputs.shape, filters, taps):
            points = chunk.points_of(images[chunk.inputs], b)
            products = chunk.by_tile(torch.bmm(points, filters))
            to_images(
                products, a, outputs[chunk.outputs].numpy(), offsets, 0 if relu else -math.inf
            )
            kept += [points] * context.needs_input_grad[1]
        context.save_for_backward(filters, *kept)
        context.taps, context.shape = taps, images.shape
        return outputs

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        require(not torch.is_grad_enabled(), "Second derivatives need runtime.winograd=false.")
        (a, b, _), (filters, *kept) = _matrices(context.taps), context.saved_tensors
        gradient, wanted = gradient.contiguous(), context.needs_input_grad
        of_images = gradient.new_zeros(context.shape) if wanted[0] else None
        of_filters = None
        for at, chunk in enumerate(_chunks(gradient.shape, filters, context.taps)):
            points = chunk.points_of(gradient[chunk.outputs], a.T.copy())
            if of_images is not None:
                products = chunk.by_tile(torch.bmm(points, filters.mT))
                to_images(products, b.T.copy(), of_images[chunk.inputs].numpy(), b[0], 0)
            if wanted[1] and of_filters is None:
                of_filters = torch.bmm(points.mT, kept[at])
            elif of_filters is not None:
                of_filters.baddbmm_(points.mT, kept[at])
        of_bias = gradient.sum(dim=(0, 1, 2)) if wanted[2] else None
        return of_images, None if of_filters is None else of_filters.mT, of_bias, None, None


class _Chunk(NamedTuple):
    """Some whole images, or some rows of tiles of one. Either is contiguous."""

    inputs: tuple[slice, slice]
    outputs: tuple[slice, slice]
    grid: tuple[int, ...]
    """The numbers of points, points, groups, images, rows and columns."""

    def points_of(self, images: Tensor, matrix: Array) -> Tensor:
        """Transform images to (points * groups, tiles, a group's channels)."""
        sizes = math.prod(self.grid[:3]), math.prod(self.grid[3:]), images.shape[3] // self.grid[2]
        points = images.new_empty(sizes)
        to_points(images.numpy(force=True), matrix, self.by_tile(points))
        return points

    def by_tile(self, points: Tensor) -> Array:
        return points.numpy(force=True).reshape(*self.grid[:5], -1)


def _chunks(outputs: torch.Size, filters: Tensor, taps: int) -> Iterator[_Chunk]:
    batch, height, width, channels = outputs
    tile, rows, columns = STEP + taps - 1, math.ceil(height / STEP), math.ceil(width / STEP)
    groups = len(filters) // tile**2
    floats = max(_CHUNK_FLOATS, int(_LEAST_SHARE_OF_FILTERS * filters.numel()))
    fitting = max(floats // (tile**2 * columns * channels), 1)
    images, band = max(fitting // rows, 1), math.ceil(rows / math.ceil(rows / fitting))
    for image in range(0, batch, images):
        some = slice(image, image + images)
        for row in range(0, rows, band):
            top, bottom = STEP * row, STEP * (row + band)
            counts = min(images, batch - image), min(band, rows - row), columns
            places = (some, slice(top, bottom + taps - 1)), (some, slice(top, bottom))
            yield _Chunk(*places, (tile, tile, groups, *counts))


@cache
@torch.inference_mode(False)
def _matrices(kernel: int) -> _Matrices:
    tile = STEP + kernel - 1
    b = torch.linalg.inv(_evaluation(tile, tile)).T.round(decimals=12)
    a, g = _evaluation(tile, STEP).T, _evaluation(tile, kernel)
    a, b = (one.float().contiguous() for one in (a, b))
    return _Matrices(a.numpy(), b.numpy(), torch.kron(g, g).float())


def _evaluation(points: int, coefficients: int) -> Tensor:
    """Return the matrix that evaluates a polynomial at the points, the last being infinity."""
    finite = torch.tensor(_POINTS[: points - 1], dtype=torch.float64)
    leading = torch.eye(coefficients, dtype=torch.float64)[-1:]
    return torch.cat([finite[:, None] ** torch.arange(coefficients), leading])

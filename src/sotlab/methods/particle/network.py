"""The two feature extractors. Each maps (B, 32, 32, 3) uint8 patches to (B, features)."""

import zlib
from typing import Annotated, Literal, cast

import torch
from pydantic import Field, NonNegativeFloat
from torch import Tensor, nn
from torch.nn.functional import group_norm

from sotlab.core.settings import configured
from sotlab.methods.particle.crbm import ConvRBM
from sotlab.methods.particle.patches import PATCH_SIDE
from sotlab.runtime.runtime import Runtime
from sotlab.runtime.tuning import Tuning

Filters = tuple[Annotated[int, Field(ge=1, le=512)], Annotated[int, Field(ge=1, le=512)]]
Pooling = Literal["max", "average"]

_FAINT_CONTRAST = 6.0
_BORDERS = (1, 2)
_REMOVED_BLUR = 0.93
_WHITENED_GAIN = 1.5
_PLACES = torch.arange(float(PATCH_SIDE))
_BLUR = (-((_PLACES[:, None] - _PLACES) / 2.5).square() / 2).softmax(dim=1)


class CNN(nn.Module):
    """Two convolutions with ReLU, pooling between them, and normalisation across the channels."""

    def __init__(self, filters: Filters, pooling: Pooling = "max", regions: float = 0) -> None:
        super().__init__()
        first, second = self.filters = filters
        self.pooling, self.regions = pooling, regions
        self.first = nn.Sequential(
            nn.Conv2d(3, first, 4, stride=2, padding=1, bias=False),
            nn.BatchNorm2d(first),
            # The maximum commutes with ReLU, which then has a quarter of the work.
            *(
                (_MaxPool(), nn.ReLU(inplace=True))
                if pooling == "max"
                else (nn.ReLU(), nn.AvgPool2d(2))
            ),
        )
        self.second = nn.Sequential(
            nn.Conv2d(first, second, 3, bias=False), nn.BatchNorm2d(second), nn.ReLU(inplace=True)
        )
        self.features = (
            8 * 8 * first + 6 * 6 * second + len(_BORDERS) * sum(filters) * bool(regions)
        )

    def forward(self, patches: Tensor) -> Tensor:
        fine = self.first(standardised(patches))
        return _joined([fine, self.second(fine)], self.regions)


class CDBN(nn.Module):
    """Two convolutional RBMs. The second models the first one's pooling units."""

    def __init__(self, filters: Filters) -> None:
        super().__init__()
        first, second = self.filters = filters
        lower = ConvRBM(3, first, 6, stride=2, gaussian=True)
        upper = ConvRBM(first, second, 2, stride=1, gaussian=False)
        self.layers = nn.ModuleList([lower, upper])
        self.features = 7 * 7 * first + 3 * 3 * second

    def layer(self, depth: int) -> ConvRBM:
        return cast(ConvRBM, self.layers[depth])

    def inputs(self, patches: Tensor, depth: int) -> list[Tensor]:
        """Return the visible units of each layer up to `depth`. The last may be the output."""
        levels = [whitened(patches)]
        for layer in self.layers[:depth]:
            levels.append(layer(levels[-1]))
        return levels

    def forward(self, patches: Tensor) -> Tensor:
        return _joined(self.inputs(patches, len(self.layers))[1:])


class FusionNetwork(nn.Module):
    @configured("network/particle")
    def __init__(
        self,
        cnn_filters: Filters,
        cdbn_filters: Filters,
        context: Annotated[float, Field(ge=1, le=4)],
        pooling: Pooling,
        region_weight: NonNegativeFloat,
    ) -> None:
        super().__init__()
        self.cnn = CNN(cnn_filters, pooling, region_weight)
        self.cdbn = CDBN(cdbn_filters)
        self.context = context

    def untrained(self) -> "FusionNetwork":
        """Return a network of the same shape for tracking, with freshly initialised weights."""
        filters = self.cnn.filters, self.cdbn.filters
        with torch.random.fork_rng(devices=[]):
            # The trained weights give the seed, so that each checkpoint gets its own start.
            weights = self.cdbn.layer(0).filters.weight
            torch.default_generator.manual_seed(zlib.crc32(weights.numpy(force=True).tobytes()))
            fresh = FusionNetwork(*filters, self.context, self.cnn.pooling, self.cnn.regions)
        return Tuning(Runtime(fold_batch_norm=True), weights.device).frozen(fresh)  # type: ignore[call-arg]


class _MaxPool(nn.Module):
    """2x2 max pooling, three times as fast on a CPU as nn.MaxPool2d, which also finds indices."""

    def forward(self, maps: Tensor) -> Tensor:
        rows = torch.maximum(maps[:, :, ::2], maps[:, :, 1::2])
        return torch.maximum(rows[..., ::2], rows[..., 1::2])


def standardised(patches: Tensor) -> Tensor:
    """Return (B, 3, 32, 32) patches of mean 0 and variance 1, or less if nearly blank."""
    values = group_norm(patches.flatten(1)[:, None].float(), 1, eps=_FAINT_CONTRAST**2)
    return values.view(patches.shape).permute(0, 3, 1, 2)


def whitened(patches: Tensor) -> Tensor:
    """Subtract most of each patch's blur, since Gaussian units assume independent pixels."""
    values, blur = standardised(patches).contiguous(), _BLUR.to(patches.device, non_blocking=True)
    sharp = torch.sub(values, blur @ (values @ blur.T), alpha=_REMOVED_BLUR)
    return (_WHITENED_GAIN * sharp).contiguous(memory_format=torch.channels_last)


def _joined(maps: list[Tensor], region_weight: float = 0) -> Tensor:
    """Concatenate the maps, with cells scaled to about unit length so faint structure counts.

    The means of each map's inner regions stay the same while a target turns or bends.
    """
    cells = [one.permute(0, 2, 3, 1) for one in maps]
    scaled = [one / (torch.linalg.vector_norm(one, dim=3, keepdim=True) + 0.3) for one in cells]
    regions = [
        region_weight * one.shape[1] * one[:, border:-border, border:-border].mean(dim=(1, 2))
        for one in (scaled if region_weight else ())
        for border in _BORDERS
    ]
    return torch.cat([*(one.flatten(1) for one in scaled), *regions], dim=1)

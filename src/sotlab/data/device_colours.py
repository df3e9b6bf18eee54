"""The changes of `Colours`, made to a whole batch on its device."""

from dataclasses import dataclass
from itertools import permutations

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import conv2d, pad

from sotlab.core.boxes import Floats
from sotlab.runtime.transfers import upload

_TOGETHER, _APART = 4, 14
DRAWS = _TOGETHER + 2 * _APART
"""The uniform numbers that one pair takes."""

_SHUFFLES = np.eye(3)[list(permutations(range(3)))]
_LUMA = np.array([0.299, 0.587, 0.114])
_REACH = 3
_Y, _X = np.mgrid[-_REACH : _REACH + 1, -_REACH : _REACH + 1]


@dataclass(frozen=True)
class DeviceColours:
    jitter: float
    blur: float
    grey: float
    shuffle: float
    invert: float

    def __call__(self, exemplars: Tensor, searches: Tensor, draws: Floats) -> tuple[Tensor, Tensor]:
        """Recolour (B, side, side, 3) uint8 crops, by (B, DRAWS) numbers from 0 to 1."""
        together, first, second = np.split(draws.T, [_TOGETHER, _TOGETHER + _APART])
        mixing = self._mixing(*together)
        return self._changed(exemplars, mixing, first), self._changed(searches, mixing, second)

    def _mixing(self, shuffled: Floats, order: Floats, inverted: Floats, grey: Floats) -> Floats:
        """Return the (B, 3, 4) affine maps of colours that both crops of a pair get."""
        orders = np.where(shuffled < self.shuffle, order * len(_SHUFFLES), 0).astype(int)
        matrices = _SHUFFLES[orders]
        matrices = np.where(_cubed(grey < self.grey), (_LUMA @ matrices)[:, None], matrices)
        offsets = np.broadcast_to(_cubed(255.0 * (inverted < self.invert)), (len(grey), 3, 1))
        return np.concatenate([np.where(offsets > 0, -matrices, matrices), offsets], axis=2)

    def _changed(self, crops: Tensor, mixing: Floats, draws: Floats) -> Tensor:
        chances, spans = draws[:4], 2 * draws[4:10] - 1
        contrast, brightness = (chances[0] < 0.8) * self.jitter * spans[:2] * [[1], [0.5]]
        low, high = 1 / (1 + self.jitter), 1 + self.jitter
        gamma = np.where(chances[1] < 0.5, low + (high - low) * (spans[2] + 1) / 2, 1)
        tint = (chances[2] < 0.5) * 40 * self.jitter * spans[3:]
        numbers = np.column_stack([mixing.reshape(-1, 12), tint.T, contrast, brightness, gamma])
        mix, tints, rest = upload(numbers, crops.device).split([12, 3, 3], dim=1)
        mix, (contrasts, brightnesses, gammas) = mix.view(-1, 3, 4), rest.T[:, :, None, None]

        levels: Tensor = crops.flatten(1, 2).float() @ mix[:, :, :3].mT + mix[:, None, :, 3]
        levels = levels * (1 + contrasts) + brightnesses * levels.mean(dim=(1, 2), keepdim=True)
        levels = (255 * (levels / 255).clamp(0, 1) ** gammas + tints[:, None]).clamp(0, 255)
        levels = levels.view(crops.shape)
        if self.blur:
            levels = _convolved(
                levels, upload(self._kernels(chances[3], *draws[10:]), crops.device)
            )
        return levels.round().to(torch.uint8, memory_format=torch.contiguous_format)

    def _kernels(
        self, blurred: Floats, kind: Floats, length: Floats, angle: Floats, width: Floats
    ) -> Floats:
        """Return (B, 7, 7) kernels: a line for motion, a Gaussian for defocus, or a point."""
        cos, sin = _cubed(np.cos(np.pi * angle)), _cubed(np.sin(np.pi * angle))
        along, across = np.abs(_X * cos + _Y * sin), np.abs(_Y * cos - _X * sin)
        lines = np.maximum(1 - across, 0) * (along < _cubed(np.floor(_REACH * length) + 1.5))
        spots = np.exp(-(_X**2 + _Y**2) / (2 * _cubed(0.5 + width) ** 2))
        kernels = np.where(_cubed(kind < 0.5), lines, spots)
        kernels = np.where(_cubed(blurred < self.blur), kernels, (_X == 0) & (_Y == 0))
        return np.asarray(kernels / kernels.sum(axis=(1, 2), keepdims=True))


def _cubed(values: np.ndarray) -> np.ndarray:
    return values[:, None, None]


def _convolved(levels: Tensor, kernels: Tensor) -> Tensor:
    """Blur each crop with its own kernel. The crops are the channels, and the colours the batch."""
    padded = pad(levels.permute(3, 0, 1, 2), [_REACH] * 4, mode="reflect")
    return conv2d(padded, kernels[:, None], groups=len(kernels)).permute(1, 2, 3, 0)

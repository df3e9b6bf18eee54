"""Contact sheets of patches, of learned filters, and of an RBM's reconstructions."""

import numpy as np
import torch
from torch import Tensor

from sotlab.core.frames import Image
from sotlab.core.sheets import sheet

_COLUMNS = 16
_TILE = 64


def draw_patches(patches: Tensor) -> Image:
    return _sheet(patches[: 4 * _COLUMNS].numpy(force=True))


def draw_filters(filters: Tensor) -> Image:
    """Draw (n, 3, k, k) filters, each scaled to its own range, with grey for 0."""
    return _sheet(_as_colours(filters, filters.abs().amax(dim=(1, 2, 3), keepdim=True)))


def draw_reconstructions(visible: Tensor, rebuilt: Tensor) -> Image:
    """Draw whitened patches above the RBM's mean reconstructions of them."""
    shown = torch.cat([visible[:_COLUMNS], rebuilt[:_COLUMNS]])
    return _sheet(_as_colours(shown, 3 * visible.std()), columns=len(shown) // 2)


def _as_colours(values: Tensor, limit: Tensor) -> Image:
    levels = 127.5 * (1 + (values / limit.clamp(min=1e-9)).clamp(-1, 1))
    return levels.permute(0, 2, 3, 1).byte().numpy(force=True)


def _sheet(tiles: Image, columns: int = _COLUMNS) -> Image:
    zoom = max(_TILE // tiles.shape[1], 1)
    enlarged = tiles.repeat(zoom, axis=1).repeat(zoom, axis=2)
    filled = np.pad(enlarged, ((0, -len(tiles) % columns), *[(0, 0)] * 3), constant_values=255)
    return sheet(filled.reshape(-1, columns, *filled.shape[1:]))

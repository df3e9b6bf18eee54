"""Crops as a batch on a device. On a GPU they are also cut there."""

import numpy as np
import torch
from torch import Tensor

from sotlab.core.crops import Window, crop, mean_colour, oversampling
from sotlab.core.frames import Image
from sotlab.runtime.atlas import Atlas
from sotlab.runtime.transfers import upload

Cuts = list[tuple[Image, list[Window]]]
"""Frames, each with the same number of unrotated windows."""


def crop_batch(cuts: Cuts, side: int, device: torch.device) -> Tensor:
    """Crop all windows into one (windows, side, side, 3) uint8 batch on the device."""
    if device.type == "cuda":
        return resample(cuts, side, device)
    crops = [crop(image, window, side) for image, windows in cuts for window in windows]
    return torch.from_numpy(np.stack(crops)).to(device)


def resample(cuts: Cuts, side: int, device: torch.device) -> Tensor:
    """Crop as `crop` does, in the same few operations however many frames there are."""
    centres = np.array([[window.centre for window in windows] for _, windows in cuts])
    sizes = np.array([[window.size for window in windows] for _, windows in cuts])
    atlas, corners = _atlas([image for image, _ in cuts], centres, sizes, device)
    owners = np.repeat(np.arange(len(cuts)), sizes.shape[1])
    middles, sizes = (centres - corners[:, None]).reshape(-1, 2), sizes.reshape(-1, 2)

    # A large window has several taps to a pixel. Those that a smaller one lacks weigh nothing.
    counts = np.array([[oversampling(ratio)] for ratio in (sizes / side).max(axis=1).tolist()])
    taps = np.arange(counts.max())
    steps = (np.arange(side)[:, None] + ((taps + 0.5) / counts)[:, None]) / side - 0.5
    points = middles[:, None] + sizes[:, None] * steps.reshape(len(owners), -1, 1)
    low, high = atlas.limits(owners)
    lines = upload(atlas.places(points, owners).clip(low[:, None], high[:, None]), device)
    weights = upload((taps < counts) / counts, device)[:, None, :]

    grid = torch.stack(torch.broadcast_tensors(lines[:, None, :, 0], lines[:, :, None, 1]), dim=3)
    levels = atlas.sample(grid).view(3, len(owners), side, len(taps), side, len(taps))
    levels = (levels * (weights[..., None, None] * weights[:, None, None])).sum(dim=(3, 5))
    return levels.permute(1, 2, 3, 0).round().to(torch.uint8, memory_format=torch.contiguous_format)


def _atlas(
    images: list[Image], centres: np.ndarray, sizes: np.ndarray, device: torch.device
) -> tuple[Atlas, np.ndarray]:
    """Upload the region of each frame that its windows cover, and return the regions' corners."""
    frames = np.array([image.shape[1::-1] for image in images])
    low, high = (centres - sizes / 2).min(axis=1) - 1, (centres + sizes / 2).max(axis=1) + 1
    near = np.clip(low, 0, frames - 1).astype(int)
    far = np.ceil(np.clip(high, near + 1, frames)).astype(int)
    leaves = ((low < 0) | (high > frames)).any(axis=1)
    regions = [
        image[top:bottom, left:right]
        for image, (left, top, right, bottom) in zip(images, np.c_[near, far].tolist(), strict=True)
    ]
    fills = [
        mean_colour(one) if out else [0.0] * 3 for one, out in zip(images, leaves, strict=True)
    ]
    return Atlas(regions, fills, device), near

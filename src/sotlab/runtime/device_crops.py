"""Crops as a batch on a device. On a GPU they are also cut there."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d, grid_sample

from sotlab.core.crops import Window, crop, mean_colour, oversampling_of
from sotlab.core.frames import Image

Cuts = list[tuple[Image, list[Window]]]
"""Frames, each with its unrotated windows."""


def crop_batch(cuts: Cuts, side: int, device: torch.device) -> Tensor:
    """Crop all windows into one (windows, side, side, 3) uint8 batch on the device."""
    if device.type == "cuda":
        return torch.cat([resample(image, windows, side, device) for image, windows in cuts])
    crops = [crop(image, window, side) for image, windows in cuts for window in windows]
    return torch.from_numpy(np.stack(crops)).to(device)


def resample(image: Image, windows: list[Window], side: int, device: torch.device) -> Tensor:
    """Crop each window as `crop` does, from one upload of the region that they cover."""
    centres = np.array([window.centre for window in windows])
    sizes = np.array([window.size for window in windows])
    frame = np.array(image.shape[1::-1])
    low, high = (centres - sizes / 2).min(axis=0) - 1, (centres + sizes / 2).max(axis=0) + 1
    near = np.clip(low, 0, frame - 1).astype(int)
    far = np.ceil(np.clip(high, near + 1, frame)).astype(int)
    colour = np.round(mean_colour(image)) if (low < 0).any() or (high > frame).any() else [0] * 3

    def upload(values: np.ndarray) -> Tensor:
        return torch.from_numpy(values).to(device, non_blocking=True)  # The CPU need not wait.

    # Sampling pads with zeros, which become the mean colour when that is added back.
    fill = upload(np.array(colour, np.float32))
    region = (upload(image[near[1] : far[1], near[0] : far[0]].copy()) - fill).permute(2, 0, 1)
    # grid_sample counts from -1 to 1 across the region.
    middles, halves = 2 * (centres - near) / (far - near) - 1, sizes / (far - near)
    finenesses = np.array([oversampling_of(window, side) for window in windows])
    crops = torch.empty(len(windows), side, side, 3, dtype=torch.uint8, device=device)
    for fineness in np.unique(finenesses).tolist():
        (alike,), fine = np.nonzero(finenesses == fineness), side * fineness
        steps = (2 * np.arange(fine) + 1) / fine - 1
        places = middles[alike, :, None] + halves[alike, :, None] * steps
        lines = upload(places.astype(np.float32))
        grid = torch.stack(torch.broadcast_tensors(lines[:, 0, None], lines[:, 1, :, None]), dim=3)
        sampled = grid_sample(region.expand(len(alike), -1, -1, -1), grid, align_corners=False)
        levels = avg_pool2d(sampled, fineness).permute(0, 2, 3, 1) + fill
        crops[upload(alike)] = levels.round().byte()
    return crops

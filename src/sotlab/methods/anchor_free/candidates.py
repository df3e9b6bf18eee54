"""Runs a box network on frames, and gives its answers in the frames' pixels."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from scipy.special import expit
from torch import Tensor

from sotlab.core.boxes import Floats, box_around
from sotlab.core.frames import Image
from sotlab.core.tracker import Estimate, Response
from sotlab.runtime.box_network import BoxNetwork
from sotlab.runtime.device_crops import crop_batch
from sotlab.runtime.transfers import download, upload


class Candidates(NamedTuple):
    """The fields of one crop's `Prediction`, and where the crop lies."""

    response: Response
    boxes: Floats
    qualities: Floats
    distances: Floats
    """The (n, n) squared distances from the crop's centre, in halves of the exemplar's side."""

    def best(self, motion_sigma: float, votes: Floats | float = 0) -> Estimate:
        """Choose the cell with the highest sum of its score, a Gaussian prior's and `votes`.

        Its box is averaged with those of its eight neighbours, by the softmax of that sum.
        """
        merits = self.response.scores - self.distances / (2 * motion_sigma**2) + votes
        row, column = divmod(int(merits.argmax()), len(merits))
        near = np.s_[max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2]
        weights = np.exp(merits[near] - merits[row, column]).ravel()
        box = weights @ self.boxes[near].reshape(-1, 4) / weights.sum()
        return Estimate(box, float(expit(self.qualities[row, column])))


@dataclass(frozen=True)
class Proposer:
    network: BoxNetwork
    """It must be in evaluation mode, on the device."""
    device: torch.device

    @torch.inference_mode()
    def template(self, image: Image, box: Floats) -> Tensor:
        side = self.network.geometry.exemplar_crop
        window = self.network.geometry.window(box, side)
        inside = upload(window.box_in_crop(box, side)[None], self.device)
        exemplar = crop_batch([(image, [window])], side, self.device)
        return self.network.template(exemplar, inside)

    @torch.inference_mode()
    def search(
        self, templates: list[Tensor], images: list[Image], boxes: list[Floats]
    ) -> list[Candidates]:
        """Look for each template in a crop around its box."""
        geometry, stride = self.network.geometry, self.network.stride
        windows = [geometry.window(box, geometry.search_size) for box in boxes]
        cuts = [(image, [window]) for image, window in zip(images, windows, strict=True)]
        crops = crop_batch(cuts, geometry.search_size, self.device)
        arrays = download(self.network.search(torch.cat(templates), crops))
        found = []
        for window, scores, in_crop, qualities in zip(windows, *arrays, strict=True):
            zoom = window.size[0] / geometry.search_size
            in_frame = zoom * in_crop.astype(np.float64)
            in_frame[..., :2] += window.centre - window.size / 2
            region = box_around(window.centre, np.full(2, len(scores) * stride * zoom))
            distances = _squared_distances(len(scores), 2 * stride / geometry.exemplar_size)
            found.append(Candidates(Response(scores, region), in_frame, qualities, distances))
        return found


@cache
def _squared_distances(cells: int, step: float) -> Floats:
    squares = np.square(step * (np.arange(cells) - (cells - 1) / 2))
    return np.asarray(np.add.outer(squares, squares))

"""The interface of a network that predicts boxes. Such a network is exported to ONNX whole."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from torch import Tensor, nn

from sotlab.core.pair_geometry import PairGeometry


class Prediction(NamedTuple):
    """One answer for each of a search crop's n x n cells, which are centred on the crop."""

    scores: Tensor
    """(B, n, n) logits: whether the target's centre is at the cell."""
    boxes: Tensor
    """(B, n, n, 4): the x, y, w, h that the cell gives the target, in the crop's pixels."""
    qualities: Tensor
    """(B, n, n) logits of the overlap with the target that the cell expects of its box."""


class BoxNetwork(nn.Module, ABC):
    """A network in two steps, of which only the second runs on every frame.

    Crops are (B, side, side, 3) RGB uint8.
    """

    geometry: PairGeometry
    stride: int
    """The distance between cells, in crop pixels."""

    @abstractmethod
    def template(self, exemplars: Tensor, boxes: Tensor) -> Tensor:
        """Describe the targets in the exemplars' (B, 4) boxes."""

    @abstractmethod
    def search(self, templates: Tensor, searches: Tensor) -> Prediction:
        """Look for each template's target in its search crop."""

    def check_search_size(self, side: int, setting: str) -> None:
        """Raise a SotlabError that names `setting`, if search crops cannot have this side."""

    def forward(self, exemplars: Tensor, boxes: Tensor, searches: Tensor) -> Prediction:
        return self.search(self.template(exemplars, boxes), searches)

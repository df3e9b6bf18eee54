"""The Siamese network: one embedding for both crops, and their cross-correlation."""

from typing import Annotated

import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat
from torch import Tensor, nn
from torch.nn.functional import fold

from sotlab.core.errors import SotlabError, require
from sotlab.core.layers import evaluating
from sotlab.core.pairs import PairGeometry
from sotlab.core.settings import checked

CropSize = Annotated[int, Field(ge=1, le=2047)]


class SiamFC(nn.Module):
    """Scores every position of a search crop by its likeness to an exemplar crop.

    The backbone maps (B, 3, H, W) RGB in 0-255 to features, and has an integer `stride`.
    """

    margin = 0

    @checked
    def __init__(
        self,
        backbone: nn.Module,
        exemplar_size: CropSize = 127,
        search_size: CropSize = 255,
        context: NonNegativeFloat = 0.5,
        score_scale: PositiveFloat = 0.001,
    ) -> None:
        super().__init__()
        stride = getattr(backbone, "stride", None)
        if not isinstance(stride, int):
            raise SotlabError("The backbone needs an integer `stride`: input pixels per cell.")
        self.backbone = backbone
        self.stride = stride
        self.exemplar_size = exemplar_size
        self.search_size = search_size
        self.context = context
        self.score_scale = score_scale
        self.bias = nn.Parameter(torch.zeros(()))
        self._check_geometry()

    @property
    def geometry(self) -> PairGeometry:
        return PairGeometry(self.exemplar_size, self.search_size, self.context, self.margin)

    @torch.no_grad()
    def feature_cells(self, side: int) -> int:
        """The side of a crop's embedding."""
        with evaluating(self):
            return self.embed(torch.zeros(1, side, side, 3)).shape[-1]

    def map_cells(self, search_size: int) -> int:
        """The side of the score map. Its middle stands for the search crop's centre."""
        cells, rest = divmod(search_size - self.exemplar_size, self.stride)
        require(
            cells >= 2 and rest == 0,
            f"search_size={search_size} must exceed network.exemplar_size={self.exemplar_size} by "
            f"two or more whole strides of {self.stride}.",
        )
        return cells + 1

    def embed(self, crops: Tensor) -> Tensor:
        """(B, H, W, 3) uint8 crops to (B, C, h, w) features."""
        features: Tensor = self.backbone(crops.permute(0, 3, 1, 2).float())
        return features

    def template(self, exemplars: Tensor) -> Tensor:
        """What is slid over a search crop's embedding, from uint8 exemplar crops."""
        return self.embed(exemplars)

    def score(self, templates: Tensor, searches: Tensor) -> Tensor:
        """Eq. 2: (B, cells, cells) scores from templates and embeddings, always in float32."""
        with torch.autocast(searches.device.type, enabled=False):
            correlation = cross_correlate(templates.float(), searches.float())
            return self.score_scale * correlation + self.bias

    def forward(self, exemplars: Tensor, searches: Tensor) -> Tensor:
        return self.score(self.template(exemplars), self.embed(searches))

    def _check_geometry(self) -> None:
        """A wrongly declared stride would scale every label and every move, unnoticed."""
        expected = self.map_cells(self.search_size)
        try:
            cells = (
                self.feature_cells(self.search_size) - self.feature_cells(self.exemplar_size) + 1
            )
        except RuntimeError as error:
            raise SotlabError(
                f"The backbone cannot embed crops of network.exemplar_size={self.exemplar_size}. "
                f"Enlarge them. ({error})"
            ) from error
        require(
            cells == expected,
            f"The backbone declares stride {self.stride}, which gives {expected} cells, but its "
            f"score map has {cells}. Correct its `stride`.",
        )


def cross_correlate(kernels: Tensor, features: Tensor) -> Tensor:
    """Slide each of (B, C, k, k) kernels over its own (C, n, n) features: (B, n-k+1, n-k+1)."""
    k, n = kernels.shape[-1], features.shape[-1]
    # Every kernel cell times every feature cell, then each product shifted into place and summed.
    # On a CPU this is several times as fast as a convolution with one group a sample.
    products = torch.bmm(kernels.flatten(2).transpose(1, 2), features.flatten(2))
    full = fold(products.flip(1), output_size=n + k - 1, kernel_size=k)
    return full[:, 0, k - 1 : n, k - 1 : n]

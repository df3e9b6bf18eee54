"""The Siamese network: one embedding for both crops, and their cross-correlation."""

import torch
from pydantic import NonNegativeFloat, PositiveFloat
from torch import Tensor, nn
from torch.nn.functional import fold

from sotlab.core.errors import require
from sotlab.core.pair_geometry import PairGeometry
from sotlab.core.settings import configured
from sotlab.methods.siamfc.embedding import CropSize, embed, feature_shape, stride_of


class SiamFC(nn.Module):
    """A network that scores every position of a search crop by its likeness to an exemplar.

    The backbone maps (B, 3, H, W) RGB in 0-255 to features, and has an integer `stride`.
    """

    margin = 0

    @configured("network/siamfc")
    def __init__(
        self,
        backbone: nn.Module,
        exemplar_size: CropSize,
        search_size: CropSize,
        context: NonNegativeFloat,
        score_scale: PositiveFloat,
    ) -> None:
        super().__init__()
        self.backbone = backbone
        self.stride = stride_of(backbone)
        self.exemplar_size = exemplar_size
        self.search_size = search_size
        self.context = context
        self.score_scale = score_scale
        self.bias = nn.Parameter(torch.zeros(()))
        self._check_geometry()

    @property
    def geometry(self) -> PairGeometry:
        return PairGeometry(self.exemplar_size, self.search_size, self.context, self.margin)

    def feature_cells(self, side: int) -> int:
        """Return the side of a crop's embedding, in cells."""
        return feature_shape(self.backbone, side)[-1]

    def map_cells(self, search_size: int) -> int:
        """Return the side of the score map, whose middle stands for the search crop's centre."""
        cells, rest = divmod(search_size - self.exemplar_size, self.stride)
        require(
            cells >= 2 and rest == 0,
            f"search_size={search_size} must exceed network.exemplar_size={self.exemplar_size} by "
            f"two or more whole strides of {self.stride}.",
        )
        return cells + 1

    def embed(self, crops: Tensor) -> Tensor:
        """Embed (B, H, W, 3) uint8 crops as (B, C, h, w) features."""
        return embed(self.backbone, crops)

    def template(self, exemplars: Tensor) -> Tensor:
        """Turn uint8 exemplar crops into the kernels that slide over search embeddings."""
        return self.embed(exemplars)

    def score(self, templates: Tensor, searches: Tensor) -> Tensor:
        """Score embeddings with templates by Eq. 2, giving (B, cells, cells) in float32."""
        with torch.autocast(searches.device.type, enabled=False):
            correlation = cross_correlate(templates.float(), searches.float())
            return self.score_scale * correlation + self.bias

    def forward(self, exemplars: Tensor, searches: Tensor) -> Tensor:
        return self.score(self.template(exemplars), self.embed(searches))

    def _check_geometry(self) -> None:
        """A wrongly declared stride would scale every label and every move, unnoticed."""
        expected = self.map_cells(self.search_size)
        search, exemplar = map(self.feature_cells, (self.search_size, self.exemplar_size))
        cells = search - exemplar + 1
        require(
            cells == expected,
            f"The backbone declares stride {self.stride}, which gives {expected} cells, but its "
            f"score map has {cells}. Correct its `stride`.",
        )


def cross_correlate(kernels: Tensor, features: Tensor) -> Tensor:
    """Slide each of (B, C, k, k) kernels over its own (C, n, n) features: (B, n-k+1, n-k+1)."""
    k, n = kernels.shape[-1], features.shape[-1]
    # Each kernel cell is multiplied by each feature cell, and the products are shifted and summed.
    # On a CPU this is several times as fast as a convolution with one group a sample.
    products = torch.bmm(kernels.flatten(2).transpose(1, 2), features.flatten(2))
    full = fold(products.flip(1), output_size=n + k - 1, kernel_size=k)
    return full[:, 0, k - 1 : n, k - 1 : n]

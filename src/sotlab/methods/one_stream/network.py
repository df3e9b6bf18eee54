"""The one-stream network, after OSTrack (Ye et al., 2022)."""

import torch
from pydantic import NonNegativeFloat, PositiveInt
from torch import Tensor, nn

from sotlab.backbones.alexnet import Channels
from sotlab.backbones.vit import ViT
from sotlab.core.errors import require
from sotlab.core.pair_geometry import PairGeometry
from sotlab.core.settings import configured
from sotlab.methods.anchor_free.head import BoxHead, with_sizes, without_sizes
from sotlab.methods.siamfc.embedding import CropSize
from sotlab.runtime.box_network import BoxNetwork, Prediction


class OneStreamNetwork(BoxNetwork):
    """The exemplar's tokens and the search crop's attend to each other in every block.

    A head on the search tokens gives the centre's score, its offset and the size.
    """

    @configured("network/one_stream")
    def __init__(
        self,
        backbone: nn.Module,
        exemplar_size: CropSize,
        search_size: CropSize,
        context: NonNegativeFloat,
        width: Channels,
        dilations: list[PositiveInt],
    ) -> None:
        super().__init__()
        require(isinstance(backbone, ViT), "network=one_stream needs backbone=vit. Choose that.")
        self.backbone: ViT = backbone  # type: ignore[assignment]
        self.stride, channels = self.backbone.patch_size, self.backbone.channels
        self.geometry = PairGeometry(exemplar_size, search_size, context)
        require(
            exemplar_size % self.stride == search_size % self.stride == 0,
            f"network.exemplar_size={exemplar_size} and network.search_size={search_size} must be "
            f"multiples of the backbone's {self.stride}-pixel patches.",
        )
        self.exemplar_positions, self.search_positions = (
            nn.Parameter(self.backbone.first_positions(side // self.stride))
            for side in (exemplar_size, search_size)
        )
        self.inside = nn.Parameter(0.1 * torch.randn(channels))
        self.head = BoxHead(channels, width, dilations, self.stride)

    def template(self, exemplars: Tensor, boxes: Tensor) -> Tensor:
        """Return the exemplar's tokens, each marked by the share of its patch in the box."""
        starts = self.stride * torch.arange(exemplars.shape[1] // self.stride, device=boxes.device)
        low, high = boxes[:, :2, None], boxes[:, :2, None] + boxes[:, 2:, None]
        spans = (high.minimum(starts + self.stride) - low.maximum(starts)).relu() / self.stride
        shares = (spans[:, 1, :, None] * spans[:, 0, None, :]).flatten(1)
        tokens = self._tokens(exemplars) + self.exemplar_positions
        return with_sizes(tokens + shares[..., None] * self.inside, boxes)

    def search(self, templates: Tensor, searches: Tensor) -> Prediction:
        side = searches.shape[1]
        exemplar, sizes = without_sizes(templates)
        tokens = torch.cat([exemplar, self._tokens(searches) + self.search_positions], dim=1)
        mixed = self.backbone(tokens)[:, exemplar.shape[1] :]
        maps = mixed.unflatten(1, (side // self.stride, side // self.stride)).permute(0, 3, 1, 2)
        prediction: Prediction = self.head(maps, sizes, side)
        return prediction

    def check_search_size(self, side: int, setting: str) -> None:
        require(
            side == self.geometry.search_size,
            f"network=one_stream trains on the crops that it tracks on. Set {setting}=null.",
        )

    def _tokens(self, crops: Tensor) -> Tensor:
        return self.backbone.tokens(crops.permute(0, 3, 1, 2).float())

"""The anchor-free network: pixel-wise correlation with the target's box, under a box head."""

from typing import Annotated

import torch
from pydantic import Field, NonNegativeFloat, PositiveInt
from torch import Tensor, nn
from torch.nn.functional import normalize

from sotlab.backbones.alexnet import Channels
from sotlab.core.errors import require
from sotlab.core.pair_geometry import PairGeometry
from sotlab.core.settings import configured
from sotlab.methods.anchor_free.head import BoxHead, with_sizes, without_sizes
from sotlab.methods.siamfc.embedding import CropSize, embed, feature_shape, stride_of
from sotlab.runtime.box_network import BoxNetwork, Prediction

# The inverse temperature of the softmax over the template's points.
_SHARPNESS = 12.0


class AnchorFreeNetwork(BoxNetwork):
    """Compares each search cell with a grid of points on the target (Yan et al., 2021).

    The grid stretches with the box, so that each similarity map stands for the same place in any
    target, such as its top left corner. Its outermost points lie on the background.
    """

    @configured("network/anchor_free")
    def __init__(
        self,
        backbone: nn.Module,
        exemplar_size: CropSize,
        search_size: CropSize,
        context: NonNegativeFloat,
        grid: Annotated[int, Field(ge=3, le=32)],
        width: Channels,
        dilations: list[PositiveInt],
    ) -> None:
        super().__init__()
        self.backbone, self.grid = backbone, grid
        self.stride = stride_of(backbone)
        self.geometry = PairGeometry(exemplar_size, search_size, context)
        self._require_centred(exemplar_size, "network.exemplar_size")
        self.check_search_size(search_size, "network.search_size")
        channels = feature_shape(backbone, exemplar_size)[0]
        self.head = BoxHead(2 * grid**2 + 2 * channels, width, dilations, self.stride)

    def template(self, exemplars: Tensor, boxes: Tensor) -> Tensor:
        """Return (B, grid², C + 2): each point's unit features, and the box's width and height."""
        features = embed(self.backbone, exemplars).float()
        cells, side = features.shape[2], exemplars.shape[1]
        with torch.autocast(features.device.type, enabled=False):
            steps = (torch.arange(self.grid, device=boxes.device) - 0.5) / (self.grid - 2)
            places = boxes[:, :2, None] + boxes[:, 2:, None] * steps
            places = ((places - side / 2) / self.stride + (cells - 1) / 2).clamp(0, cells - 1)
            # As a product of matrices, bilinear sampling has a deterministic gradient on a GPU.
            distances = places[..., None] - torch.arange(cells, device=boxes.device)
            shares = (1 - distances.abs()).relu()
            points = shares[:, 1, None] @ features @ shares[:, 0, None].transpose(2, 3)
        return with_sizes(normalize(points.flatten(2).transpose(1, 2), dim=2), boxes)

    def search(self, templates: Tensor, searches: Tensor) -> Prediction:
        points, sizes = without_sizes(templates)
        features = embed(self.backbone, searches).permute(0, 2, 3, 1)
        cells = features.flatten(1, 2)
        points = points.to(cells.dtype)
        cosines = normalize(cells, dim=2).to(cells.dtype) @ points.transpose(1, 2)
        nearest = (_SHARPNESS * cosines).softmax(dim=2).to(cells.dtype)
        shared = cells * (nearest @ points)
        # The factors give all four parts a like spread.
        matches = torch.cat([4 * cosines, 8 * nearest, 4 * shared, cells], dim=2)
        maps = matches.unflatten(1, features.shape[1:3]).permute(0, 3, 1, 2)
        prediction: Prediction = self.head(maps, sizes, searches.shape[1])
        return prediction

    def check_search_size(self, side: int, setting: str) -> None:
        self._require_centred(side, setting)
        exemplar = self.geometry.exemplar_size
        require(
            side > exemplar and (side - exemplar) % self.stride == 0,
            f"{setting}={side} must exceed network.exemplar_size={exemplar} by whole strides of "
            f"{self.stride}.",
        )

    def _require_centred(self, side: int, setting: str) -> None:
        """Cells that are not centred on the crop would shift every box, unnoticed."""
        step = getattr(self.backbone, "side_step", 1)
        smaller = side - (side - 1) % step
        require(
            side == smaller,
            f"{setting}={side} must be 1 more than a multiple of {step} for this backbone. Take "
            f"{smaller} or {smaller + step}.",
        )

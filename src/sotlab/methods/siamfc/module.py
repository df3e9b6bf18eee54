"""Training SiamFC on pairs of crops."""

from typing import Annotated

import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn

from sotlab.core.errors import require
from sotlab.core.frames import Image
from sotlab.core.pairs import PairBatch, PairGeometry
from sotlab.core.settings import checked
from sotlab.methods.module import OptimizerFactory, ScheduleFactory, TrackingModule
from sotlab.methods.siamfc.losses import LogisticLoss, positive_cells
from sotlab.methods.siamfc.network import SiamFC
from sotlab.methods.siamfc.pictures import draw_pairs, draw_responses

_PICTURED_PAIRS = 8


class SiamFCModule(TrackingModule):
    network: SiamFC
    geometry: PairGeometry

    @checked
    def __init__(
        self,
        network: SiamFC,
        loss: nn.Module,
        optimizer: OptimizerFactory,
        schedule: ScheduleFactory,
        positive_radius: Annotated[float, Field(ge=0.75)] = 2.0,
        search_size: PositiveInt | None = None,
    ) -> None:
        """`positive_radius` is in cells. `search_size` replaces the network's during training."""
        super().__init__(network, optimizer, schedule)
        self.loss = loss
        self.warmup_epochs = getattr(loss, "warmup_epochs", 0)
        self.warmup_loss = LogisticLoss(getattr(loss, "hard_negatives", None))
        self.positive_radius = positive_radius
        self.geometry = network.geometry._replace(search_size=search_size or network.search_size)
        require(
            self.geometry.search_size <= network.search_size,
            f"model.search_size={search_size} exceeds network.search_size={network.search_size}, "
            "which tracking uses. Lower it, or set it to null.",
        )
        cells = network.map_cells(self.geometry.search_size)
        require(
            positive_radius < cells // 2,
            f"model.positive_radius={positive_radius} spans the {cells}x{cells} score map. "
            "Lower it, or enlarge the search crop.",
        )

    def training_step(self, batch: PairBatch) -> Tensor:
        templates = self.network.template(batch.exemplars)
        searches = self.network.embed(batch.searches)
        scores = self.network.score(templates, searches)
        positive = self.labels(batch, scores)
        criterion = self.warmup_loss if self.current_epoch < self.warmup_epochs else self.loss
        loss: Tensor = criterion(scores, positive)

        self.log("train/loss", loss, prog_bar=True, sync_dist=True)
        with torch.no_grad():
            health = {
                "train/mean_loss": loss,
                "train/mean_score": scores.mean(),
                "train/hits": _hit_rate(scores, positive),
            }
            if len(scores) > 1:
                # Hits with another pair's exemplar mean that the network finds what stands out.
                mismatched = self.network.score(templates.roll(1, dims=0), searches)
                health["train/hits_wrong_exemplar"] = _hit_rate(mismatched, positive)
        self.log_dict(health, on_step=False, on_epoch=True, batch_size=len(scores), sync_dist=True)
        return loss

    def labels(self, batch: PairBatch, scores: Tensor) -> Tensor:
        offsets = batch.offsets / self.network.stride
        return positive_cells(offsets, scores.shape[-1], self.positive_radius)

    @torch.no_grad()
    def pictures(self, batch: PairBatch) -> dict[str, Image]:
        shown = PairBatch(*(part[:_PICTURED_PAIRS] for part in batch))
        scores = self.network(shown.exemplars, shown.searches)
        return {
            "pairs": draw_pairs(shown),
            "responses": draw_responses(scores, self.labels(shown, scores)),
        }


def _hit_rate(scores: Tensor, positive: Tensor) -> Tensor:
    """The share of maps that peak on a positive cell."""
    peaks = scores.flatten(1).argmax(dim=1, keepdim=True)
    return positive.flatten(1).gather(1, peaks).float().mean()

"""Training SiamFC on pairs of crops."""

import sys
from typing import Annotated

import torch
from pydantic import Field, PositiveInt
from torch import Tensor

from sotlab.core.errors import require
from sotlab.core.frames import Image
from sotlab.core.settings import configured
from sotlab.data.augmentation import Augmentation
from sotlab.data.pair_geometry import PairBatch
from sotlab.data.pairs import PairSampler
from sotlab.data.training_data import TrainingData
from sotlab.data.transforms import Transform
from sotlab.methods.siamfc.losses import LogisticLoss, positive_cells
from sotlab.methods.siamfc.network import SiamFC
from sotlab.methods.siamfc.pictures import draw_pairs, draw_responses
from sotlab.training.module import Loss, OptimizerFactory, ScheduleFactory, TrackingModule

_PICTURED_PAIRS = 8


class SiamFCModule(TrackingModule):
    network: SiamFC

    @configured("model/siamfc")
    def __init__(
        self,
        network: SiamFC,
        loss: Loss,
        optimizer: OptimizerFactory,
        schedule: ScheduleFactory,
        positive_radius: Annotated[float, Field(ge=0.75)],
        search_size: PositiveInt | None,
        augment: Augmentation | Transform | None = None,
        epochs: int = sys.maxsize,
    ) -> None:
        super().__init__(network, optimizer, schedule)
        self.loss, self.augment = loss, augment
        self.warmup_epochs = getattr(loss, "warmup_epochs", 0)
        self.warmup_loss = LogisticLoss(getattr(loss, "hard_negatives", None))
        self.positive_radius = positive_radius
        self.geometry = network.geometry._replace(search_size=search_size or network.search_size)
        require(
            self.geometry.search_size <= network.search_size,
            f"model.search_size={search_size} exceeds network.search_size={network.search_size}, "
            "which tracking uses. Lower it, or set it to null.",
        )
        require(
            self.warmup_epochs < epochs,
            f"loss.warmup_epochs={self.warmup_epochs} leaves none of trainer.max_epochs={epochs} "
            "for the loss itself. Shorten the warm-up, or train for longer.",
        )
        cells = network.map_cells(self.geometry.search_size)
        require(
            positive_radius < cells // 2,
            f"model.positive_radius={positive_radius} spans the {cells}x{cells} score map. "
            "Lower it, or enlarge the search crop.",
        )

    def make_sampler(self, data: TrainingData) -> PairSampler:
        return PairSampler(data, self.geometry, self.augment)

    def training_step(self, batch: PairBatch) -> Tensor:
        templates = self.network.template(batch.exemplars)
        searches = self.network.embed(batch.searches)
        scores = self.network.score(templates, searches)
        positive = self.labels(batch, scores)
        with torch.no_grad():
            health = {"mean_score": scores.mean(), "hits": _hit_rate(scores, positive)}
            if len(scores) > 1:
                # Hits with another pair's exemplar mean that the network finds what stands out.
                mismatched = self.network.score(templates.roll(1, dims=0), searches)
                health["hits_wrong_exemplar"] = _hit_rate(mismatched, positive)
        self.log_means(health)
        loss = self.warmup_loss if self.current_epoch < self.warmup_epochs else self.loss
        features = {"exemplar_features": templates.float(), "search_features": searches.float()}
        return self.apply_loss(loss, scores, positive, batch=batch, **features)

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
    """Return the share of maps that peak on a positive cell."""
    peaks = scores.flatten(1).argmax(dim=1, keepdim=True)
    return positive.flatten(1).gather(1, peaks).float().mean()

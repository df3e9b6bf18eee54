"""Training SiamFC on pairs of crops."""

import sys
from typing import Annotated

import torch
from pydantic import Field, PositiveInt
from torch import Tensor

from sotlab.core.errors import require
from sotlab.core.frames import Image
from sotlab.core.pair_geometry import PairBatch
from sotlab.core.settings import configured
from sotlab.data.augmentation import Augmentation
from sotlab.data.pairs import PairSampler
from sotlab.data.training_data import TrainingData
from sotlab.data.transforms import Transform
from sotlab.methods.siamfc.losses import positive_cells
from sotlab.methods.siamfc.network import SiamFC
from sotlab.methods.siamfc.pictures import draw_pairs, draw_responses
from sotlab.methods.siamfc.score_maps import PICTURED_PAIRS, ScoreMapModule
from sotlab.training.module import Loss, OptimizerFactory, ScheduleFactory


class SiamFCModule(ScoreMapModule):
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
        super().__init__(network, loss, optimizer, schedule, search_size, epochs)
        self.augment, self.positive_radius = augment, positive_radius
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
        features = {"exemplar_features": templates.float(), "search_features": searches.float()}
        return self.apply_loss(self.current_loss, scores, positive, batch=batch, **features)

    def labels(self, batch: PairBatch, scores: Tensor) -> Tensor:
        offsets = batch.offsets / self.network.stride
        return positive_cells(offsets, scores.shape[-1], self.positive_radius)

    @torch.no_grad()
    def pictures(self, batch: PairBatch) -> dict[str, Image]:
        shown = PairBatch(*(part[:PICTURED_PAIRS] for part in batch))
        scores = self.network(shown.exemplars, shown.searches)
        return {
            "pairs": draw_pairs(shown),
            "responses": draw_responses(scores, self.labels(shown, scores)),
        }


def _hit_rate(scores: Tensor, positive: Tensor) -> Tensor:
    """Return the share of maps that peak on a positive cell."""
    peaks = scores.flatten(1).argmax(dim=1, keepdim=True)
    return positive.flatten(1).gather(1, peaks).float().mean()

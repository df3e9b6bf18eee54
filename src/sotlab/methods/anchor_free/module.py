"""Training a network with a box head."""

import sys
from typing import Annotated

import torch
from pydantic import Field, NonNegativeFloat, PositiveInt
from torch import Tensor

from sotlab.core.errors import require
from sotlab.core.frames import Image
from sotlab.core.pair_geometry import PairBatch
from sotlab.core.settings import Share, configured
from sotlab.data.augmentation import Augmentation
from sotlab.data.training_data import TrainingData
from sotlab.data.transforms import Transform
from sotlab.methods.anchor_free.losses import box_loss, overlap_and_giou, quality_loss
from sotlab.methods.anchor_free.pictures import draw_boxes
from sotlab.methods.anchor_free.sampler import SceneSampler
from sotlab.methods.anchor_free.scenes import Scenes
from sotlab.methods.siamfc.losses import positive_cells
from sotlab.methods.siamfc.pictures import draw_responses
from sotlab.methods.siamfc.score_maps import PICTURED_PAIRS, ScoreMapModule
from sotlab.runtime.box_network import BoxNetwork
from sotlab.training.module import Loss, OptimizerFactory, ScheduleFactory, loss_terms

# A cell with this score adds nothing to a loss, and is the last to be mined.
_IGNORED = -30.0

Batch = tuple[PairBatch, Tensor]
"""Pairs, and whether each search crop shows its exemplar's target."""


class BoxModule(ScoreMapModule):
    network: BoxNetwork

    @configured("model/anchor_free")
    def __init__(
        self,
        network: BoxNetwork,
        loss: Loss,
        optimizer: OptimizerFactory,
        schedule: ScheduleFactory,
        positive_radius: Annotated[float, Field(ge=0.75)],
        near_radius: NonNegativeFloat,
        near_weight: Share,
        box_weight: NonNegativeFloat,
        quality_weight: NonNegativeFloat,
        search_size: PositiveInt | None,
        scenes: Scenes,
        augment: Augmentation | Transform | None = None,
        epochs: int = sys.maxsize,
    ) -> None:
        super().__init__(network, loss, optimizer, schedule, search_size, epochs)
        network.check_search_size(self.geometry.search_size, "model.search_size")
        self.augment, self.scenes = augment, Scenes.model_validate(scenes)
        self.radii, self.near_weight = (positive_radius, near_radius), near_weight
        self.weights = {"score_loss": 1, "box_loss": box_weight, "quality_loss": quality_weight}
        require(
            2 * max(self.radii) * network.stride < self.geometry.search_size,
            f"model.positive_radius={positive_radius} or model.near_radius={near_radius} spans the "
            "score map. Lower it, or enlarge the search crop.",
        )

    def make_sampler(self, data: TrainingData) -> SceneSampler:
        return SceneSampler(data, self.geometry, self.augment, self.scenes)

    def training_step(self, batch: Batch) -> Tensor:
        pairs, present = batch
        prediction = self.network(pairs.exemplars, pairs.exemplar_boxes, pairs.searches)
        positive, near = self.labels(batch, prediction.scores)
        overlaps, gious = overlap_and_giou(prediction.boxes, pairs.search_boxes[:, None, None])
        overlaps = overlaps.detach() * present[:, None, None]
        chosen = _at_peaks(overlaps, prediction.scores)
        self.log_means({"overlap": chosen.sum() / present.sum().clamp(min=1)})

        scores = prediction.scores.masked_fill(near, _IGNORED)
        terms = loss_terms(self.current_loss, scores, positive, batch=pairs)
        terms |= {
            "score_loss": terms["loss"],
            "box_loss": box_loss(gious, positive + self.near_weight * near),
            "quality_loss": quality_loss(prediction, overlaps),
        }
        weighted = [weight * terms[name] for name, weight in self.weights.items()]
        return self.log_loss(terms | {"loss": torch.stack(weighted).sum()})

    def labels(self, batch: Batch, scores: Tensor) -> tuple[Tensor, Tensor]:
        """Mask the positive cells, and the ring of near ones, whose scores are left free."""
        pairs, present = batch
        middles = pairs.search_boxes[:, :2] + pairs.search_boxes[:, 2:] / 2
        offsets = (middles - pairs.searches.shape[1] / 2) / self.network.stride
        positive, near = (
            positive_cells(offsets, scores.shape[-1], radius) & present[:, None, None]
            for radius in self.radii
        )
        return positive, near & ~positive

    @torch.no_grad()
    def pictures(self, batch: Batch) -> dict[str, Image]:
        pairs = PairBatch(*(part[:PICTURED_PAIRS] for part in batch[0]))
        shown = pairs, batch[1][:PICTURED_PAIRS]
        scores, boxes, _ = self.network(pairs.exemplars, pairs.exemplar_boxes, pairs.searches)
        return {
            "pairs": draw_boxes(*shown, _at_peaks(boxes, scores)),
            "responses": draw_responses(scores, self.labels(shown, scores)[0]),
        }


def _at_peaks(maps: Tensor, scores: Tensor) -> Tensor:
    """Take each of the (B, n, n, ...) maps at its highest score."""
    samples = torch.arange(len(maps), device=maps.device)
    return maps.flatten(1, 2)[samples, scores.flatten(1).argmax(dim=1)]

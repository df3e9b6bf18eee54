"""Offline training on patches: the CNN as a classifier, the CDBN by contrastive divergence."""

from typing import Annotated

import torch
from pydantic import Field, NonNegativeFloat, PositiveInt
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from torch.optim import Optimizer

from sotlab.core.frames import Image
from sotlab.core.patches import PatchBatch, PatchGeometry
from sotlab.core.settings import checked
from sotlab.methods.module import OptimizerFactory, ScheduleFactory, TrackingModule
from sotlab.methods.particle.crbm import contrastive_divergence
from sotlab.methods.particle.network import FusionNetwork
from sotlab.methods.particle.pictures import draw_filters, draw_patches, draw_reconstructions

Terms = tuple[Tensor, dict[str, Tensor]]
"""A loss, and values to log."""


class PatchModule(TrackingModule):
    """Each subclass adds its part of the network. The parts that none trains stay as they are."""

    network: FusionNetwork

    @checked
    def __init__(
        self, network: FusionNetwork, optimizer: OptimizerFactory, schedule: ScheduleFactory
    ) -> None:
        super().__init__(network, optimizer, schedule)
        self.geometry = PatchGeometry(network.context)

    def terms(self, batch: PatchBatch) -> list[Terms]:
        return []

    def learning(self) -> list[nn.Module]:
        """The parts that this step changes."""
        return []

    def training_step(self, batch: PatchBatch) -> Tensor:
        losses, logged = zip(*self.terms(batch), strict=True)
        # DDP waits for a gradient for every weight.
        loss = torch.stack([*losses, *(0 * weight.sum() for weight in self._idle())]).sum()
        health = {f"train/{key}": value for part in logged for key, value in part.items()}
        self.log("train/loss", loss, prog_bar=True, sync_dist=True)
        self.log_dict(health, sync_dist=True)
        means = {"train/mean_loss": loss}
        self.log_dict(means, on_step=False, on_epoch=True, batch_size=1, sync_dist=True)
        return loss

    def on_before_optimizer_step(self, optimizer: Optimizer) -> None:
        for weight in self._idle():
            weight.grad = None  # With a zero, momentum and weight decay would still move it.

    def pictures(self, batch: PatchBatch) -> dict[str, Image]:
        return {"patches": draw_patches(batch.patches)}

    def _idle(self) -> list[nn.Parameter]:
        busy = {weight for part in self.learning() for weight in part.parameters()}
        return [weight for weight in self.parameters() if weight not in busy]


class CNNModule(PatchModule):
    def expect_classes(self, count: int) -> None:
        self.classifier = nn.Linear(self.network.cnn.features, count)

    def terms(self, batch: PatchBatch) -> list[Terms]:
        logits = self.classifier(self.network.cnn(batch.patches))
        loss = cross_entropy(logits, batch.labels)
        accuracy = (logits.argmax(dim=1) == batch.labels).float().mean()
        return [*super().terms(batch), (loss, {"cnn_loss": loss, "cnn_accuracy": accuracy})]

    def learning(self) -> list[nn.Module]:
        return [*super().learning(), self.network.cnn, self.classifier]

    def pictures(self, batch: PatchBatch) -> dict[str, Image]:
        filters = self.network.cnn.first.get_parameter("0.weight")
        return {**super().pictures(batch), "cnn-filters": draw_filters(filters)}


class CDBNModule(PatchModule):
    """Greedy: each layer has an equal part of the steps, on the fixed layers below it."""

    @checked
    def __init__(
        self,
        network: FusionNetwork,
        optimizer: OptimizerFactory,
        schedule: ScheduleFactory,
        epochs: PositiveInt,
        gibbs_steps: Annotated[int, Field(ge=1, le=100)] = 1,
        sparsity: Annotated[float, Field(gt=0, lt=0.25)] = 0.03,
        sparsity_weight: NonNegativeFloat = 4.0,
    ) -> None:
        super().__init__(network, optimizer, schedule)
        self.divergence = (gibbs_steps, sparsity, sparsity_weight)
        layers = len(network.cdbn.layers)
        self.warmup_epochs = epochs * (layers - 1) // layers

    @property
    def depth(self) -> int:
        """Of the layer that is learning."""
        layers = len(self.network.cdbn.layers)
        return min(
            int(layers * self.global_step / self.trainer.estimated_stepping_batches), layers - 1
        )

    def terms(self, batch: PatchBatch) -> list[Terms]:
        cdbn, depth = self.network.cdbn, self.depth
        # The loss is a small difference of large sums.
        with torch.autocast(self.device.type, enabled=False):
            with torch.no_grad():
                visible = cdbn.inputs(batch.patches, depth)[-1]
            loss, health = contrastive_divergence(cdbn.layer(depth), visible, *self.divergence)
        named = {f"cdbn{depth + 1}_{key}": value for key, value in health.items()}
        return [*super().terms(batch), (loss, named)]

    def learning(self) -> list[nn.Module]:
        return [*super().learning(), self.network.cdbn.layer(self.depth)]

    @torch.no_grad()
    def pictures(self, batch: PatchBatch) -> dict[str, Image]:
        cdbn = self.network.cdbn
        first, second, (visible,) = cdbn.layer(0), cdbn.layer(1), cdbn.inputs(batch.patches, 0)
        rebuilt = first.visible_means(first.hidden_probabilities(visible))
        return {
            **super().pictures(batch),
            "cdbn-filters-1": draw_filters(first.filters.weight),
            "cdbn-filters-2": draw_filters(first.projected(second.filters.weight)),
            "cdbn-reconstructions": draw_reconstructions(visible, rebuilt),
        }


class FusionModule(CNNModule, CDBNModule):
    """Both at once, on the same patches. They share no weights."""

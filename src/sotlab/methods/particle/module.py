"""Offline training on patches: the CNN as a classifier, the CDBN by contrastive divergence."""

from collections.abc import Callable
from typing import Annotated, Any

import torch
from pydantic import Field, InstanceOf, NonNegativeFloat, PositiveInt
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from torch.optim import Optimizer

from sotlab.core.frames import Image
from sotlab.core.settings import checked, configured
from sotlab.data.training_data import TrainingData
from sotlab.datasets.classes import LabelledImages
from sotlab.methods.particle.crbm import contrastive_divergence
from sotlab.methods.particle.network import FusionNetwork
from sotlab.methods.particle.patches import PatchBatch
from sotlab.methods.particle.pictures import draw_filters, draw_patches, draw_reconstructions
from sotlab.methods.particle.sampler import ImagePatches, PatchSampler, VideoPatches
from sotlab.training.module import TrackingModule

Terms = tuple[Tensor, dict[str, Tensor]]
"""A loss, and values to log."""


class PatchModule(TrackingModule):
    """The base module. Each subclass trains one part of the network, and the rest stays fixed."""

    network: FusionNetwork

    @checked
    def __init__(
        self,
        network: FusionNetwork,
        patches: InstanceOf[LabelledImages] | None = None,
        **optimization: Any,
    ) -> None:
        super().__init__(network, **optimization)
        # The function keeps a copy of the module, as for averaging, from copying the images.
        self._images: Callable[[], LabelledImages | None] = lambda: patches

    def make_sampler(self, data: TrainingData) -> PatchSampler:
        images = self._images()
        return ImagePatches(data, images) if images else VideoPatches(data, self.network.context)

    def terms(self, batch: PatchBatch) -> list[Terms]:
        return []

    def learning(self) -> list[nn.Module]:
        """Return the parts of the network that this step trains."""
        return []

    def training_step(self, batch: PatchBatch) -> Tensor:
        losses, logged = zip(*self.terms(batch), strict=True)
        # DDP waits for a gradient for every weight.
        loss = torch.stack([*losses, *(0 * weight.sum() for weight in self._idle())]).sum()
        health = {f"train/{key}": value for part in logged for key, value in part.items()}
        self.log_dict(health, sync_dist=True)
        return self.log_loss(loss)

    def on_before_optimizer_step(self, optimizer: Optimizer) -> None:
        for weight in self._idle():
            weight.grad = None  # With a zero, momentum and weight decay would still move it.

    def pictures(self, batch: PatchBatch) -> dict[str, Image]:
        return {"patches": draw_patches(batch.patches)}

    def _idle(self) -> list[nn.Parameter]:
        busy = {weight for part in self.learning() for weight in part.parameters()}
        return [weight for weight in self.parameters() if weight not in busy]


class CNNModule(PatchModule):
    def make_sampler(self, data: TrainingData) -> PatchSampler:
        sampler = super().make_sampler(data)
        self.classifier = nn.Linear(self.network.cnn.features, sampler.classes)
        return sampler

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
    """A module that trains the layers greedily, each for an equal share of the steps."""

    @configured("model/cdbn")
    def __init__(
        self,
        epochs: PositiveInt,
        gibbs_steps: Annotated[int, Field(ge=1, le=100)],
        sparsity: Annotated[float, Field(gt=0, lt=0.25)],
        sparsity_weight: NonNegativeFloat,
        **parts: Any,
    ) -> None:
        super().__init__(**parts)
        self.divergence = (gibbs_steps, sparsity, sparsity_weight)
        layers = len(self.network.cdbn.layers)
        self.warmup_epochs = epochs * (layers - 1) // layers

    @property
    def depth(self) -> int:
        """The index of the layer in training. The layers below it are fixed."""
        layers = len(self.network.cdbn.layers)
        reached = int(layers * self.global_step / self.trainer.estimated_stepping_batches)
        return min(reached, layers - 1)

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
    """A module that trains both networks on the same patches. They share no weights."""

"""The base of every trainable method."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any

import torch
from lightning.pytorch import LightningModule
from lightning.pytorch.utilities.types import OptimizerLRScheduler
from torch import Tensor, nn
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler

from sotlab.core.frames import Image
from sotlab.core.signatures import signature_of
from sotlab.data.sampler import Sampler
from sotlab.data.training_data import TrainingData

OptimizerFactory = Callable[..., Optimizer]
ScheduleFactory = Callable[[Optimizer, int], LRScheduler]
Loss = Callable[..., Tensor | Mapping[str, Tensor]]


class TrackingModule(LightningModule, ABC):
    """Trains `network`, from which the configured tracker is made.

    A subclass's constructor also gets each config group that it names, such as `loss`.
    """

    warmup_epochs: int = 0
    """Epochs spent on another objective. They cannot become best.ckpt."""

    def __init__(
        self, network: nn.Module, optimizer: OptimizerFactory, schedule: ScheduleFactory
    ) -> None:
        super().__init__()
        self.network = network
        self.make_optimizer = optimizer
        self.make_schedule = schedule

    @abstractmethod
    def make_sampler(self, data: TrainingData) -> Sampler:
        """Return the sampler whose batches `training_step` gets."""

    def pictures(self, batch: Any) -> dict[str, Image]:
        """Return pictures of a training batch, by name, to log each epoch."""
        return {}

    def configure_optimizers(self) -> OptimizerLRScheduler:
        optimizer = self.make_optimizer(self.parameters())
        schedule = self.make_schedule(optimizer, int(self.trainer.estimated_stepping_batches))
        return {
            "optimizer": optimizer,
            "lr_scheduler": {"scheduler": schedule, "interval": "step", "name": "train/rate"},
        }

    def apply_loss(self, loss: Loss, *inputs: Any, **offered: Any) -> Tensor:
        """Call a loss as `loss_terms` does, and log the result."""
        return self.log_loss(loss_terms(loss, *inputs, **offered))

    def log_loss(self, terms: Tensor | Mapping[str, Tensor]) -> Tensor:
        """Log a loss or its named terms, and return the term "loss", or else their sum."""
        terms = _with_total(terms)
        for name, value in terms.items():
            self.log(f"train/{name}", value, prog_bar=name == "loss", sync_dist=True)
        self.log_means({f"mean_{name}": value for name, value in terms.items()})
        return terms["loss"]

    def log_means(self, values: Mapping[str, Tensor]) -> None:
        """Log each value's mean over the epoch and over all ranks, as train/NAME."""
        named = {f"train/{name}": value for name, value in values.items()}
        self.log_dict(named, on_step=False, on_epoch=True, batch_size=1, sync_dist=True)


def loss_terms(loss: Loss, *inputs: Any, **offered: Any) -> dict[str, Tensor]:
    """Call a loss with `inputs` and those of `offered` that it names. The total is "loss"."""
    wanted = signature_of(getattr(loss, "forward", loss)).parameters
    return _with_total(loss(*inputs, **{key: offered[key] for key in offered.keys() & wanted}))


def _with_total(terms: Tensor | Mapping[str, Tensor]) -> dict[str, Tensor]:
    terms = {"loss": terms} if isinstance(terms, Tensor) else dict(terms)
    if "loss" not in terms:
        terms["loss"] = torch.stack(list(terms.values())).sum()
    return terms

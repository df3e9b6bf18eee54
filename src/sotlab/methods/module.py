"""What training needs from any method."""

from collections.abc import Callable
from typing import Any

from lightning.pytorch import LightningModule
from lightning.pytorch.utilities.types import OptimizerLRScheduler
from torch import nn
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler

from sotlab.core.frames import Image
from sotlab.core.pairs import PairGeometry
from sotlab.core.patches import PatchGeometry

OptimizerFactory = Callable[..., Optimizer]
ScheduleFactory = Callable[[Optimizer, int], LRScheduler]


class TrackingModule(LightningModule):
    """Trains `network`, from which the configured tracker is made."""

    geometry: PairGeometry | PatchGeometry
    """The crops that it learns from."""
    warmup_epochs: int = 0
    """Epochs spent on another objective. They cannot become best.ckpt."""

    def __init__(
        self, network: nn.Module, optimizer: OptimizerFactory, schedule: ScheduleFactory
    ) -> None:
        super().__init__()
        self.network = network
        self.make_optimizer = optimizer
        self.make_schedule = schedule

    def expect_classes(self, count: int) -> None:
        """Told to a module that learns from patches, once the data is open."""

    def configure_optimizers(self) -> OptimizerLRScheduler:
        optimizer = self.make_optimizer(self.parameters())
        schedule = self.make_schedule(optimizer, int(self.trainer.estimated_stepping_batches))
        return {
            "optimizer": optimizer,
            "lr_scheduler": {"scheduler": schedule, "interval": "step", "name": "train/rate"},
        }

    def pictures(self, batch: Any) -> dict[str, Image]:
        """Pictures of a training batch, by name, to log each epoch."""
        return {}

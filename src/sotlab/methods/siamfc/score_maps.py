"""The base of the modules that learn score maps from pairs of crops."""

from torch import nn

from sotlab.core.errors import require
from sotlab.core.pair_geometry import PairGeometry
from sotlab.methods.siamfc.losses import LogisticLoss
from sotlab.training.module import Loss, OptimizerFactory, ScheduleFactory, TrackingModule

PICTURED_PAIRS = 8


class ScoreMapModule(TrackingModule):
    """Holds the loss with its warm-up, and the geometry of training, whose crop may be smaller."""

    def __init__(
        self,
        network: nn.Module,
        loss: Loss,
        optimizer: OptimizerFactory,
        schedule: ScheduleFactory,
        search_size: int | None,
        epochs: int,
    ) -> None:
        super().__init__(network, optimizer, schedule)
        self.loss, self.warmup_epochs = loss, getattr(loss, "warmup_epochs", 0)
        self.warmup_loss = LogisticLoss(getattr(loss, "hard_negatives", None))
        tracking: PairGeometry = network.geometry  # type: ignore[assignment]
        self.geometry = tracking._replace(search_size=search_size or tracking.search_size)
        require(
            self.geometry.search_size <= tracking.search_size,
            f"model.search_size={search_size} exceeds network.search_size={tracking.search_size}, "
            "which tracking uses. Lower it, or set it to null.",
        )
        require(
            self.warmup_epochs < epochs,
            f"loss.warmup_epochs={self.warmup_epochs} leaves none of trainer.max_epochs={epochs} "
            "for the loss itself. Shorten the warm-up, or train for longer.",
        )

    @property
    def current_loss(self) -> Loss:
        return self.warmup_loss if self.current_epoch < self.warmup_epochs else self.loss

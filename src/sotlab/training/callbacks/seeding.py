"""Makes what a network draws, as for dropout, a function of (seed, epoch, rank)."""

from lightning.pytorch import Callback, LightningModule, Trainer

from sotlab.core.seeds import seed_by


class SeedEpochs(Callback):
    """Neither tracking between epochs nor a resumption can then change the weights."""

    def __init__(self, seed: int) -> None:
        self.seed = seed

    def on_train_epoch_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        seed_by(self.seed, trainer.current_epoch, trainer.global_rank)

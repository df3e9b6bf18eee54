"""Training's progress: a bar for all its steps, and a line for each epoch."""

from typing import Any

from lightning.pytorch import LightningModule, Trainer, callbacks

from sotlab.core.progress import console, progress

_SHOWN = {"train/mean_loss": "loss", "val/success_auc": "held-out AUC"}


class ProgressBar(callbacks.ProgressBar):
    def enable(self) -> None:
        """The console knows who may print."""

    def disable(self) -> None:
        """The console knows who may print."""

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        steps = ((trainer.max_epochs or 0) - trainer.current_epoch) * trainer.num_training_batches
        self._bar = progress("Training", range(int(steps)), unit="step")

    def on_train_batch_end(self, trainer: Trainer, *_: Any) -> None:
        self._bar.update()

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        logged = trainer.callback_metrics
        values = (f"{name} {logged[key]:.3f}" for key, name in _SHOWN.items() if key in logged)
        console.detail(f"Epoch {trainer.current_epoch}: {', '.join(values)}")

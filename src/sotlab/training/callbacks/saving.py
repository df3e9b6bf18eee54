"""Writes last.ckpt, from which a run resumes."""

from pathlib import Path
from typing import Any

import torch
from lightning.pytorch import Callback, LightningModule, Trainer
from lightning.pytorch.callbacks import Checkpoint

from sotlab.core.errors import SotlabError
from sotlab.core.run_files import LAST
from sotlab.training.history import History

_STEPS_BETWEEN_READS = 50


class SaveLast(Callback):
    """Saves after each epoch. Stops training that has diverged before it can be saved."""

    def __init__(self, folder: Path, history: History) -> None:
        self.path = folder / LAST
        self.history = history

    def on_before_backward(
        self, trainer: Trainer, pl_module: LightningModule, loss: torch.Tensor
    ) -> None:
        # Reading a GPU's loss waits for it. Training that has diverged stays so until then.
        if not loss.is_cuda or trainer.global_step % _STEPS_BETWEEN_READS == 0:
            self._require_finite(trainer, bool(loss.isfinite()))

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        weights = pl_module.state_dict().values()
        self._require_finite(trainer, all(tensor.isfinite().all() for tensor in weights))
        # Lightning logs these only after the tracking, which a kill may come before.
        logged = {key: float(value) for key, value in trainer.callback_metrics.items()}
        own = {key: value for key, value in logged.items() if key.startswith("train/")}
        self.history.note(trainer.current_epoch, {"train": own})
        trainer.save_checkpoint(self.path, weights_only=False)

    def _require_finite(self, trainer: Trainer, finite: bool) -> None:
        """Stop all ranks unless each of them is finite."""
        if not trainer.strategy.reduce_boolean_decision(finite, all=True):
            kept = f" The last good epoch is in {self.path}." if self.path.exists() else ""
            raise SotlabError(
                f"Training diverged to NaN or infinity at step {trainer.global_step}. "
                f"Lower optimizer.lr.{kept}"
            )


class SaveCallbackStates(Checkpoint):
    """Saves last.ckpt again, once callbacks such as EarlyStopping have seen the epoch's scores."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / LAST

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        trainer.save_checkpoint(self.path, weights_only=False)

    def on_save_checkpoint(self, trainer: Trainer, _: Any, checkpoint: dict[str, Any]) -> None:
        checkpoint["should_stop"] = trainer.should_stop

    def on_load_checkpoint(self, trainer: Trainer, _: Any, checkpoint: dict[str, Any]) -> None:
        """Lightning would train one more epoch of a run that had stopped early."""
        trainer.should_stop = checkpoint.get("should_stop", False)

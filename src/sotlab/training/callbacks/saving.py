"""Writes last.ckpt and best.ckpt, each whole or not at all."""

import math
from pathlib import Path
from typing import Any

import torch
from lightning.pytorch import Callback, LightningModule, Trainer

from sotlab.core.errors import SotlabError
from sotlab.core.files import replacing
from sotlab.methods.module import TrackingModule


class Describe(Callback):
    """Adds entries to every checkpoint."""

    def __init__(self, entries: dict[str, Any]) -> None:
        self.entries = entries

    def on_save_checkpoint(
        self, trainer: Trainer, pl_module: LightningModule, checkpoint: dict[str, Any]
    ) -> None:
        checkpoint.update(self.entries)


class SaveLast(Callback):
    """Saves after each epoch. Stops training that has diverged before it can be saved."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def on_before_backward(
        self, trainer: Trainer, pl_module: LightningModule, loss: torch.Tensor
    ) -> None:
        self._require_finite(trainer, bool(loss.isfinite()))

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        weights = pl_module.state_dict().values()
        self._require_finite(trainer, all(tensor.isfinite().all() for tensor in weights))
        _save(trainer, self.path)

    def _require_finite(self, trainer: Trainer, finite: bool) -> None:
        if not finite:
            kept = f" The last good epoch is in {self.path}." if self.path.exists() else ""
            raise SotlabError(
                f"Training diverged to NaN or infinity at step {trainer.global_step}. "
                f"Lower optimizer.lr.{kept}",
            )


class SaveBest(Callback):
    """Saves the epoch with the highest logged score, the later one of equals, after any warm-up."""

    def __init__(self, path: Path, monitor: str) -> None:
        self.path = path
        self.monitor = monitor
        self.score = -math.inf
        self.epoch: int | None = None

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        assert isinstance(pl_module, TrackingModule)
        score = float(trainer.callback_metrics[self.monitor])
        if trainer.current_epoch >= pl_module.warmup_epochs and score >= self.score:
            self.score, self.epoch = score, trainer.current_epoch
            _save(trainer, self.path)


def _save(trainer: Trainer, path: Path) -> None:
    with replacing(path) as draft:
        trainer.save_checkpoint(draft, weights_only=False)

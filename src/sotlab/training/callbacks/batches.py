"""Logs what training was fed."""

import time
from typing import Any

from lightning.pytorch import Callback, LightningModule, Trainer

from sotlab.core.runtime import evaluating
from sotlab.methods.module import TrackingModule
from sotlab.training.logbook import Logbook
from sotlab.training.video_data import VideoDataModule


class LogBatches(Callback):
    """Each epoch: the module's pictures of the last batch, and the pairs' counts and speed."""

    def __init__(self, data: VideoDataModule, logbook: Logbook) -> None:
        self.data = data
        self.logbook = logbook
        self._batch: Any = None
        self._began, self._pairs_before = 0.0, 0

    def on_train_epoch_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._began, self._pairs_before = time.perf_counter(), self.data.targets.total()

    def on_train_batch_start(
        self, trainer: Trainer, pl_module: LightningModule, batch: Any, batch_idx: int
    ) -> None:
        self._batch = batch

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        assert isinstance(pl_module, TrackingModule)
        pl_module.log("train/redrawn_pairs", float(len(self.data.failures)))
        targets = self.data.targets
        tracked = max(targets["real"] + targets["generated"], 1)
        pl_module.log("train/generated_share", targets["generated"] / tracked)
        pairs, seconds = targets.total() - self._pairs_before, time.perf_counter() - self._began
        pl_module.log("train/pairs_per_second", pairs / seconds)
        with evaluating(pl_module):
            pictures = pl_module.pictures(self._batch)
        for name, picture in pictures.items():
            self.logbook.picture(name, picture, trainer.current_epoch)

"""Logs what training was fed."""

import time
from collections import Counter
from typing import Any

from lightning.pytorch import Callback, LightningModule, Trainer

from sotlab.core.layers import evaluating
from sotlab.core.ranks import Ranks
from sotlab.methods.module import TrackingModule
from sotlab.training.logbook import Logbook
from sotlab.training.video_data import VideoDataModule


class CountPairs(Callback):
    """Each epoch: the counts of all ranks' pairs since the run began, and their speed."""

    def __init__(self, data: VideoDataModule, ranks: Ranks) -> None:
        self.data = data
        self.ranks = ranks
        self.counts: Counter[str] = Counter()
        self.unreadable: set[str] = set()
        """The messages since the run last resumed. They name paths, so no checkpoint has them."""
        self._began = self._step_ended = self._waited = 0.0

    def on_train_epoch_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._began = self._step_ended = time.perf_counter()
        self._waited = 0.0

    def on_train_batch_start(self, trainer: Trainer, *_: Any) -> None:
        self._waited += time.perf_counter() - self._step_ended

    def on_train_batch_end(self, trainer: Trainer, *_: Any) -> None:
        self._step_ended = time.perf_counter()

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        pairs = 0
        for targets, failures in self.ranks.gather(self.data.take_counts()):
            self.counts.update(targets, redrawn=failures.total())
            self.unreadable.update(failures)
            pairs += targets.total()
        counts = self.counts
        tracked = max(counts["real"] + counts["generated"], 1)
        pl_module.log("train/redrawn_pairs", float(counts["redrawn"]))
        pl_module.log("train/generated_share", counts["generated"] / tracked)
        seconds = time.perf_counter() - self._began
        pl_module.log("train/pairs_per_second", pairs / seconds)
        pl_module.log("train/waiting_share", self._waited / seconds)

    def state_dict(self) -> dict[str, Any]:
        return dict(self.counts)

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.counts = Counter(state_dict)


class DrawBatch(Callback):
    """Each epoch: the module's pictures of the last batch."""

    def __init__(self, logbook: Logbook) -> None:
        self.logbook = logbook
        self._batch: Any = None

    def on_train_batch_start(
        self, trainer: Trainer, pl_module: LightningModule, batch: Any, batch_idx: int
    ) -> None:
        self._batch = batch

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        assert isinstance(pl_module, TrackingModule)
        if trainer.is_global_zero:
            with evaluating(pl_module):
                pictures = pl_module.pictures(self._batch)
            for name, picture in pictures.items():
                self.logbook.picture(name, picture, trainer.current_epoch)

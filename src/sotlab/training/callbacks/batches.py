"""Logs what training was fed."""

import time
from collections import Counter, defaultdict
from typing import Any

from lightning.pytorch import Callback, LightningModule, Trainer

from sotlab.data.video_data import VideoDataModule
from sotlab.runtime.layers import evaluating
from sotlab.training.module import TrackingModule
from sotlab.training.run_logger import RunLogger


class CountSamples(Callback):
    """Logs each epoch's speed, the sampler's measures, and the redraws since the run began."""

    def __init__(self, data: VideoDataModule) -> None:
        self.data = data
        self.redrawn = 0
        self.unreadable: set[str] = set()
        """The messages since the run last resumed. They name paths, so no checkpoint has them."""
        self._began = self._step_ended = self._waited = self._steps = 0.0

    def on_train_epoch_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._began = self._step_ended = time.perf_counter()
        self._waited = self._steps = 0.0

    def on_train_batch_start(self, trainer: Trainer, *_: Any) -> None:
        self._waited += time.perf_counter() - self._step_ended

    def on_train_batch_end(self, trainer: Trainer, *_: Any) -> None:
        self._step_ended, self._steps = time.perf_counter(), self._steps + 1

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        data, seconds = self.data, time.perf_counter() - self._began
        totals: dict[str, Counter[str]] = defaultdict(Counter)
        for measures, failures in data.ranks.gather((data.measures, data.failures)):
            self.redrawn += failures.total()
            self.unreadable.update(failures)
            for name, measure in measures.items():
                totals[name].update(measure)
        data.measures.clear()
        data.failures.clear()
        values = {
            **{name: total["sum"] / total["count"] for name, total in totals.items()},
            "redrawn_pairs": self.redrawn,
            "pairs_per_second": self._steps * data.batch_size / seconds,
            "waiting_share": self._waited / seconds,
        }
        pl_module.log_dict({f"train/{name}": float(value) for name, value in values.items()})

    def state_dict(self) -> dict[str, Any]:
        return {"redrawn": self.redrawn}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.redrawn = state_dict["redrawn"]


class DrawBatch(Callback):
    """Logs the module's pictures of each epoch's last batch."""

    def __init__(self, logger: RunLogger) -> None:
        self.logger = logger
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
                self.logger.picture(name, picture, trainer.current_epoch)

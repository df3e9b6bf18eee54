"""Timed training. Each function returns the seconds that each of its pairs took."""

import time
from itertools import islice
from typing import Any

import numpy as np
import torch
from lightning.pytorch import Callback, Trainer

from sotlab.config.batches import with_batch_for
from sotlab.config.checkpoints import with_checkpoint
from sotlab.config.job import Job
from sotlab.config.launching import one_device
from sotlab.config.trackers import TrackerFactory
from sotlab.config.trainer import TrainerFactory
from sotlab.config.training import build_data, build_module
from sotlab.data.video_data import VideoDataModule
from sotlab.speed.timings import WARM_UP
from sotlab.training.module import TrackingModule
from sotlab.training.trainers import fit


def loading(job: Job, steps: int) -> list[float]:
    """Time the loader alone, on one core."""
    _, data, _ = _prepare_training(job)
    data.workers, data.is_helped = 0, False
    moments = [time.perf_counter() for _ in islice(data.train_dataloader(), WARM_UP + steps)]
    return _per_pair(moments[WARM_UP - 1 :], data)


def stepping(job: Job, steps: int) -> list[float]:
    """Time Lightning's whole step, on one batch over and over."""
    return _train(job, steps, with_loader=False)


def training(job: Job, steps: int, prepared: bool = True) -> list[float]:
    """Return the mean, since a loader that falls behind delays only some steps."""
    return [float(np.mean(_train(job, steps, with_loader=True, prepared=prepared)))]


def _prepare_training(
    job: Job, prepared: bool = True
) -> tuple[TrackingModule, VideoDataModule, TrainerFactory]:
    hardware = one_device(job)
    job = with_batch_for(with_checkpoint(job), hardware.gpus)
    trackers = TrackerFactory(job, hardware.device)
    module = build_module(job, trackers)
    data = build_data(job, module, hardware)
    if prepared:
        data.sampler.prepare()
    precision = trackers.tuning.training_precision(module.network)
    return module, data, TrainerFactory(job, hardware, precision)


def _train(job: Job, steps: int, with_loader: bool, prepared: bool = True) -> list[float]:
    (module, data, make_trainer), clock = _prepare_training(job, prepared), _Clock()
    if make_trainer.hardware.device.type == "cpu":
        data.workers = 0  # They would load ahead during the warm-up, on the network's cores.
    # Each worker has loaded two batches ahead, which say nothing about its pace.
    skipped = WARM_UP + 2 * data.workers
    data.pairs_per_epoch = (skipped + steps) * data.batch_size
    trainer = make_trainer([clock], [])
    trainer.fit_loop.max_epochs = 1
    if with_loader:
        fit(trainer, module, datamodule=data)
    else:
        batch = data.on_before_batch_transfer(next(iter(data.train_dataloader())), 0)
        fit(trainer, module, train_dataloaders=iter([batch] * (skipped + steps)))
    return _per_pair(clock.moments[skipped - 1 :], data)


def _per_pair(moments: list[float], data: VideoDataModule) -> list[float]:
    return [float(one) for one in np.diff(moments) / data.batch_size]


class _Clock(Callback):
    def __init__(self) -> None:
        self.moments: list[float] = []

    def on_train_batch_end(self, trainer: Trainer, *_: Any) -> None:
        if (device := trainer.strategy.root_device).type == "cuda":
            torch.cuda.synchronize(device)
        self.moments.append(time.perf_counter())

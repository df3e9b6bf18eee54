"""The timed work. Each function returns the seconds that each of its frames or pairs took."""

import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import torch
from lightning.pytorch import Callback, Trainer

from sotlab.core.machine import CPU
from sotlab.core.ranks import ALONE
from sotlab.core.runtime import Runtime
from sotlab.evaluation.protocols import Run
from sotlab.evaluation.results import Trajectory
from sotlab.evaluation.runner import run_tracker
from sotlab.tasks.assembly import build_network, tracker_of
from sotlab.tasks.hardware import find_hardware
from sotlab.tasks.job import Job
from sotlab.tasks.setup import build_module, choose_parts, open_videos
from sotlab.training.trainers import fit
from sotlab.training.video_data import VideoDataModule

WARM_UP = 2
"""Frames or steps that do not count."""


def tracking(job: Job, runs: list[Run]) -> list[float]:
    """One run at a time, without decoding and starting."""
    trajectories, _ = _track(job, runs, side_by_side=1)
    return [one for run in trajectories for one in np.asarray(run.seconds)[1 + WARM_UP :].tolist()]


def evaluation(job: Job, runs: list[Run]) -> list[float]:
    """With decoding and starting, and with as many runs side by side as the runtime takes."""
    _, seconds = _track(job, runs)
    return [seconds / sum(len(run.sequence) for run in runs)]


def loading(job: Job, steps: int) -> list[float]:
    """On one core."""
    job.part("runtime").build()
    find_hardware(job.part("trainer"))
    data = open_videos(job, build_module(job, *choose_parts(job)).geometry, ALONE)
    data.pack_crops(job.config.cache_dir)
    data.workers = 0
    moments = [time.perf_counter() for _ in islice(data.train_dataloader(), WARM_UP + steps)]
    return _per_pair(moments[WARM_UP - 1 :], data)


def stepping(job: Job, steps: int) -> list[float]:
    """Lightning's whole step, on one batch over and over."""
    return _train(job, steps, with_loader=False)


def training(job: Job, steps: int) -> list[float]:
    """The mean, since a loader that falls behind delays only some steps."""
    return [float(np.mean(_train(job, steps, with_loader=True)))]


def _track(
    job: Job, runs: list[Run], side_by_side: int | None = None
) -> tuple[list[Trajectory], float]:
    runtime: Runtime = job.part("runtime").build()
    parts, checkpoint = choose_parts(job)
    device = CPU if checkpoint and checkpoint.graph else find_hardware(job.part("trainer")).device
    torch.manual_seed(job.config.seed)
    network = build_network(parts, checkpoint) if parts["tracker"].needs("network") else None
    tracker = tracker_of(parts["tracker"], network, runtime, device).tracker
    batch = side_by_side or runtime.side_by_side(device)

    def track(some: list[Run]) -> Iterator[Trajectory]:
        return run_tracker(
            tracker, some, seed=0, side_by_side=batch, decode_ahead=runtime.decode_ahead
        )

    list(track([replace(run, sequence=run.sequence[:WARM_UP]) for run in runs[:batch]]))
    began = time.perf_counter()
    return list(track(runs)), time.perf_counter() - began


def _train(job: Job, steps: int, with_loader: bool) -> list[float]:
    runtime: Runtime = job.part("runtime").build()
    hardware, module = find_hardware(job.part("trainer")), build_module(job, *choose_parts(job))
    runtime.tune_for_training(module.network)
    data, clock = open_videos(job, module.geometry, ALONE), _Clock()
    data.pack_crops(job.config.cache_dir)
    if hardware.device.type == "cpu":
        data.workers = 0  # They would load ahead during the warm-up, on the network's cores.
    # Each worker has loaded two batches ahead, which say nothing about its pace.
    skipped = WARM_UP + 2 * data.workers
    data.pairs_per_epoch = (skipped + steps) * data.batch_size
    precision = hardware.training_precision(runtime.precision(module.network, hardware.device))
    trainer = hardware.build_trainer(job.folder, [], [clock], precision)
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

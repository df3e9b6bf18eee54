"""Builds the data modules and the Trainer from a job."""

import inspect
import logging
import warnings
from typing import Any

import cv2
from lightning.pytorch import Trainer

from sotlab.core.errors import require
from sotlab.core.pairs import PairGeometry
from sotlab.tasks.job import Job
from sotlab.tasks.parts import Settings, configure
from sotlab.training.benchmark_data import BenchmarkDataModule
from sotlab.training.video_data import VideoDataModule


def open_videos(job: Job, geometry: PairGeometry) -> VideoDataModule:
    augmentation = job.part("augment").build()
    loader_keys = set(inspect.signature(VideoDataModule).parameters) - {"videos", "seed"}
    reader, loader = job.part("data").split(*loader_keys)
    return configure(
        "data",
        VideoDataModule,
        loader,
        videos=reader.build(cache_dir=str(job.config.cache_dir)),
        geometry=geometry,
        augmentation=augmentation,
        seed=job.config.seed,
    )


def open_benchmark(job: Job) -> tuple[BenchmarkDataModule, Settings]:
    """The benchmark's data, and the settings for scoring it during training."""
    reader, protocol = job.part("benchmark").split("protocol")
    reader, timing = reader.split("every_n_epochs")
    benchmark = reader.build(cache_dir=str(job.config.cache_dir))
    return configure("benchmark", BenchmarkDataModule, protocol, benchmark=benchmark), timing


def build_trainer(job: Job, **extras: Any) -> Trainer:
    # Crops are too small to gain from OpenCV's threads, which fight PyTorch's and hang in forks.
    cv2.setNumThreads(0)
    logging.getLogger("lightning.pytorch").setLevel(logging.WARNING)
    warnings.filterwarnings("ignore", message=".*does not have many workers")
    trainer: Trainer = job.part("trainer").build(**extras)
    require(
        trainer.world_size == 1,
        "A run uses one device. Set trainer.devices=1, or pick GPU n with trainer.devices=[n].",
    )
    return trainer

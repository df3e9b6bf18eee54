"""Builds the data modules, the log and the device from a job."""

import inspect
import logging
import warnings

import cv2
import torch
from lightning.pytorch import Trainer

from sotlab.core.errors import require
from sotlab.core.pairs import PairGeometry
from sotlab.tasks.job import Job
from sotlab.tasks.parts import Settings, configure
from sotlab.training.benchmark_data import BenchmarkDataModule
from sotlab.training.logbook import Logbook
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


def make_logbook(job: Job) -> Logbook:
    settings = job.settings("wandb")
    sweep = job.sweep_folder
    settings["group"] = settings["group"] or (sweep and sweep.name)
    settings["name"] = settings["name"] or str(job.folder.relative_to((sweep or job.folder).parent))
    return configure("wandb", Logbook, settings, folder=job.folder)


def choose_device(job: Job) -> torch.device:
    """Prepare the process, and let a trial Trainer check its settings and pick the device."""
    # Crops are too small to gain from OpenCV's threads, which fight PyTorch's and hang in forks.
    cv2.setNumThreads(0)
    logging.getLogger("lightning.pytorch").setLevel(logging.WARNING)
    # Advice that is wrong on two cores, and a deprecation between Lightning and PyTorch.
    warnings.filterwarnings("ignore", message=".*does not have many workers")
    warnings.filterwarnings("ignore", message=".*LeafSpec")
    epochs = job.config.trainer.max_epochs
    require(
        type(epochs) is int and epochs > 0,
        f"trainer.max_epochs={epochs} is not valid. Give a whole number above 0.",
    )
    trainer: Trainer = job.part("trainer").build(
        logger=False, callbacks=[], enable_checkpointing=False
    )
    require(
        trainer.world_size == 1,
        "A run uses one device. Set trainer.devices=1, or pick GPU n with trainer.devices=[n].",
    )
    return trainer.strategy.root_device

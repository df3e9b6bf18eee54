"""Turns a job's config into the things that a task works with."""

import inspect
import logging
import warnings
from typing import Annotated, Literal

import cv2
import torch
from lightning.pytorch import Trainer
from pydantic import Field

from sotlab.core.errors import counted, require
from sotlab.core.pairs import PairGeometry
from sotlab.core.progress import console
from sotlab.core.settings import checked
from sotlab.tasks.checkpoints import STORED_GROUPS, Checkpoint
from sotlab.tasks.job import Job
from sotlab.tasks.parts import Part, configure
from sotlab.tasks.positives import POSITIVE_SETTINGS
from sotlab.tasks.videos import read_videos
from sotlab.training.logbook import Logbook
from sotlab.training.video_data import VideoDataModule


def choose_parts(job: Job) -> tuple[dict[str, Part], Checkpoint | None]:
    """The command line wins over the checkpoint, and the checkpoint over the config files."""
    if job.config.checkpoint is None:
        return {group: job.part(group) for group in STORED_GROUPS}, None
    checkpoint = Checkpoint.read(job.config.checkpoint)
    named = {group: job.part(group) for group in STORED_GROUPS if job.named(group)}
    parts = {
        group: part.with_settings(job.explicit_settings(group))
        for group, part in checkpoint.parts(named).items()
    }
    return parts, checkpoint


def open_videos(job: Job, geometry: PairGeometry) -> VideoDataModule:
    augmentation = job.part("augment").split(*POSITIVE_SETTINGS)[0].build()
    videos, loader = read_videos(job)
    for count, kind, reason in (
        (videos.masked_frames, "frame", "without a usable box"),
        (videos.dropped_tracks, "track", "with fewer than two usable frames"),
    ):
        if count:
            console.print(f"Not trained on: {counted(count, kind)} {reason}. See task=check.")
    return configure(
        "data",
        VideoDataModule,
        loader,
        videos=videos,
        geometry=geometry,
        augmentation=augmentation,
        seed=job.config.seed,
    )


def make_logbook(job: Job) -> Logbook:
    settings = job.settings("wandb")
    sweep = job.sweep.folder if job.sweep else None
    settings["group"] = settings["group"] or (sweep and sweep.name)
    settings["name"] = settings["name"] or "/".join(job.folder.parts[-2 if sweep else -1 :])
    return configure("wandb", Logbook, settings, folder=job.folder)


def choose_device(job: Job) -> torch.device:
    """Prepare the process, and let a trial Trainer check its settings and pick the device."""
    # Crops are too small to gain from OpenCV's threads, which fight PyTorch's and hang in forks.
    cv2.setNumThreads(0)
    logging.getLogger("lightning.pytorch").setLevel(logging.WARNING)
    # Advice that is wrong on two cores, and a deprecation between Lightning and PyTorch.
    warnings.filterwarnings("ignore", message=".*does not have many workers")
    warnings.filterwarnings("ignore", message=".*LeafSpec")
    # The VAEs' pictures are there before the CSV log.
    warnings.filterwarnings("ignore", message="Experiment logs directory")
    settings = job.settings("trainer")
    ours = {key: settings[key] for key in inspect.signature(_check_trainer).parameters}
    configure("trainer", _check_trainer, ours)
    trainer: Trainer = job.part("trainer").build(
        logger=False, callbacks=[], enable_checkpointing=False
    )
    require(
        trainer.world_size == 1,
        "A run uses one device. Set trainer.devices=1, or pick GPU n with trainer.devices=[n].",
    )
    return trainer.strategy.root_device


def hardware(device: torch.device) -> dict[str, object]:
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else device.type
    return {"device": name, "threads": torch.get_num_threads()}


@checked
def _check_trainer(
    max_epochs: Annotated[int, Field(gt=0, strict=True)],
    log_every_n_steps: Annotated[int, Field(gt=0, strict=True)],
    precision: Literal["32-true", "16-mixed", "bf16-mixed"],
) -> None:
    """Settings whose bad values Lightning would stumble over only in the middle of a run."""

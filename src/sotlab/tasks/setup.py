"""Turns a job's config into the things that a task works with."""

import copy
from collections.abc import Mapping
from dataclasses import replace

from sotlab.core.errors import counted, require
from sotlab.core.pairs import PairGeometry
from sotlab.core.patches import PatchGeometry
from sotlab.core.progress import console
from sotlab.core.ranks import Ranks
from sotlab.methods.module import TrackingModule
from sotlab.tasks.assembly import build_network
from sotlab.tasks.checkpoints import STORED_GROUPS, Checkpoint
from sotlab.tasks.job import Job
from sotlab.tasks.overrides import within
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
    given = {group: job.explicit_settings(group) for group in STORED_GROUPS}
    return checkpoint.parts(named, given), checkpoint


def with_side_settings(job: Job, parts: Mapping[str, Part], start: Checkpoint | None) -> Job:
    """Apply what the files of a checkpoint's parts set in other groups, as naming them would."""
    config = copy.deepcopy(job.config)
    for part in parts.values() if start else ():
        for group, settings in ({} if job.named(part.group) else part.side_settings()).items():
            if group not in STORED_GROUPS:
                config[group].merge_with(settings | job.explicit_settings(group))
    return replace(job, config=config)


def refuse_idle_network(job: Job, tracker: Part) -> None:
    """Except in a sweep, whose other trackers may need one."""
    if tracker.needs("network") or job.sweep:
        return
    for override in within(job.overrides, "checkpoint", "network", "backbone"):
        require(
            override == "checkpoint=null",
            f"{override.lstrip('+')} means nothing to tracker={tracker.name}. Remove it.",
        )


def build_module(job: Job, parts: Mapping[str, Part], start: Checkpoint | None) -> TrackingModule:
    require(
        start is None or start.graph is None,
        f"checkpoint={job.config.checkpoint} is an export, which can only track. Add "
        "task=evaluate, or train on from the .ckpt file.",
    )
    network = build_network(parts, start)
    optimizer = job.part("optimizer")
    optimizer.build(network.parameters())  # Lightning would build it only once the run has begun.
    module: TrackingModule = job.part("model").build(
        network=network,
        loss=job.part("loss").build(),
        optimizer=optimizer.build,
        schedule=job.part("schedule").build(),
        epochs=job.config.trainer.max_epochs,
    )
    epochs = job.config.trainer.max_epochs
    require(
        epochs > module.warmup_epochs,
        f"loss.warmup_epochs={module.warmup_epochs} leaves none of trainer.max_epochs={epochs} "
        "for the loss itself. Shorten the warm-up, or train for longer.",
    )
    return module


def open_videos(job: Job, geometry: PairGeometry | PatchGeometry, ranks: Ranks) -> VideoDataModule:
    augmentation = images = None
    if isinstance(geometry, PairGeometry):
        augmentation = job.part("augment").split(*POSITIVE_SETTINGS)[0].build()
    elif "patches" in job.choices:
        images = job.part("patches").build(cache_dir=job.config.cache_dir)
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
        ranks=ranks,
        images=images,
    )


def make_logbook(job: Job) -> Logbook:
    settings = job.settings("wandb")
    sweep = job.sweep.folder if job.sweep else None
    settings["group"] = settings["group"] or (sweep and sweep.name)
    settings["name"] = settings["name"] or "/".join(job.folder.parts[-2 if sweep else -1 :])
    return configure("wandb", Logbook, settings, folder=job.folder)

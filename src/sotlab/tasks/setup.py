"""Turns a job's config into the things that a task works with."""

from sotlab.core.errors import counted
from sotlab.core.pairs import PairGeometry
from sotlab.core.patches import PatchGeometry
from sotlab.core.progress import console
from sotlab.core.ranks import Ranks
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


def open_videos(job: Job, geometry: PairGeometry | PatchGeometry, ranks: Ranks) -> VideoDataModule:
    augmentation = images = None
    if isinstance(geometry, PairGeometry):
        augmentation = job.part("augment").split(*POSITIVE_SETTINGS)[0].build()
    elif "patches" in job.choices:
        images = job.part("patches").build()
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

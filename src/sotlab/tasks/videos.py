"""Opens the training videos that a job names, without PyTorch."""

from dataclasses import replace

from sotlab.core.datasets import TrainingVideos
from sotlab.core.findings import STRICT, Findings
from sotlab.tasks.job import Job
from sotlab.tasks.parts import Settings

_LOADER_SETTINGS = (
    "pairs_per_epoch",
    "batch_size",
    "max_frame_gap",
    "max_videos",
    "max_val_videos",
    "max_val_frames",
    "val_starts",
    "workers",
    "cache_mb",
    "reduced_decoding",
    "crop_cache",
)


def read_videos(job: Job, findings: Findings = STRICT) -> tuple[TrainingVideos, Settings]:
    """The videos, and the settings of the loader that draws from them."""
    reader, loader = job.part("data").split(*_LOADER_SETTINGS)
    videos: TrainingVideos = reader.build(cache_dir=job.config.cache_dir, findings=findings)
    train, val = ([one.in_unit_steps() for one in split] for split in (videos.train, videos.val))
    return replace(videos, train=train, val=val), loader

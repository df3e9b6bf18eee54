"""task=vae: train the VAEs alone. Training runs with the same settings then find them cached."""

from sotlab.config.benchmarks import open_benchmark
from sotlab.config.datasets import data_settings, is_chosen, open_videos
from sotlab.config.job import Job
from sotlab.config.launching import launch
from sotlab.core.errors import if_stopped
from sotlab.core.progress import console
from sotlab.data.frame_cache import FrameCache
from sotlab.data.held_out import draw_videos
from sotlab.datasets.integrity import fingerprint, refuse_benchmark_videos, verify_trackable
from sotlab.launch.hardware import Hardware
from sotlab.methods.hard_positives.standalone import validate, write_vaes
from sotlab.methods.hard_positives.vae_log import log_vaes
from sotlab.methods.hard_positives.vaes import prepare_vaes
from sotlab.runs.folder import refuse_used_folder
from sotlab.runs.log import opened
from sotlab.runs.record import write_record


def vae(job: Job) -> None:
    refuse_used_folder(job.folder)
    with if_stopped("The VAEs that had finished are in the cache."):
        launch(job, _train_vaes)


def _train_vaes(job: Job, hardware: Hardware) -> None:
    recipe, settings = job.build("vae"), data_settings(job, "max_videos", "cache_mb")
    tracks = draw_videos(open_videos(job).train, settings.max_videos, job.config["seed"])
    benchmark = open_benchmark(job).benchmark if is_chosen(job, "benchmark") else None
    job.take("wandb", "method")
    job.refuse_unread()

    if benchmark:
        verify_trackable(benchmark.targets)
        refuse_benchmark_videos(tracks, benchmark)
    read = FrameCache(settings.cache_mb)
    vaes = prepare_vaes(tracks, recipe, job.config["cache_dir"], read, hardware.device)
    if hardware.ranks.is_first:
        write_record(
            run := job.describe(hardware.facts(), fingerprints={"train": fingerprint(tracks)})
        )
        with opened(logger := run.make_logger(), run):
            log_vaes(vaes, logger)
            if benchmark:
                validate(vaes[0], benchmark, hardware.device, logger)
        write_vaes(vaes, job.folder)
        console.print(f"Output: {job.folder}")

"""task=vae: train the VAEs alone. Training runs with the same settings then find them cached."""

import torch

from sotlab.core.datasets import Benchmark
from sotlab.core.files import copy_file, write_bytes
from sotlab.core.frames import encode_image, read_frame
from sotlab.core.progress import console
from sotlab.datasets.integrity import fingerprint, refuse_benchmark_videos, verify_trackable
from sotlab.report.figure_files import file_name
from sotlab.tasks.benchmarks import open_benchmark
from sotlab.tasks.hardware import Hardware
from sotlab.tasks.job import Job
from sotlab.tasks.launching import on_each_rank
from sotlab.tasks.output_folder import refuse_used_folder
from sotlab.tasks.record import full_config, if_stopped, write_record
from sotlab.tasks.setup import make_logbook
from sotlab.tasks.videos import read_videos
from sotlab.training.frame_cache import FrameCache
from sotlab.training.held_out import draw_videos
from sotlab.training.logbook import Logbook
from sotlab.training.positives.fitting import held_out_trios, load_vae, trio_errors
from sotlab.training.positives.patches import cut_patches, thinned
from sotlab.training.positives.vaes import CachedVae, prepare_vaes
from sotlab.training.vae_log import draw_vaes, log_vaes, mean_scores


def vae(job: Job) -> None:
    job = job.only("data", "vae", "benchmark", "trainer", "wandb")
    refuse_used_folder(job.folder)
    with if_stopped("The VAEs that had finished are in the cache."):
        on_each_rank(job, _train_vaes)


def _train_vaes(job: Job, hardware: Hardware) -> None:
    device, logbook, recipe = hardware.device, make_logbook(job), job.part("vae").build()
    videos, loader = read_videos(job)
    tracks = draw_videos(videos.train, loader["max_videos"], job.config.seed)
    benchmark = open_benchmark(job).benchmark if job.chose_videos("benchmark") else None
    if benchmark:
        verify_trackable(benchmark.targets)
        refuse_benchmark_videos(tracks, benchmark)
    read = FrameCache(loader["cache_mb"])
    vaes = prepare_vaes(tracks, recipe, job.config.cache_dir, read, device)
    if not hardware.ranks.is_first:
        return

    write_record(job, [], {**hardware.facts(), "fingerprints": {"train": fingerprint(tracks)}})
    with logbook.open(full_config(job, [])):
        log_vaes(vaes, logbook)
        if benchmark and recipe.shared:
            _validate(vaes[0], benchmark, device, logbook)
    for number, one in enumerate(vaes):
        folder = job.folder / "vaes" / file_name(f"{number:03d}", one.name[-40:])
        copy_file(one.folder / "weights.pt", folder / "weights.pt")
        for name, picture in draw_vaes([one]).items():
            write_bytes(folder / f"{name}.png", encode_image(picture, ".png"))
    console.print(f"Output: {job.folder}")


def _validate(vae: CachedVae, benchmark: Benchmark, device: torch.device, logbook: Logbook) -> None:
    """Only a shared VAE can be expected to rebuild targets that it has never seen."""
    network, max_frames = load_vae(vae.folder, vae.recipe, device), vae.recipe.max_frames
    patches = (cut_patches(thinned(one, max_frames), read_frame) for one in benchmark.targets)
    errors = mean_scores([trio_errors(held_out_trios(network, [one])) for one in patches])
    logbook.summarise(f"vae/{benchmark.name}", errors)
    if errors:
        console.print(
            f"On {benchmark.label}: error {errors['held_out_error']:.1f}, against "
            f"{errors['mean_image_error']:.1f} for each target's own mean image."
        )

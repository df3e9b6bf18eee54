"""What task=vae adds to a training run's log: the VAEs' own files, and a test on new targets."""

import re
from pathlib import Path

import torch

from sotlab.core.datasets import Benchmark
from sotlab.core.files import copy_file, write_bytes
from sotlab.core.frames import encode_image, read_frame
from sotlab.core.progress import console
from sotlab.core.run_files import ResultFile
from sotlab.methods.hard_positives.fitting import held_out_trios, load_vae, trio_errors
from sotlab.methods.hard_positives.patches import cut_patches, thinned
from sotlab.methods.hard_positives.vae_log import draw_vaes, mean_scores
from sotlab.methods.hard_positives.vaes import CachedVae
from sotlab.training.run_logger import RunLogger


def write_vaes(vaes: list[CachedVae], folder: Path) -> None:
    for number, vae in enumerate(vaes):
        name = re.sub(r"[\W_]+", "-", f"{number:03d}-{vae.name[-40:]}").strip("-").lower()
        place = folder / ResultFile.VAES / name
        copy_file(vae.folder / "weights.pt", place / "weights.pt")
        for kind, picture in draw_vaes([vae]).items():
            write_bytes(place / f"{kind}.png", encode_image(picture, ".png"))


def validate(vae: CachedVae, benchmark: Benchmark, device: torch.device, logger: RunLogger) -> None:
    """Measure a shared VAE on a benchmark. One video's VAE cannot rebuild other targets."""
    if not vae.recipe.shared:
        return
    network, max_frames = load_vae(vae.folder, vae.recipe, device), vae.recipe.max_frames
    patches = (cut_patches(thinned(one, max_frames), read_frame) for one in benchmark.targets)
    errors = mean_scores([trio_errors(held_out_trios(network, [one])) for one in patches])
    logger.summarise(f"vae/{benchmark.name}", errors)
    if errors:
        console.print(
            f"On {benchmark.label}: error {errors['held_out_error']:.1f}, against "
            f"{errors['mean_image_error']:.1f} for each target's own mean image."
        )

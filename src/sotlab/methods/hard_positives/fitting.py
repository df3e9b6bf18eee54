"""Training one VAE on the patches of some tracks, and measuring it on held-out frames."""

import math
from pathlib import Path

import numpy as np
import torch
from lightning.pytorch import Trainer
from torch.utils.data import DataLoader, RandomSampler

from sotlab.core.files import write_arrays, write_json
from sotlab.core.frames import Image
from sotlab.methods.hard_positives.module import VAEModule, active_units
from sotlab.methods.hard_positives.network import VAE
from sotlab.methods.hard_positives.patches import Patches
from sotlab.methods.hard_positives.recipe import VaeRecipe
from sotlab.methods.hard_positives.sampling import latent_plane, reconstruct
from sotlab.training.csv_log import CsvFile
from sotlab.training.lightning_loggers import CsvLogger
from sotlab.training.trainers import fit, trainer_options, write_tensors

PICTURED = 18

_LOGGED_STEPS = 50
_MEASURED_PATCHES = 512


def fit_vae(folder: Path, tracks: list[Patches], recipe: VaeRecipe, device: torch.device) -> None:
    """Train a VAE, and write weights.pt, metrics.csv, scores.json and pictures.npz."""
    torch.manual_seed(recipe.seed)
    network = new_vae(recipe)
    if recipe.init_std:
        network.draw_weights(recipe.init_std)
    seen = np.concatenate([track.images[~track.held_out] for track in tracks])
    module = VAEModule(network, recipe.lr, recipe.anneal, recipe.jitter, recipe.kl_weight)
    trainer = Trainer(
        accelerator=device.type,
        devices=1 if device.type == "cpu" else [device.index or 0],
        max_epochs=1,
        default_root_dir=folder,
        logger=CsvLogger(CsvFile(folder / "metrics.csv")),
        log_every_n_steps=math.ceil(recipe.steps / _LOGGED_STEPS),
        enable_model_summary=False,
        enable_progress_bar=False,
        **trainer_options([]),
    )
    patches = list(torch.from_numpy(seen))
    # The one epoch has a fixed number of steps.
    order = RandomSampler(patches, num_samples=recipe.steps * recipe.batch_size)
    fit(trainer, module, train_dataloaders=DataLoader(patches, recipe.batch_size, sampler=order))  # type: ignore[arg-type]
    write_tensors(folder / "weights.pt", network.cpu().state_dict())

    network.to(device).eval()
    trios = held_out_trios(network, tracks)
    some = torch.from_numpy(evenly(seen, _MEASURED_PATCHES)).to(device)
    with torch.inference_mode():
        posterior = network.encode(some)
    scores = {
        "kl": float(posterior.kl().mean()),
        "active_units": int(active_units(posterior.mean)),
        **trio_errors(trios),
    }
    write_json(folder / "scores.json", {"format_version": 1, **scores})
    plane = latent_plane(network, some).numpy(force=True)
    write_arrays(folder / "pictures.npz", trios=evenly(trios, PICTURED), plane=plane)


def new_vae(recipe: VaeRecipe) -> VAE:
    network = VAE(recipe.latent_dim, recipe.width, recipe.hidden, recipe.spatial)
    return network.to(memory_format=torch.channels_last)


def load_vae(folder: Path, recipe: VaeRecipe, device: torch.device) -> VAE:
    network = new_vae(recipe)
    network.load_state_dict(torch.load(folder / "weights.pt", weights_only=True))
    return network.to(device).eval()


def held_out_trios(network: VAE, tracks: list[Patches]) -> Image:
    """Stack each held-out patch, its reconstruction and its track's mean: (n, 3, 64, 64, 3)."""
    device = next(network.parameters()).device
    trios = [np.empty((0, 3, *tracks[0].images.shape[1:]), np.uint8)]
    for track in tracks:
        if len(unseen := track.images[track.held_out]):
            rebuilt = reconstruct(network, torch.from_numpy(unseen).to(device)).numpy(force=True)
            mean = track.images[~track.held_out].mean(axis=0).round().astype(np.uint8)
            trios.append(np.stack(np.broadcast_arrays(unseen, rebuilt, mean), axis=1))
    return np.concatenate(trios)


def trio_errors(trios: Image) -> dict[str, float | None]:
    """Return the RMS errors, which are None for tracks too short to hold a frame out."""
    if not len(trios):
        return {"held_out_error": None, "mean_image_error": None}
    return {
        "held_out_error": rms_difference(trios[:, 0], trios[:, 1]),
        "mean_image_error": rms_difference(trios[:, 0], trios[:, 2]),
    }


def rms_difference(first: Image, second: Image) -> float:
    """Return the root mean square difference, in grey levels."""
    return math.sqrt(np.square(first.astype(np.float32) - second).mean())


def evenly(items: Image, count: int) -> Image:
    """Pick at most `count` rows, from the middles of equal parts."""
    count = min(count, len(items))
    return np.asarray(items[(2 * np.arange(count) + 1) * len(items) // max(2 * count, 1)])

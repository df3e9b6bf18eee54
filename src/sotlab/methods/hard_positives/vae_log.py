"""Logging a run's VAEs from their cache folders, whichever run trained them."""

import math
from collections import defaultdict
from pathlib import Path

import numpy as np

from sotlab.core.files import read_arrays, write_json
from sotlab.core.frames import Image
from sotlab.core.progress import console
from sotlab.core.run_files import WorkFile
from sotlab.core.sheets import sheet
from sotlab.methods.hard_positives.fitting import PICTURED, evenly
from sotlab.methods.hard_positives.vaes import CachedVae
from sotlab.training.csv_log import CsvFile
from sotlab.training.run_logger import RunLogger

FORMAT_VERSION = 1

_PLANES = 3


def log_vaes(vaes: list[CachedVae], logger: RunLogger) -> None:
    means = mean_scores([vae.scores for vae in vaes])
    measured = [vae.scores for vae in vaes if vae.scores["held_out_error"] is not None]
    better = sum((one["held_out_error"] or 0) < (one["mean_image_error"] or 0) for one in measured)
    each = [{"video": vae.name, "cache_key": vae.folder.name, **vae.scores} for vae in vaes]
    content = {"format_version": FORMAT_VERSION, **means, "better_than_mean": better, "vaes": each}
    write_json(logger.folder / WorkFile.VAE_SCORES, content)
    logger.summarise("vae", {f"final_{key}": value for key, value in means.items()})
    logger.table("vae/videos", list(each[0]), [list(row.values()) for row in each])
    logger.history("vae", _mean_history(vaes))
    for name, picture in draw_vaes(vaes).items():
        logger.picture(f"vae-{name}", picture)
    if measured:
        console.notice(
            f"VAEs: error on held-out frames {means['held_out_error']:.1f} grey levels, against "
            f"{means['mean_image_error']:.1f} for the mean image, which {better} of "
            f"{len(measured)} beat. Two samples of a frame differ by {means['diversity']:.1f}."
        )


def mean_scores(rows: list[dict[str, float | None]]) -> dict[str, float]:
    known = {key: [value for row in rows if (value := row[key]) is not None] for key in rows[0]}
    return {key: float(np.mean(values)) for key, values in known.items() if values}


def draw_vaes(vaes: list[CachedVae]) -> dict[str, Image]:
    """Draw originals with samples, held-out patches with reconstructions, and latent planes."""
    shown = vaes[:: math.ceil(len(vaes) / PICTURED)]

    def gathered(folders: list[Path], name: str) -> Image:
        stored = [read_arrays(folder / "pictures.npz", name)[name] for folder in folders]
        return np.concatenate([evenly(rows, PICTURED // len(shown)) for rows in stored])

    planes = [read_arrays(vae.folder / "pictures.npz", "plane")["plane"] for vae in shown[:_PLANES]]
    spaced = [np.pad(sheet(one), ((0, 0), (0, 12), (0, 0)), constant_values=255) for one in planes]
    pictures = {
        "samples": _in_columns(gathered([vae.samples_folder for vae in shown], "rows"), columns=3),
        "latent-plane": np.hstack(spaced),
    }
    if len(trios := gathered([vae.folder for vae in shown], "trios")):
        pictures["reconstructions"] = _in_columns(trios, columns=5)
    return pictures


def _in_columns(groups: Image, columns: int) -> Image:
    """Lay out (groups, patches, side, side, 3) as a sheet, `columns` spaced groups to a row."""
    blanks = ((0, -len(groups) % columns), (0, 1), (0, 0), (0, 0), (0, 0))
    padded = np.pad(groups, blanks, constant_values=255)
    return sheet(padded.reshape(-1, columns * padded.shape[1], *groups.shape[2:])[:, :-1])


def _mean_history(vaes: list[CachedVae]) -> list[dict[str, float]]:
    steps: dict[str, list[dict[str, float | None]]] = defaultdict(list)
    for vae in vaes:
        for row in CsvFile(vae.folder / "metrics.csv").rows():
            steps[row["step"]].append({key: float(row[key]) for key in row if key != "epoch"})
    return [mean_scores(rows) for rows in steps.values()]

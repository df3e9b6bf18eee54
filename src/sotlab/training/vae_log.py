"""Logs a run's VAEs from their cache folders, so that it does not matter which run trained them."""

import math
from collections import defaultdict
from pathlib import Path

import numpy as np

from sotlab.core.files import read_arrays, write_json
from sotlab.core.frames import Image
from sotlab.core.progress import console
from sotlab.core.sheets import sheet
from sotlab.methods.vae.pictures import in_columns
from sotlab.training.csv_log import CsvFile
from sotlab.training.logbook import Logbook
from sotlab.training.positives.fitting import PICTURED, evenly
from sotlab.training.positives.vaes import CachedVae

FORMAT_VERSION = 1

_PLANES = 3


def log_vaes(vaes: list[CachedVae], logbook: Logbook) -> None:
    means = mean_scores([vae.scores for vae in vaes])
    measured = [vae.scores for vae in vaes if vae.scores["held_out_error"] is not None]
    better = sum((one["held_out_error"] or 0) < (one["mean_image_error"] or 0) for one in measured)
    each = [{"video": vae.name, "cache_key": vae.folder.name, **vae.scores} for vae in vaes]
    content = {"format_version": FORMAT_VERSION, **means, "better_than_mean": better, "vaes": each}
    write_json(logbook.folder / "vae.json", content)
    logbook.summarise("vae", {f"final_{key}": value for key, value in means.items()})
    logbook.table("vae/videos", list(each[0]), [list(row.values()) for row in each])
    logbook.history("vae", _mean_history(vaes))
    for name, picture in draw_vaes(vaes).items():
        logbook.picture(f"vae-{name}", picture)
    if measured:
        console.print(
            f"VAEs: error on held-out frames {means['held_out_error']:.1f} grey levels, against "
            f"{means['mean_image_error']:.1f} for the mean image, which {better} of "
            f"{len(measured)} beat. Two samples of a frame differ by {means['diversity']:.1f}."
        )


def mean_scores(rows: list[dict[str, float | None]]) -> dict[str, float]:
    known = {key: [value for row in rows if (value := row[key]) is not None] for key in rows[0]}
    return {key: float(np.mean(values)) for key, values in known.items() if values}


def draw_vaes(vaes: list[CachedVae]) -> dict[str, Image]:
    """Originals with samples; held-out patches with reconstructions and means; latent planes."""
    shown = vaes[:: math.ceil(len(vaes) / PICTURED)]

    def gathered(folders: list[Path], name: str) -> Image:
        stored = [read_arrays(folder / "pictures.npz", name)[name] for folder in folders]
        return np.concatenate([evenly(rows, PICTURED // len(shown)) for rows in stored])

    planes = [read_arrays(vae.folder / "pictures.npz", "plane")["plane"] for vae in shown[:_PLANES]]
    spaced = [np.pad(sheet(one), ((0, 0), (0, 12), (0, 0)), constant_values=255) for one in planes]
    pictures = {
        "samples": in_columns(gathered([vae.samples_folder for vae in shown], "rows"), columns=3),
        "latent-plane": np.hstack(spaced),
    }
    if len(trios := gathered([vae.folder for vae in shown], "trios")):
        pictures["reconstructions"] = in_columns(trios, columns=5)
    return pictures


def _mean_history(vaes: list[CachedVae]) -> list[dict[str, float]]:
    steps: dict[str, list[dict[str, float | None]]] = defaultdict(list)
    for vae in vaes:
        for row in CsvFile(vae.folder / "metrics.csv").rows():
            steps[row["step"]].append({key: float(row[key]) for key in row if key != "epoch"})
    return [mean_scores(rows) for rows in steps.values()]

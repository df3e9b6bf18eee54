"""VAEs and their samples, cached under the content and the settings that made them."""

import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from lightning.pytorch.utilities.seed import isolate_rng

from sotlab.core.cache import ensure_folder
from sotlab.core.code_digests import code_digest
from sotlab.core.digests import file_digest, text_digest
from sotlab.core.errors import require
from sotlab.core.files import read_arrays, read_json, write_arrays, write_json
from sotlab.core.progress import progress
from sotlab.core.sequence import Sequence
from sotlab.methods.hard_positives.fitting import (
    PICTURED,
    evenly,
    fit_vae,
    load_vae,
    rms_difference,
)
from sotlab.methods.hard_positives.patches import Read, cut_patches, thinned
from sotlab.methods.hard_positives.recipe import VaeRecipe
from sotlab.methods.hard_positives.sampling import generate, with_mean_colours
from sotlab.methods.hard_positives.sources import PATCH_BYTES, SampleIndex, StoredSamples

# These take 250 MB. A VAE with more learns from some tracks, and still generates for all.
_MAX_TRAINING_PATCHES = 20_000
_PICTURED_SAMPLES = 5


class CachedVae:
    """One video's VAE, or the one that all share."""

    def __init__(
        self, tracks: list[Sequence], recipe: VaeRecipe, cache_dir: str, code: str
    ) -> None:
        self.tracks, self.recipe = tracks, recipe
        self.name = "shared" if recipe.shared else tracks[0].name.partition("#")[0]
        self._thinned = [thinned(track, recipe.max_frames) for track in tracks]
        key = text_digest([repr(recipe.training), code, *self._content()])
        self.folder = Path(cache_dir).expanduser() / "vae" / key[:20]
        self.samples_folder = self.folder / f"samples-{text_digest([repr(recipe.sampling)])[:12]}"

    def ensure(self, read: Read, device: torch.device, wait: bool) -> None:
        # The run's later random numbers must not depend on whether the cache had this VAE.
        with isolate_rng(include_cuda=False):
            ensure_folder(self.folder, lambda draft: self._fit(draft, read, device), wait)
            if self.folder.exists():
                ensure_folder(self.samples_folder, lambda to: self._sample(to, read, device), wait)

    @cached_property
    def scores(self) -> dict[str, float | None]:
        folders = (self.folder, self.samples_folder)
        stored = [read_json(folder / "scores.json", newest_version=1) for folder in folders]
        return {key: one[key] for one in stored for key in one if key != "format_version"}

    def indexes(self) -> dict[Sequence, SampleIndex]:
        index = self.samples_folder / "index.npz"
        counts, numbers = read_arrays(index, "counts", "numbers").values()
        file = self.samples_folder / "samples.raw"
        size = len(numbers) * self.recipe.samples * PATCH_BYTES
        require(
            file.is_file() and file.stat().st_size == size,
            f"{file} is damaged. Delete {self.folder}, and it will be made again.",
        )
        return {
            track: SampleIndex(file, end - count, numbers[end - count : end])
            for track, count, end in zip(self.tracks, counts, counts.cumsum(), strict=True)
        }

    def _content(self) -> Iterator[str]:
        for track in self._thinned:
            yield repr((track.frame_numbers.tolist(), track.boxes.tolist()))
            for index in range(len(track)):
                with suppress(OSError):
                    yield file_digest(track.path(index))

    def _fit(self, draft: Path, read: Read, device: torch.device) -> None:
        step = math.ceil(sum(map(len, self._thinned)) / _MAX_TRAINING_PATCHES)
        patches = [cut_patches(track, read) for track in self._thinned[::step]]
        require(
            any(len(track.images) for track in patches),
            f"No frame in {self.tracks[0].folder} can be read. Restore or remove that video.",
        )
        fit_vae(draft, patches, self.recipe, device)

    def _sample(self, draft: Path, read: Read, device: torch.device) -> None:
        recipe, vae = self.recipe, load_vae(self.folder, self.recipe, device)
        torch.manual_seed(recipe.seed)
        numbers, rows, measures = [], [], []
        with (draft / "samples.raw").open("wb") as file:
            for track in self._thinned:
                images, kept = cut_patches(track, read)
                numbers.append(kept)
                if not len(images):
                    continue
                patches = torch.from_numpy(images).to(device)
                made = generate(vae, patches, recipe.samples, recipe.temperature, recipe.walk)
                if recipe.keep_colour:
                    made = with_mean_colours(made, patches)
                samples = made.numpy(force=True)
                file.write(samples.tobytes())
                apart = rms_difference(samples[:, 1:], samples[:, :-1])
                measures.append((apart, rms_difference(samples, images[:, None])))
                if (len(measures) - 1) % math.ceil(len(self._thinned) / PICTURED) == 0:
                    shown = np.hstack([images[:, None], samples[:, :_PICTURED_SAMPLES]])
                    rows.append(evenly(shown, math.ceil(PICTURED / len(self._thinned))))
        counts = np.array(list(map(len, numbers)))
        write_arrays(draft / "index.npz", counts=counts, numbers=np.concatenate(numbers))
        write_arrays(draft / "pictures.npz", rows=np.concatenate(rows))
        diversity, distance = np.mean(measures, axis=0).tolist()
        scores = {"diversity": diversity, "distance_from_frame": distance}
        write_json(draft / "scores.json", {"format_version": 1, **scores})


def prepare_vaes(
    tracks: list[Sequence], recipe: VaeRecipe, cache_dir: str, read: Read, device: torch.device
) -> list[CachedVae]:
    videos: dict[Path | None, list[Sequence]] = defaultdict(list)
    for track in (track for track in tracks if not track.is_still):
        videos[None if recipe.shared else track.folder].append(track)
    require(
        bool(videos), "The VAE needs videos, and the data has only stills. Set augment.ratio=0."
    )
    groups = progress("Looking for VAEs", videos.values(), unit="video")
    code = code_digest(__name__)
    vaes = [CachedVae(group, recipe, cache_dir, code) for group in groups]
    # Parallel jobs first share out the work, and only then wait for each other.
    for wait in (False, True):
        if missing := [vae for vae in vaes if not vae.samples_folder.exists()]:
            for vae in progress("Training VAEs", missing, unit="VAE"):
                vae.ensure(read, device, wait)
    return vaes


def samples_of(vaes: list[CachedVae]) -> StoredSamples:
    indexes = {track: index for vae in vaes for track, index in vae.indexes().items()}
    return StoredSamples(indexes, vaes[0].recipe.samples)

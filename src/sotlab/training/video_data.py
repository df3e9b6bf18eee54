"""The LightningDataModule for training videos, VID's or any other reader's."""

from collections import Counter
from functools import partial
from signal import Signals
from typing import Annotated, Any

import cv2
import torch
from lightning.pytorch import LightningDataModule
from pydantic import Field, NonNegativeInt, PositiveInt
from torch.utils.data import DataLoader

from sotlab.core.datasets import TrainingVideos
from sotlab.core.errors import SotlabError, require
from sotlab.core.pairs import PairGeometry
from sotlab.core.patches import PatchGeometry
from sotlab.core.ranks import ALONE, Ranks
from sotlab.core.settings import Seed, checked
from sotlab.core.signals import handled_by_launcher, ignore
from sotlab.datasets.classes import LabelledImages
from sotlab.training.augmentation import Augmentation
from sotlab.training.batching import EpochKeys
from sotlab.training.crop_cache import CropCache
from sotlab.training.draws import Draw, Draws, Target
from sotlab.training.frame_cache import FrameCache
from sotlab.training.held_out import ClipLength, draw_videos, held_out_benchmark
from sotlab.training.labelled_patches import ImagePatches, VideoPatches
from sotlab.training.pairs import PairDataset
from sotlab.training.shots import FrameShots

# Training stops once redraws run this far ahead of the tolerated share of pairs.
_TOLERATED_SHARE = 0.1
_TOLERATED_BURST = 20


class VideoDataModule(LightningDataModule):
    @checked
    def __init__(
        self,
        videos: TrainingVideos,
        geometry: PairGeometry | PatchGeometry,
        augmentation: Augmentation | None,
        seed: Seed,
        pairs_per_epoch: PositiveInt,
        batch_size: Annotated[int, Field(ge=1, le=65_536)],
        max_frame_gap: NonNegativeInt,
        max_videos: PositiveInt | None,
        max_val_videos: PositiveInt | None,
        max_val_frames: ClipLength | None,
        val_starts: Annotated[int, Field(ge=1, le=1000)],
        workers: Annotated[int, Field(ge=0, le=512)],
        cache_mb: NonNegativeInt,
        reduced_decoding: bool = False,
        crop_cache: bool = False,
        ranks: Ranks = ALONE,
        images: LabelledImages | None = None,
    ) -> None:
        """Patches come from `images` if there are any, and else from the videos."""
        super().__init__()
        require(
            pairs_per_epoch >= batch_size,
            f"data.pairs_per_epoch={pairs_per_epoch} does not fill one batch of "
            f"data.batch_size={batch_size}. Raise the first or lower the second.",
        )
        require(
            batch_size % ranks.count == 0,
            f"data.batch_size={batch_size} is the batch of all {ranks.count} ranks together, and "
            "cannot be shared equally. Change it, or the number of devices.",
        )
        self.tracks = draw_videos(videos.train, max_videos, seed)
        # A fixed draw, so that runs with different seeds are judged on the same videos.
        held_out = draw_videos(videos.val, max_val_videos, seed=0)
        self.held_out = held_out_benchmark(held_out, max_val_frames, val_starts)
        read = FrameCache(cache_mb)
        self.draws: Draws[Any]
        if isinstance(geometry, PairGeometry):
            augmentation = augmentation or Augmentation()
            self.draws = PairDataset(
                self.tracks, geometry, augmentation, max_frame_gap, seed, read, reduced_decoding
            )
        elif images:
            self.draws = ImagePatches(images, seed)
        else:
            self.draws = VideoPatches(self.tracks, geometry, seed, read)
        require(
            not crop_cache or isinstance(self.draws, PairDataset),
            "data.crop_cache is for models that learn from pairs. Remove it.",
        )
        self.crop_cache, self.reduced_decoding = crop_cache, reduced_decoding
        self.pairs_per_epoch = pairs_per_epoch
        self.batch_size = batch_size
        self.workers = workers
        self.ranks = ranks
        self.first_epoch = 0
        """Workers begin to load before Lightning tells the sampler where a resumed run is."""
        self.failures: Counter[str] = Counter()
        """The message of each pair that had to be drawn again."""
        self.targets: Counter[Target] = Counter()
        """What the search crops have shown."""
        self._excess_failures = 0.0

    def pack_crops(self, cache_dir: str) -> None:
        """If they are asked for. Pairs are then cut from the packs."""
        if self.crop_cache and isinstance(pairs := self.draws, PairDataset):
            frames = FrameShots(pairs.geometry, self.reduced_decoding)
            pairs.shots = CropCache(self.tracks, frames, pairs.augmentation, cache_dir)

    def train_dataloader(self) -> DataLoader[Draw[Any]]:
        return DataLoader(
            self.draws,
            batch_size=self.batch_size // self.ranks.count,
            sampler=EpochKeys(self.pairs_per_epoch, self.batch_size, self.ranks, self.first_epoch),
            generator=torch.Generator(),  # The global one is the network's.
            collate_fn=self.draws.collate,
            num_workers=self.workers,
            pin_memory=bool(self.trainer and self.trainer.strategy.root_device.type == "cuda"),
            persistent_workers=self.workers > 0,
            worker_init_fn=partial(_prepare_worker, handled_by_launcher()),
        )

    def take_counts(self) -> tuple[Counter[Target], Counter[str]]:
        """This rank's targets and failures since the last call."""
        counts = self.targets, self.failures
        self.targets, self.failures = Counter(), Counter()
        return counts

    def on_before_batch_transfer(self, batch: Any, dataloader_idx: int) -> Any:
        samples, failures, targets = batch
        self.failures.update(failures)
        self.targets.update(targets)
        surplus = len(failures) - _TOLERATED_SHARE * self.batch_size / self.ranks.count
        self._excess_failures = max(self._excess_failures + surplus, 0)
        if samples is None or self._excess_failures > _TOLERATED_BURST:
            raise SotlabError(
                f"Too many training frames are unreadable ({len(self.failures)} this epoch). "
                f"{failures[-1]}"
            )
        return samples


def _prepare_worker(not_ours: list[Signals], worker: int) -> None:
    cv2.setNumThreads(0)
    ignore(not_ours)

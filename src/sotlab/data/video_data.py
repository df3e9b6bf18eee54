"""The LightningDataModule for training videos, VID's or any other reader's."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import partial
from signal import Signals
from typing import Any, NamedTuple

import cv2
import torch
from lightning.pytorch import LightningDataModule
from torch.utils.data import DataLoader

from sotlab.core.datasets import Benchmark
from sotlab.core.errors import SotlabError
from sotlab.core.processes import can_fork, cores
from sotlab.core.ranks import ALONE, Ranks
from sotlab.core.sequence import Sequence
from sotlab.core.signals import handled_by_launcher, ignore
from sotlab.data.batching import EpochKeys
from sotlab.data.sampler import Attempts, Sampler
from sotlab.data.settings import DataSettings
from sotlab.data.spare_time import loaded_in_spare_time

# Training stops once redraws run this far ahead of the tolerated share of samples.
_TOLERATED_SHARE = 0.1
_TOLERATED_BURST = 20
_FEWEST_HELPED_BATCHES, _MOST_HELPERS = 50, 8


class _Loaded(NamedTuple):
    batch: Any
    failures: list[str]
    measures: list[Mapping[str, float]]
    first_key: tuple[int, int]


class VideoDataModule(LightningDataModule):
    """Loads the batches of any method's sampler."""

    def __init__(
        self, sampler: Sampler, held_out: Benchmark, settings: DataSettings, ranks: Ranks = ALONE
    ) -> None:
        super().__init__()
        self.pairs_per_epoch, self.batch_size = settings.pairs_per_epoch, settings.batch_size
        settings.check_batch(ranks.count)
        self.sampler, self.held_out = sampler, held_out
        self.workers, self.ranks = 0 if settings.workers == "auto" else settings.workers, ranks
        self.is_helped = settings.workers == "auto" and cores() > 1 and can_fork()
        """Whether batches are loaded in spare time. Beside a GPU, `auto` has become a number."""
        self.first_epoch = 0
        """Workers begin to load before Lightning says in which epoch a resumed run is."""
        self.failures: Counter[str] = Counter()
        """The messages of the samples that this rank had to draw again in this epoch."""
        self.measures: dict[str, Counter[str]] = defaultdict(Counter)
        """The sum and the count of each of the sampler's measures, likewise."""
        self._excess_failures, self._first_key = 0.0, (0, 0)

    @property
    def learnt_from(self) -> list[Sequence]:
        """The tracks that train the weights or choose among them."""
        return self.sampler.data.tracks + self.held_out.targets

    def train_dataloader(self) -> DataLoader[Attempts]:
        loader = _HelpedLoader if self.is_helped else DataLoader
        return loader(
            self.sampler,
            batch_size=self.batch_size // self.ranks.count,
            sampler=EpochKeys(self.pairs_per_epoch, self.batch_size, self.ranks, self.first_epoch),
            generator=torch.Generator(),  # The global one is the network's.
            collate_fn=partial(_collate, self.sampler),
            num_workers=self.workers,
            pin_memory=bool(self.trainer and self.trainer.strategy.root_device.type == "cuda"),
            persistent_workers=self.workers > 0,
            worker_init_fn=partial(_prepare_worker, handled_by_launcher()),
        )

    def on_before_batch_transfer(self, batch: _Loaded, dataloader_idx: int) -> Any:
        self.failures.update(batch.failures)
        for name, value in (item for measures in batch.measures for item in measures.items()):
            self.measures[name].update(sum=value, count=1)  # type: ignore[call-overload]
        surplus = len(batch.failures) - _TOLERATED_SHARE * self.batch_size / self.ranks.count
        self._excess_failures = max(self._excess_failures + surplus, 0)
        if batch.batch is None or self._excess_failures > _TOLERATED_BURST:
            raise SotlabError(
                f"Too many training frames are unreadable ({len(self.failures)} this epoch). "
                f"{batch.failures[-1]}"
            )
        self._first_key = batch.first_key
        return batch.batch

    def on_after_batch_transfer(self, batch: Any, dataloader_idx: int) -> Any:
        return self.sampler.on_device(batch, *self._first_key)


class _HelpedLoader(DataLoader[Attempts]):
    dataset: Sampler

    def __iter__(self) -> Any:
        batches = list(self.batch_sampler or ())
        if len(batches) < _FEWEST_HELPED_BATCHES:
            return super().__iter__()

        def make(number: int) -> Any:
            return self.collate_fn([self.dataset[key] for key in batches[number]])

        self.dataset.fill_frame_cache()  # The helpers then share it.
        return loaded_in_spare_time(make, len(batches), min(cores(), _MOST_HELPERS))


def _collate(sampler: Sampler, drawn: list[Attempts]) -> _Loaded:
    samples = [one.sample for one in drawn if one.sample is not None]
    failures = [failure for one in drawn for failure in one.failures]
    measures = list(map(sampler.measure, samples))
    return _Loaded(sampler.collate(samples) if samples else None, failures, measures, drawn[0].key)


def _prepare_worker(not_ours: list[Signals], worker: int) -> None:
    cv2.setNumThreads(0)
    ignore(not_ours)

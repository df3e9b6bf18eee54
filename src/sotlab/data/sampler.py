"""The interface through which a method says what it learns from."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from torch.utils.data import Dataset
from torch.utils.data._utils.collate import collate, default_collate_fn_map

from sotlab.core.errors import FrameError
from sotlab.core.pair_geometry import Pair, PairBatch
from sotlab.core.sequence import Sequence
from sotlab.data.frame_cache import FrameCache
from sotlab.data.training_data import TrainingData

_MAX_ATTEMPTS = 50


class Attempts(NamedTuple):
    sample: Any
    """None if every attempt met an unreadable frame."""
    failures: list[str]
    """These are returned, since a worker's exception reaches the user inside its traceback."""
    key: tuple[int, int]


class Sampler(Dataset[Attempts], ABC):
    """Makes training samples. Each is a pure function of (seed, epoch, index)."""

    fingerprints: Mapping[str, str] = {}
    """Digests of anything that it reads beside the tracks, by name. They guard a resumed run."""

    def __init__(self, data: TrainingData) -> None:
        self.data = data

    @abstractmethod
    def sample(self, index: int, rng: np.random.Generator) -> Any:
        """Make one sample, with all of its randomness from `rng`."""

    def collate(self, samples: list[Any]) -> Any:
        """Stack arrays, numbers and pairs, also in tuples and dicts. Floats become float32."""
        return _collate(samples)

    def on_device(self, batch: Any, epoch: int, first_index: int) -> Any:
        """Change a batch once it is on the device. Its samples' indices are consecutive."""
        return batch

    def prepare(self) -> None:
        """Do any slow work, such as filling a cache. Every rank calls it once, before training."""

    def log(self, logger: Any) -> None:
        """Log what `prepare` made, as a new run starts."""

    def measure(self, sample: Any) -> Mapping[str, float]:
        """Return values whose means over each epoch are logged as train/NAME."""
        return {}

    def fill_frame_cache(self) -> None:
        """Decode the tracks' frames as the samples will, while `data.cache_mb` has room."""
        if isinstance(cache := self.data.read, FrameCache):
            cache.fill(self.data.tracks, self._read_frame)

    def _read_frame(self, track: Sequence, index: int) -> None:
        self.data.frame(track, index)

    def at(self, epoch: int, index: int) -> Any:
        """Return one sample outside a loader."""
        sample, failures, _ = self[epoch, index]
        if sample is None:
            raise FrameError(failures[-1])
        return sample

    def __getitem__(self, key: tuple[int, int]) -> Attempts:
        """Make the sample of an (epoch, index). An unreadable frame leads to another draw."""
        failures: list[str] = []
        for attempt in range(_MAX_ATTEMPTS):
            rng = np.random.default_rng([self.data.seed, *key, attempt])
            try:
                return Attempts(self.sample(key[1], rng), failures, key)
            except FrameError as error:
                failures.append(str(error))
        return Attempts(None, failures, key)


def _collate(samples: list[Any]) -> Any:
    own: dict[Any, Any] = dict.fromkeys((float, np.float64, np.ndarray), _collate_arrays)
    return collate(samples, collate_fn_map=default_collate_fn_map | own | {Pair: _collate_pairs})


def _collate_pairs(pairs: list[Pair], **_: Any) -> PairBatch:
    return PairBatch(*_collate([pair[: len(PairBatch._fields)] for pair in pairs]))


def _collate_arrays(values: list[Any], **_: Any) -> Any:
    arrays = (np.asarray(value, order="C") for value in values)
    narrowed = [one.astype(np.float32) if one.dtype == np.float64 else one for one in arrays]
    return collate(narrowed, collate_fn_map=default_collate_fn_map)

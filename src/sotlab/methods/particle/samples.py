"""The patches that a run's classifiers learn from."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from sotlab.runtime.transfers import upload


@dataclass(frozen=True, eq=False)
class Samples:
    """They are immutable, so that their features can be cached."""

    patches: Tensor
    """(n, 32, 32, 3) on the device: the first frame's positives, later ones, then negatives."""
    first: int
    """The number of the first frame's. These are kept, to prevent drift."""
    recent: int
    """The number of later positives, newest first."""

    @property
    def counts(self) -> list[int]:
        return [self.first, self.recent, len(self.patches) - self.first - self.recent]


def renewed(
    earlier: list[Samples], patches: Tensor, best: list[np.ndarray], negatives: Tensor, most: int
) -> list[Samples]:
    """Give each run the `patches` at its `best` indices, and an equal part of the `negatives`.

    It keeps up to `most` later positives. All runs take one gather together.
    """
    pool = torch.cat([patches, negatives, *(one.patches for one in earlier)])
    fresh = np.split(len(patches) + np.arange(len(negatives)), len(earlier))
    start, picks, counts = len(patches) + len(negatives), [], []
    for old, positives, own_negatives in zip(earlier, best, fresh, strict=True):
        kept = start + np.arange(old.first + old.recent)
        recent = np.concatenate([positives, kept[old.first :]])[:most]
        picks.append(np.concatenate([kept[: old.first], recent, own_negatives]))
        counts.append((old.first, len(recent)))
        start += len(old.patches)
    gathered = pool.index_select(0, upload(np.concatenate(picks), pool.device))
    parts = gathered.split(list(map(len, picks)))
    return [Samples(part, *count) for part, count in zip(parts, counts, strict=True)]

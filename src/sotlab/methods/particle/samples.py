"""The patches that a run's classifiers learn from."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from sotlab.runtime.transfers import upload

Indices = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Samples:
    patches: Tensor
    """(n, 32, 32, 3) on the device: the first frame's positives, later ones, then negatives."""
    first: int
    """The number of the first frame's. These are kept, to prevent drift."""
    recent: int
    """The number of later positives. They and the negatives have the newest first."""
    serials: Indices
    """A number for each patch that it keeps for the whole run, so that its features can be kept."""

    @property
    def counts(self) -> list[int]:
        return [self.first, self.recent, len(self.patches) - self.first - self.recent]


class Additions(NamedTuple):
    """A run's new samples, as places among a frame's patches."""

    positives: Indices
    negatives: Indices


def renewed(
    earlier: list[Samples], patches: Tensor, additions: list[Additions], most: tuple[int, int]
) -> list[Samples]:
    """Add to each run's samples, and keep the `most` later positives and negatives.

    All runs take one gather together.
    """
    start, picks, described = len(patches), [], []
    for old, new in zip(earlier, additions, strict=True):
        # The patch's place in the pool, and its serial number.
        kept = np.array([start + np.arange(len(old.serials)), old.serials])
        fresh = np.concatenate(new)
        added = np.array([fresh, old.serials.max() + 1 + np.arange(len(fresh))])
        first, *queues = np.split(kept, [old.first, old.first + old.recent], axis=1)
        fronts = np.split(added, [len(new.positives)], axis=1)
        recent, negatives = (
            np.hstack(pair)[:, :limit] for *pair, limit in zip(fronts, queues, most, strict=True)
        )
        places, serials = np.hstack([first, recent, negatives])
        picks.append(places)
        described.append((old.first, recent.shape[1], serials))
        start += len(old.serials)
    parts = gathered([patches, *(one.patches for one in earlier)], picks)
    return [Samples(part, *rest) for part, rest in zip(parts, described, strict=True)]


def gathered(pool: list[Tensor], picks: list[Indices]) -> tuple[Tensor, ...]:
    """Take each run's rows out of the joined tensors, in the same operations for any number."""
    joined = torch.cat(pool)
    rows = joined.index_select(0, upload(np.concatenate(picks), joined.device))
    return torch.split(rows, list(map(len, picks)))

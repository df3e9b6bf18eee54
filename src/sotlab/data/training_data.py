"""What a sampler is given to sample from."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import torch

from sotlab.core.boxes import Floats, has_area
from sotlab.core.errors import require
from sotlab.core.frames import Image, read_frame
from sotlab.core.sequence import Sequence
from sotlab.runtime.machine import CPU


@dataclass(frozen=True)
class TrainingData:
    tracks: list[Sequence]
    """Every frame of a track has a box. A still image's track has one frame."""
    seed: int
    setting: Callable[[str], Any]
    """Returns one of the settings under `data`, such as "max_frame_gap". A sampler asks in its
    constructor, since a setting that the user gave and nothing asked for is refused."""
    cache_dir: str
    device: torch.device = CPU
    """Where slow preparations may run."""
    read: Callable[..., Image] = read_frame
    """Reads a frame by its path, through the cache of `data.cache_mb`."""
    weights: Mapping[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        require(
            bool(
                self.tracks and has_area(np.concatenate([one.boxes for one in self.tracks])).all()
            ),
            "The data set's training tracks need a box in every frame. Make them with "
            "sotlab.hold_out, which leaves the other frames out.",
        )

    def random_index(self, rng: np.random.Generator) -> int:
        """Choose a position in `tracks`, by the weights of a mixture if there is one."""
        if not self.weights:
            return int(rng.integers(len(self.tracks)))
        return int(np.searchsorted(self._cumulative, rng.random() * self._cumulative[-1], "right"))

    def random_track(self, rng: np.random.Generator) -> Sequence:
        return self.tracks[self.random_index(rng)]

    def frame(self, track: Sequence, index: int) -> Image:
        return self.read(track.path(index))

    @cached_property
    def _cumulative(self) -> Floats:
        sizes = Counter(track.source for track in self.tracks)
        return np.cumsum(
            [self.weights[track.source] / sizes[track.source] for track in self.tracks]
        )

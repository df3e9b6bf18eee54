"""What any training data set is: samples that follow from (seed, epoch, index)."""

from abc import ABC, abstractmethod
from typing import Any, Generic, Literal, NamedTuple, TypeVar

import numpy as np
from torch.utils.data import Dataset

from sotlab.core.errors import FrameError

Sample = TypeVar("Sample")
Target = Literal["real", "generated", "cutout"]

_MAX_ATTEMPTS = 50


class Draw(NamedTuple, Generic[Sample]):
    sample: Sample | None
    """None when every attempt met an unreadable frame."""
    failures: list[str]
    """Returned, not raised: a worker's exception reaches the user wrapped in its traceback."""
    target: Target | None = None
    """What it shows."""


class Draws(Dataset[Draw[Sample]], ABC):
    """A sample is a pure function of (seed, epoch, index), whoever draws it and when."""

    seed: int

    @abstractmethod
    def draw(self, index: int, rng: np.random.Generator) -> tuple[Sample, Target]: ...

    @abstractmethod
    def stack(self, samples: list[Sample]) -> Any:
        """The batch that a module gets."""

    def __getitem__(self, key: tuple[int, int]) -> Draw[Sample]:
        failures = []
        for attempt in range(_MAX_ATTEMPTS):
            try:
                sample, target = self.draw(
                    key[1], np.random.default_rng([self.seed, *key, attempt])
                )
            except FrameError as error:
                failures.append(str(error))
            else:
                return Draw(sample, failures, target)
        return Draw(None, failures)

    def sample(self, epoch: int, index: int) -> Sample:
        """For use outside a loader."""
        sample, failures, _ = self[epoch, index]
        if sample is None:
            raise FrameError(failures[-1])
        return sample

    def collate(self, draws: list[Draw[Sample]]) -> tuple[Any, list[str], list[Target]]:
        samples = [draw.sample for draw in draws if draw.sample is not None]
        failures = [failure for draw in draws for failure in draw.failures]
        targets = [draw.target for draw in draws if draw.target]
        return self.stack(samples) if samples else None, failures, targets

"""How a DataLoader asks for samples."""

from collections.abc import Iterator

from torch.utils.data import Sampler

from sotlab.core.ranks import Ranks


class EpochKeys(Sampler[tuple[int, int]]):
    """The (epoch, index) keys of one rank's part of each whole batch.

    Workers get the epoch with each index, so that they need no state of their own.
    """

    def __init__(self, length: int, batch_size: int, ranks: Ranks, epoch: int) -> None:
        share = batch_size // ranks.count
        self.batches = range(0, length - batch_size + 1, batch_size)
        self.share = range(ranks.number * share, (ranks.number + 1) * share)
        self.epoch = epoch

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        return len(self.batches) * len(self.share)

    def __iter__(self) -> Iterator[tuple[int, int]]:
        return ((self.epoch, first + place) for first in self.batches for place in self.share)

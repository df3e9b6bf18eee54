"""The processes that share one job, and the plain values that they pass each other."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sotlab.core.errors import SotlabError


@dataclass(frozen=True)
class Ranks:
    """One process's view of its job's ranks. All must make the same calls in the same order."""

    number: int = 0
    count: int = 1
    channel: Any = None
    """A gloo group that waits for as long as it takes, where NCCL would time out."""

    @property
    def is_first(self) -> bool:
        """Whether this is rank 0, which alone prints and logs."""
        return self.number == 0

    def gather[Value](self, value: Value) -> list[Value]:
        """Return every rank's value, on every rank."""
        values = [value] * self.count
        if self.count > 1:
            from torch import distributed  # A single rank may do without PyTorch.

            distributed.all_gather_object(values, value, group=self.channel)
        return values

    def run_on_rank_zero[Value](self, work: Callable[[], Value]) -> Value:
        """Run `work` on rank 0. The others wait, and get its result or its SotlabError."""
        outcome: list[Any] = [None]
        if self.is_first:
            try:
                outcome[0] = work()
            except SotlabError as refusal:
                outcome[0] = refusal
        if self.count > 1:
            from torch import distributed

            distributed.broadcast_object_list(outcome, src=0, group=self.channel)
        if isinstance(outcome[0], SotlabError):
            raise outcome[0]
        result: Value = outcome[0]
        return result


ALONE = Ranks()

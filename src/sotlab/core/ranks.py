"""The processes that share one job, and the plain values that they pass each other."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from torch import distributed

from sotlab.core.errors import SotlabError

Value = TypeVar("Value")


@dataclass(frozen=True)
class Ranks:
    """Every rank must make the same calls in the same order."""

    number: int = 0
    count: int = 1
    channel: Any = None
    """A gloo group that waits for as long as it takes, where NCCL would time out."""

    @property
    def is_first(self) -> bool:
        """The first rank alone prints and logs."""
        return self.number == 0

    def gather(self, value: Value) -> list[Value]:
        """Each rank's value, on every rank."""
        values = [value] * self.count
        if self.count > 1:
            distributed.all_gather_object(values, value, group=self.channel)
        return values

    def first_does(self, work: Callable[[], Value]) -> Value:
        """The others wait, and get its result or its refusal."""
        outcome: list[Any] = [None]
        if self.is_first:
            try:
                outcome[0] = work()
            except SotlabError as refusal:
                outcome[0] = refusal
        if self.count > 1:
            distributed.broadcast_object_list(outcome, src=0, group=self.channel)
        if isinstance(outcome[0], SotlabError):
            raise outcome[0]
        result: Value = outcome[0]
        return result


ALONE = Ranks()

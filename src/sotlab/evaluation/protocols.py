"""A protocol is only a list of runs."""

from collections.abc import Iterable
from dataclasses import dataclass

from sotlab.core.boxes import Floats
from sotlab.core.sequence import Sequence


@dataclass(frozen=True, eq=False)
class Run:
    """One start of a tracker, which then goes on to the sequence's end."""

    sequence: Sequence
    """Begins at the run's first frame."""
    first_box: Floats
    number: int = 0
    """Among the runs of its target."""


def one_pass(targets: Iterable[Sequence]) -> list[Run]:
    """OPE: each target once, from its first frame and its true box."""
    return [Run(target, target.boxes[0]) for target in targets]

"""Places the anchors from which multi-start runs begin (Kristan et al., VOT2020)."""

from dataclasses import replace
from typing import Annotated

import numpy as np
from pydantic import Field

from sotlab.core.boxes import touches_frame
from sotlab.core.datasets import Benchmark, Rules
from sotlab.core.errors import require
from sotlab.core.sequence import Sequence
from sotlab.evaluation.protocols import fit_to_start, frame_size_of

Starts = Annotated[int, Field(ge=1, le=2000, strict=True)]
RunLength = Annotated[int, Field(ge=2, strict=True)]

_SPACING = 50
# Shorter runs miss a slow drift. Beyond this many starts, longer runs are worth more.
_SHORTEST_RUN, _FEWEST_STARTS, _MOST_STARTS = 100, 2, 10
_SMALLEST_BUDGET, _BUDGET_OVER_OPE = 15_000, 1.5


def with_anchors(
    benchmark: Benchmark, starts: int | None = None, max_run_frames: int | None = None
) -> Benchmark:
    """Give each target `starts` evenly spaced anchors, or VOT's: both ends and every 50th frame."""
    sized = (
        replace(target, frame_size=target.frame_size or frame_size_of(target))
        for target in benchmark.targets
    )
    targets = [
        replace(target, anchors=_anchors(target, benchmark.rules, starts, max_run_frames))
        for target in sized
    ]
    return replace(benchmark, targets=targets)


def bounds_within(budget: int | None, targets: list[Sequence]) -> tuple[int, int]:
    """Return the starts of each target and the length of a run that cost about `budget` frames."""
    lengths = np.array(list(map(len, targets)))
    frames = budget or max(_SMALLEST_BUDGET, int(_BUDGET_OVER_OPE * lengths.sum()))
    affordable = frames // np.minimum(lengths, _SHORTEST_RUN).sum()
    starts = int(np.clip(affordable, _FEWEST_STARTS, _MOST_STARTS))
    return starts, max(_SHORTEST_RUN, frames // (starts * len(targets)))


def has_whole_runs(target: Sequence) -> bool:
    """Tell whether every run goes on to an end of the video."""
    return all(last in (0, len(target) - 1) for _, last in target.anchors)


def _anchors(
    target: Sequence, rules: Rules, starts: int | None, max_run_frames: int | None
) -> tuple[tuple[int, int], ...]:
    """Move each anchor to the nearest frame fit to start from. It runs to the farther end."""
    reach = (max_run_frames or len(target)) - 1
    if rules is Rules.VOT and target.anchors and starts is None:  # The challenge placed them.
        return tuple(
            (first, int(np.clip(last, first - reach, first + reach)))
            for first, last in target.anchors
        )
    visible = touches_frame(target.boxes, target.frame_size or (np.inf, np.inf))
    fit, end = np.flatnonzero(fit_to_start(target, rules) & visible), len(target) - 1
    require(
        len(fit) > 0,
        f"{target.name} has no true box to start a tracker from. Correct its ground truth.",
    )
    wanted = [*range(0, end, _SPACING), end] if starts is None else np.linspace(0, end, starts)
    firsts = sorted({int(fit[np.abs(fit - at).argmin()]) for at in wanted})
    return tuple(
        (first, min(first + reach, end) if 2 * first <= end else max(first - reach, 0))
        for first in firsts
    )

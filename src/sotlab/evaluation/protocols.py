"""OTB's protocols OPE, TRE and SRE, and VOT's multi-start and reset. Each is a list of runs."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sotlab.core.boxes import Floats, box_around, centres, shifted
from sotlab.core.datasets import Benchmark, Rules
from sotlab.core.errors import require
from sotlab.core.sequence import Sequence
from sotlab.evaluation.scores import valid_truth

Protocol = Literal["ope", "tre", "sre", "multistart", "reset"]

TRE_RUNS = 20
SRE_RUNS = 12

_SHORTEST_TRE_RUN = 20
_SHIFT = 0.1
_SIDES = ((-1, 0), (1, 0), (0, -1), (0, 1))
_CORNERS = ((-1, -1), (1, -1), (-1, 1), (1, 1))
_SCALES = (0.8, 0.9, 1.1, 1.2)


class ChosenBenchmark(NamedTuple):
    benchmark: Benchmark
    protocol: Protocol


@dataclass(frozen=True, eq=False)
class Run:
    """One pass of a tracker over a target."""

    sequence: Sequence
    """The run's frames, in the order in which they are tracked."""
    first_box: Floats
    number: int = 0
    """The index among the runs of its target."""
    of: int = 1
    """The number of runs that its target has."""
    resets: bool = False
    """Whether the tracker is started again after each failure."""


def protocol_title(protocol: str) -> str:
    return {"multistart": "multi-start", "reset": "with resets"}.get(protocol, protocol.upper())


def plan(benchmark: Benchmark, protocol: Protocol) -> list[Run]:
    require(
        protocol == "ope" or not benchmark.withheld,
        f"{benchmark.label} takes one run a target. Remove benchmark.protocol={protocol}.",
    )
    return [
        run for target in benchmark.targets for run in runs_of(target, protocol, benchmark.rules)
    ]


def one_pass(targets: Iterable[Sequence]) -> list[Run]:
    """Return OPE's runs: each target once, from its first frame and its true box."""
    return [Run(target, target.boxes[0]) for target in targets]


def runs_of(target: Sequence, protocol: Protocol, rules: Rules) -> list[Run]:
    match protocol:
        case "ope":
            return one_pass([target])
        case "reset":
            require(
                rules is Rules.VOT,
                "benchmark.protocol=reset needs VOT's sequences, as in benchmark=vot2018.",
            )
            return [Run(target, target.boxes[0], resets=True)]
        case "tre":
            starts = enumerate(temporal_starts(target, rules))
            return [Run(target[at:], target.boxes[at], number, TRE_RUNS) for number, at in starts]
        case "sre":
            boxes = enumerate(
                spatial_starts(target.boxes[0], frame_size_of(target) or (np.inf, np.inf))
            )
            return [Run(target, box, number, SRE_RUNS) for number, box in boxes]
        case "multistart":
            clips = [
                target[first : last + 1] if first < last else target[last : first + 1][::-1]
                for first, last in target.anchors
            ]
            return [Run(one, one.boxes[0], number, len(clips)) for number, one in enumerate(clips)]


def fit_to_start(target: Sequence, rules: Rules) -> NDArray[np.bool_]:
    """Mark the frames that have a true box, outside the stretches that the benchmark excludes."""
    fit = valid_truth(target.boxes, rules)
    for first, last in target.no_start:
        fit &= (target.frame_numbers < first) | (target.frame_numbers > last)
    return fit


def temporal_starts(target: Sequence, rules: Rules) -> list[int]:
    """Return TRE's 20 start positions, spread evenly over the frames fit to start from."""
    fit = fit_to_start(target, rules)
    fit[1 - _SHORTEST_TRE_RUN :] = False
    candidates = np.flatnonzero(fit)
    require(
        len(candidates) > 0,
        f"{target.name} is too short for TRE, whose runs need {_SHORTEST_TRE_RUN} frames. "
        "Leave it out with benchmark.targets, or use benchmark.protocol=ope.",
    )
    spread = np.arange(TRE_RUNS - 1) * len(candidates) // (TRE_RUNS - 1)
    return [int(position) for position in (*candidates[spread], candidates[-1])]


def spatial_starts(box: Floats, frame_size: tuple[float, float]) -> Floats:
    """Return SRE's (12, 4) boxes: left, right, up, down; four corners, by rows; four scales."""
    box = shifted(box, 1)  # Rounding must see the numbers that the toolkit sees.
    near, size = box[:2], box[2:]
    far = near + size - 1
    starts = [np.append(near + np.ceil(_SHIFT * size) * side, size) for side in _SIDES]
    for corner in np.array(_CORNERS):
        new_near = np.where(corner < 0, _round(near - _SHIFT * size), near)
        new_far = np.where(corner > 0, _round(far + _SHIFT * size), far)
        starts.append(np.append(new_near, new_far - new_near + 1))
    starts += [_round(box_around(centres(box), size * scale)) for scale in _SCALES]

    boxes, limit = np.array(starts), np.array(frame_size)
    boxes[:, :2] = np.clip(boxes[:, :2], 1, limit)
    boxes[:, 2:] = np.clip(boxes[:, 2:], 1, limit - boxes[:, :2] + 1)
    return shifted(boxes, -1)


def _round(values: Floats) -> Floats:
    """Round half away from zero, as MATLAB does."""
    return np.asarray(np.sign(values) * np.floor(np.abs(values) + 0.5))


def frame_size_of(target: Sequence) -> tuple[int, int] | None:
    """Return the width and height of the first frame. Boxes can also be scored without frames."""
    if not target.has_frames:
        return None
    height, width, _ = target.frame(0).shape
    return width, height

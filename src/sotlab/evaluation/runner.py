"""Stepping a tracker through runs. Scoring is a separate step."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np

from sotlab.core.box_files import format_boxes
from sotlab.core.boxes import Floats, has_area, touches_frame
from sotlab.core.errors import SotlabError
from sotlab.core.frames import Image
from sotlab.core.processes import cores
from sotlab.core.progress import progress
from sotlab.core.region_files import FAILURE, START, UNKNOWN
from sotlab.core.seeds import seed_by
from sotlab.core.tracker import BatchTracker, Estimate, Response, Search, Tracker, checked_first_box
from sotlab.evaluation.decoding import decoding
from sotlab.evaluation.pixel_overlaps import pixel_overlaps
from sotlab.evaluation.protocols import Run
from sotlab.evaluation.trajectory import Trajectory, key_frames

_MAX_DECODERS = 8
_RESET_AFTER = 5


def run_tracker(
    tracker: Tracker,
    runs: list[Run],
    *,
    seed: int,
    side_by_side: int = 1,
    decode_ahead: bool = False,
    title: str = "Tracking",
) -> Iterator[Trajectory]:
    """Yield each run's trajectory as it ends.

    The global random generators are seeded by (seed, target, run) as a run starts, so its boxes
    do not depend on what was tracked before. The size of a batch may change a network's rounding.
    """
    if not isinstance(tracker, BatchTracker):
        tracker, side_by_side = _OneAtATime(tracker), 1
    # A long run that started late would end alone, with the device nearly idle.
    waiting = iter(sorted(runs, key=lambda run: -len(run.sequence)) if side_by_side > 1 else runs)
    active: list[_ActiveRun] = []
    keep = side_by_side == 1 and any(run.of > 1 for run in runs)
    # On one core, a thread that decodes would only take turns with the tracker.
    decoders = min(side_by_side, _MAX_DECODERS) if decode_ahead and cores() > 1 else 0
    with (
        progress(title, range(sum(len(run.sequence) - 1 for run in runs)), unit="frame") as bar,
        decoding(decoders, keep) as frames_of,
    ):
        while True:
            starting = islice(waiting, side_by_side - len(active))
            active += [_start(tracker, run, frames_of(run.sequence), seed) for run in starting]
            if not active:
                return
            if moving := [run for run in active if not run.finished]:
                _advance(tracker, moving)
                skipped = [_reset(tracker, one) for one in moving if one.has_failed()]
                bar.update(len(moving) + sum(skipped))
            yield from (run.trajectory() for run in active if run.finished)
            active = [run for run in active if not run.finished]


@dataclass
class _ActiveRun:
    run: Run
    frames: Iterator[Image]
    state: Any
    seconds: list[float]
    boxes: list[Floats]
    responses: dict[int, Response] = field(default_factory=dict)
    confidences: list[float] = field(default_factory=lambda: [1.0])
    stages: list[str] = field(default_factory=lambda: [""])
    searches: dict[int, Search] = field(default_factory=dict)
    batch_sizes: list[int] = field(default_factory=lambda: [1])
    codes: dict[int, str] = field(default_factory=lambda: {0: START})
    """VOT's code for each frame of a run with resets that has one."""

    @property
    def finished(self) -> bool:
        return len(self.boxes) == len(self.run.sequence)

    def trajectory(self) -> Trajectory:
        boxes, seconds = np.array(self.boxes), np.array(self.seconds)
        confidences = np.array(self.confidences, np.float64)
        sizes = np.array(self.batch_sizes, np.float64) if max(self.batch_sizes) > 1 else None
        decisions = confidences, self.stages, self.searches
        rows = None
        if self.run.resets:
            rows = np.array(format_boxes(boxes, origin=0).splitlines(), object)
            rows[list(self.codes)] = list(self.codes.values())
            boxes[list(self.codes)[1:]] = np.nan
        return Trajectory(self.run, boxes, seconds, self.responses, *decisions, sizes, rows)

    def has_failed(self) -> bool:
        """Tell whether a run with resets has just lost all overlap with a target that shows."""
        if not self.run.resets:
            return False
        frame = self.run.sequence[len(self.boxes) - 1 : len(self.boxes)]
        return bool(has_area(frame.boxes[0]) and pixel_overlaps(self.boxes[-1][None], frame) == 0)

    def add_code(self, code: str, seconds: float = 0.0) -> None:
        self.codes[len(self.boxes)] = code
        self.boxes.append(np.full(4, np.nan))
        self.seconds.append(seconds)
        self.confidences.append(math.nan)
        self.stages.append("")
        self.batch_sizes.append(1)

    def add(self, estimate: Estimate, seconds: float, tracker: BatchTracker[Any]) -> None:
        position, (box, confidence) = len(self.boxes), estimate
        # The box is copied, since a tracker may later change the arrays that it returned.
        values = np.array(box, dtype=np.float64)
        # Infinity would make the file of boxes unreadable. It is a failed box, as NaN is.
        self.boxes.append(np.full(4, np.nan) if np.isinf(values).any() else values)
        self.seconds.append(seconds)
        pictured = self.run.number == 0 and position in key_frames(len(self.run.sequence))
        if pictured and (response := tracker.response_of(self.state)):
            self.responses[position] = Response(*(np.array(one, np.float64) for one in response))
        search = tracker.search_of(self.state)
        self.confidences.append(math.nan if confidence is None else float(confidence))
        self.stages.append(search.stage if search else "")
        if pictured and search:
            boxes = (np.array(one, np.float64).reshape(-1, 4) for one in search[1:])
            self.searches[position] = Search(search.stage, *boxes)


class _OneAtATime(BatchTracker[None]):
    def __init__(self, tracker: Tracker) -> None:
        self.tracker = tracker

    def start(self, image: Image, box: Floats) -> None:
        self.tracker.init(image, box)

    def advance(self, states: list[None], images: list[Image]) -> list[Estimate]:
        return [self.tracker.update(images[0])]

    def response_of(self, state: None) -> Response | None:
        return self.tracker.inspect_response()

    def search_of(self, state: None) -> Search | None:
        return self.tracker.inspect_search()


def _start(tracker: BatchTracker[Any], run: Run, frames: Iterator[Image], seed: int) -> _ActiveRun:
    image = next(frames)
    try:
        box = checked_first_box(run.first_box, image)
    except SotlabError as error:
        raise SotlabError(f"{run.sequence.name}: {error}") from error
    seed_by(seed, run.sequence.name, run.number)
    began = time.perf_counter()
    state = tracker.start(image, box)
    return _ActiveRun(run, frames, state, [time.perf_counter() - began], [run.first_box])


def _reset(tracker: BatchTracker[Any], active: _ActiveRun) -> int:
    """Start again five frames after the failure, and return the number of frames passed."""
    failed_at, truth = len(active.boxes) - 1, active.run.sequence.boxes
    active.codes[failed_at] = FAILURE
    for at, image in enumerate(active.frames, start=failed_at + 1):
        if at >= failed_at + _RESET_AFTER and touches_frame(truth[at], image.shape[1::-1]):
            began = time.perf_counter()
            active.state = tracker.start(image, truth[at].copy())
            active.add_code(START, time.perf_counter() - began)
            break
        active.add_code(UNKNOWN)
    return len(active.boxes) - 1 - failed_at


def _advance(tracker: BatchTracker[Any], runs: list[_ActiveRun]) -> None:
    images = [next(active.frames) for active in runs]
    began = time.perf_counter()
    estimates = tracker.advance([active.state for active in runs], images)
    seconds = time.perf_counter() - began
    for active, estimate in zip(runs, estimates, strict=True):
        active.add(estimate, seconds, tracker)
        active.batch_sizes.append(len(runs))

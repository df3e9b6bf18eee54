"""Several trackers' runs on one target, and pictures of them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from sotlab.core.boxes import Floats, box_around, centres
from sotlab.core.sequence import Sequence
from sotlab.evaluation.comparison import Entry
from sotlab.evaluation.scores import FrameMeasures, as_scored, frame_measures
from sotlab.evaluation.trajectory import Trajectory
from sotlab.report.style import TRUTH, Pen
from sotlab.report.tiles import Tile, frame_tile, response_tile


@dataclass(frozen=True, eq=False)
class Case:
    target: Sequence
    """The target, from the run's first frame."""
    runs: dict[str, Trajectory]
    """Each tracker's first run."""
    measures: dict[str, FrameMeasures]
    pens: Mapping[str, Pen]

    @classmethod
    def of(cls, target: Sequence, entries: list[Entry], pens: Mapping[str, Pen]) -> Self:
        runs = {one.name: one.evaluation.runs[target.name][0] for one in entries}
        target = target[-len(next(iter(runs.values())).boxes) :]
        rules = entries[0].evaluation.benchmark.rules
        measures = {
            name: frame_measures(run.boxes, target.boxes, rules) for name, run in runs.items()
        }
        return cls(target, runs, measures, pens)

    def tile(self, at: int, trackers: list[str], lead: str = "") -> Tile:
        boxes = [(self._box(name, at), self.pens[name]) for name in reversed(trackers)]
        caption = f"{lead}frame {self.target.frame_numbers[at]}"
        return frame_tile(self.target, at, caption, boxes if at else [])

    def response_tiles(self, tracker: str, lead: str = "") -> list[Tile]:
        responses = self.runs[tracker].responses
        first = next(iter(responses.values()))
        start = first._replace(region=box_around(centres(self.target.boxes[0]), first.region[2:]))
        return [
            response_tile(self.tile(0, [], lead), start, first=True),
            *(response_tile(self.tile(at, [tracker], lead), one) for at, one in responses.items()),
        ]

    def _box(self, tracker: str, at: int) -> Floats:
        return np.asarray(as_scored(self.runs[tracker].boxes[: at + 1], self.target.boxes)[at])


def box_legend(trackers: Iterable[str], pens: Mapping[str, Pen]) -> dict[str, Pen]:
    return {"ground truth": TRUTH} | {name: pens[name] for name in trackers}

"""A paper's figures that show images. No frame is picked for how well a tracker does on it."""

from functools import partial

import numpy as np
from pydantic import PositiveInt
from pydantic.dataclasses import dataclass

from sotlab.core.frames import read_frame
from sotlab.report.cases import Case, box_legend
from sotlab.report.paper.exhibit import Sheet
from sotlab.report.paper.results import PaperResults
from sotlab.report.tiles import COLUMNS, Tile, blank_tile, draw_picture, draw_tiles

_DUEL_FRAMES = 3
_FEWEST_COLUMNS = 3


@dataclass(frozen=True)
class Samples:
    """The hard positives that a tracker was trained with."""

    tracker: str

    def fill(self, sheet: Sheet, paper_results: PaperResults) -> None:
        logs = [one.entry.training for one in paper_results.results if one.tracker == self.tracker]
        if path := next((log.samples for log in logs if log and log.samples), None):
            caption = "Each real target, then samples that the VAE generated for it"
            sheet.show(partial(draw_picture, read_frame(path)), caption)
        else:
            sheet.lacks(f"its samples, which come from training {self.tracker} with a VAE")


@dataclass(frozen=True)
class KeyFrames:
    """Every tracker's box on some frames of a target."""

    target: str
    frames: list[PositiveInt]

    def fill(self, sheet: Sheet, paper_results: PaperResults) -> None:
        case = paper_results.filmed_case(self.target)
        numbers = case.target.frame_numbers if case else ()
        positions = [at for at, number in enumerate(numbers) if number in self.frames]
        if not case or not positions:
            sheet.lacks(f"the frames of {self.target}, or a tracker's boxes on them")
            return
        tiles = [case.tile(at, list(case.runs)) for at in positions]
        draw = partial(draw_tiles, tiles, box_legend(case.runs, case.pens), columns=COLUMNS // 2)
        sheet.show(draw, f"Key frames of {self.target}")


@dataclass(frozen=True)
class Responses:
    """A tracker's response maps, with a row for each target."""

    tracker: str
    targets: list[str]

    def fill(self, sheet: Sheet, paper_results: PaperResults) -> None:
        cases, rows = [], []
        for name in self.targets:
            case = paper_results.filmed_case(name, [self.tracker])
            if case and all(run.responses for run in case.runs.values()):
                cases.append(case)
                rows.append(case.response_tiles(next(iter(case.runs)), f"{name}, "))
            else:
                sheet.lacks(f"{name}, on which {self.tracker} must be run")
        if cases:
            caption = f"Response maps of {self.tracker}, from the lowest score (dark) to the peak"
            _show(sheet, cases, rows, caption)


@dataclass(frozen=True)
class Strips:
    """The first frames of some targets, chosen evenly from those available."""

    count: PositiveInt
    every: PositiveInt

    def fill(self, sheet: Sheet, paper_results: PaperResults) -> None:
        filmed = list(filter(None, map(paper_results.filmed_case, paper_results.wanted)))
        shown = min(self.count, len(filmed))
        cases = [filmed[index * len(filmed) // shown] for index in range(shown)]
        if shown < self.count:
            sheet.lacks(f"{self.count - shown} of its {self.count} targets, which need frames")
        rows = []
        for case in cases:
            positions, lead = range(0, len(case.target), self.every), f"{case.target.name}, "
            rows.append([case.tile(at, [*case.runs], lead) for at in positions[:COLUMNS]])
        if cases:
            _show(sheet, cases, rows, f"From the first frame on, one frame in {self.every}")


@dataclass(frozen=True)
class Duel:
    """Two trackers on the same frames, one above the other."""

    upper: str
    lower: str
    targets: list[str]

    def fill(self, sheet: Sheet, paper_results: PaperResults) -> None:
        pair = [self.upper, self.lower]
        found = {name: paper_results.filmed_case(name, pair) for name in self.targets}
        if absent := [name for name, case in found.items() if case is None]:
            sheet.lacks(f"{', '.join(absent)}, on which {self.upper} and {self.lower} must be run")
        cases, abreast = list(filter(None, found.values())), COLUMNS // _DUEL_FRAMES
        rows = []
        for first in range(0, len(cases), abreast):
            for tracker in cases[0].runs:
                row = [_duel_tiles(case, tracker) for case in cases[first : first + abreast]]
                rows.append([tile for of_case in row for tile in of_case])
        if cases:
            caption = f"{self.upper} above {self.lower}, on evenly spaced frames"
            _show(sheet, cases, rows, caption)


def _duel_tiles(case: Case, tracker: str) -> list[Tile]:
    positions = np.linspace(0, len(case.target) - 1, _DUEL_FRAMES + 1).astype(int)[1:]
    return [case.tile(at, [tracker], f"{case.target.name}, ") for at in positions]


def _show(sheet: Sheet, cases: list[Case], rows: list[list[Tile]], caption: str) -> None:
    """Show the rows of tiles, scaled so that the longest fills the page's width."""
    columns = min(max(_FEWEST_COLUMNS, *map(len, rows)), COLUMNS)
    tiles = [tile for row in rows for tile in row + [blank_tile(row[0])] * (-len(row) % columns)]
    trackers = (name for case in cases for name in case.runs)
    sheet.show(partial(draw_tiles, tiles, box_legend(trackers, cases[0].pens), columns), caption)

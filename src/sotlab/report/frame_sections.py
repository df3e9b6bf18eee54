"""The parts of a page that follow trackers frame by frame, on each target's first run."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from sotlab.core.errors import counted
from sotlab.core.progress import progress
from sotlab.core.sequence import Sequence
from sotlab.evaluation.comparison import Comparison, frames_at_hand
from sotlab.evaluation.failures import LOST_FRAMES, LOST_OVERLAP, Failure
from sotlab.evaluation.results import key_frames
from sotlab.report.blocks import Block, Cell, Gallery, Number, Section, Table, Text
from sotlab.report.cases import Case, box_legend
from sotlab.report.figure_files import FigureFiles, file_name
from sotlab.report.plots import plot_frames
from sotlab.report.search_figures import (
    PARTICLES,
    PROPOSALS,
    plot_decisions,
    search_tile,
    stage_table,
)
from sotlab.report.style import DISTINCT_COLOURS, Pen, short
from sotlab.report.tiles import COLUMNS, Tile, close_up, draw_tiles

_OPEN_TARGETS = 3
_OPEN_TABLE_ROWS = 15
_MAPPED_TRACKERS = 2
_PICTURED_FAILURES = 3 * COLUMNS


@dataclass(frozen=True)
class FrameSections:
    comparison: Comparison
    prefix: str
    pens: Mapping[str, Pen]
    figures: FigureFiles
    max_targets: int

    def blocks(self) -> list[Block]:
        entries, targets = self.comparison.entries, self.comparison.benchmark.targets
        cases = [Case.of(target, entries, self.pens) for target in targets]
        hardest = sorted(cases, key=lambda case: case.mean_overlap)[: self.max_targets]
        sections = [
            self._target_section(case, folded=rank >= _OPEN_TARGETS)
            for rank, case in enumerate(progress("Drawing targets", hardest, unit="target"))
        ]
        guide = Text(self._guide(hardest, len(cases)))
        stages = stage_table(f"{self.prefix}-stages", self.comparison)
        return [
            self._failures(cases),
            *([Section("Stages", [stages])] if stages else []),
            Section("Frame by frame", [guide, *sections]),
        ]

    @cached_property
    def _drawn(self) -> list[str]:
        return [entry.name for entry in self.comparison.entries][:DISTINCT_COLOURS]

    def _guide(self, shown: list[Case], targets: int) -> str:
        sentences = [
            "The hardest targets come first. A triangle marks where a tracker lost its target. "
            "Centre errors are on a square-root scale."
        ]
        pooled = any(one.arm and len(one.arm.seeds) > 1 for one in self.comparison.entries)
        if pooled or self.comparison.protocol != "ope":
            sentences.append("Of several runs or seeds, the first is shown, here and in Failures.")
        if len(shown) < targets:
            sentences.append(f"report.max_targets keeps this to {len(shown)} of {targets}.")
        if len(self._drawn) < len(self.comparison.entries):
            sentences.append(f"Only the first {len(self._drawn)} trackers of runs= are drawn.")
        if unseen := sum(not frames_at_hand(case.target) for case in shown):
            sentences.append(
                f"The frames of {counted(unseen, 'target')} were not at hand. To see boxes on "
                "them, give task=report a benchmark= and a benchmark.root= that has the images."
            )
        return " ".join(sentences)

    def _failures(self, cases: list[Case]) -> Section:
        trackers = [entry.name for entry in self.comparison.ranked()]
        totals: list[list[Cell]] = []
        for name in trackers:
            of_targets = [case.failures[name] for case in cases]
            counts = (
                sum(not failures for failures in of_targets),
                sum(bool(failures) and failures[-1].found_at is None for failures in of_targets),
                sum(map(len, of_targets)),
            )
            totals.append([name, *(Number(count, digits=0) for count in counts)])
        rows: list[list[Cell]] = [
            [case.target.name, name, *_failure_cells(failure, case.target)]
            for case in cases
            for name in trackers
            for failure in case.failures[name]
        ]
        rule = (
            f"A target counts as lost when overlap stays under {LOST_OVERLAP} for {LOST_FRAMES} "
            f"frames, or until the end. {self.comparison.title}."
        )
        header = ["Tracker", "Targets never lost", "Targets lost at the end", "Failures"]
        blocks: list[Block] = [Table(f"{self.prefix}-failure-counts", rule, header, totals)]
        if rows:
            header = ["Target", "Tracker", "Lost at frame", "Found at frame", "Frames lost"]
            every = Table(f"{self.prefix}-failures", rule, header, rows)
            blocks.append(Section("Every failure", [every], folded=len(rows) > _OPEN_TABLE_ROWS))
        return Section("Failures", blocks)

    def _target_section(self, case: Case, folded: bool) -> Section:
        target = case.target
        measures = {name: case.measures[name] for name in self._drawn}
        traces = plot_frames(target.name, target.frame_numbers, measures, self.pens)
        name = file_name(self.prefix, target.name, "frames")
        picture = self.figures.save(traces, name, f"{target.name}: overlap and centre error")
        blocks: list[Block] = [Gallery([picture])]
        for tracker in [one for one in self._drawn if any(case.runs[one].stages)][
            :_MAPPED_TRACKERS
        ]:
            title = f"{tracker}: confidence, and the stage that decided"
            run, overlap = case.runs[tracker], case.measures[tracker].overlap
            figure = plot_decisions(title, target.frame_numbers, run, overlap)
            name = file_name(self.prefix, target.name, f"decisions-{tracker}")
            blocks.append(Gallery([self.figures.save(figure, name, title)]))
        if frames_at_hand(target):
            for kind, caption, tiles, trackers in self._sheets(case):
                legend = box_legend(trackers, self.pens)
                if kind.startswith("candidates"):
                    legend |= {"particles' centres": PARTICLES, "proposals": PROPOSALS}
                name = file_name(self.prefix, target.name, kind)
                picture = self.figures.save(draw_tiles(tiles, legend), name, caption)
                blocks.append(Gallery([picture], caption=caption))
        lost_by = sum(map(bool, case.failures.values()))
        fate = f"lost by {lost_by} of {len(case.runs)}" if lost_by else "never lost"
        return Section(target.name, blocks, folded, f"mean overlap {case.mean_overlap:.2f}, {fate}")

    def _sheets(self, case: Case) -> Iterator[tuple[str, str, list[Tile], list[str]]]:
        """Each with the end of its file's name, a caption, and the trackers on it."""
        tiles = [case.tile(at, self._drawn) for at in key_frames(len(case.target))]
        yield "key-frames", "Key frames", tiles, self._drawn

        # Every tracker's first failure has a place before anyone's second.
        failures = sorted(
            (rank, failure.lost_at, name)
            for name in self._drawn
            for rank, failure in enumerate(case.failures[name])
        )[:_PICTURED_FAILURES]
        if failures:
            moments = sorted((at, name) for _, at, name in failures)
            tiles = [case.tile(at, [name], f"{short(name, 20)}, ") for at, name in moments]
            losers = [name for name in self._drawn if case.failures[name]]
            yield "failures", "Where the target was lost", list(map(close_up, tiles)), losers

        for name in [one for one in self._drawn if case.runs[one].responses][:_MAPPED_TRACKERS]:
            caption = f"Response maps of {name}, each from its lowest score (dark) to its peak"
            yield f"responses-{name}", caption, case.response_tiles(name), [name]

        for name in [one for one in self._drawn if case.runs[one].searches][:_MAPPED_TRACKERS]:
            searches = case.runs[name].searches.items()
            tiles = [search_tile(case.tile(at, [name]), one) for at, one in searches]
            tiles.insert(0, close_up(case.tile(0, [])))
            yield f"candidates-{name}", f"The candidates of {name}", tiles, [name]


def _failure_cells(failure: Failure, target: Sequence) -> list[Cell]:
    def frame(at: int) -> Number:
        return Number(int(target.frame_numbers[at]), digits=0)

    found = "never" if failure.found_at is None else frame(failure.found_at)
    return [frame(failure.lost_at), found, Number(failure.frames, digits=0)]

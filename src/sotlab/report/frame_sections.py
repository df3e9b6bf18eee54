"""The part of a page that follows trackers frame by frame. Its pictures show first runs."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial

from matplotlib.figure import Figure

from sotlab.core.errors import counted
from sotlab.evaluation.comparison import Comparison, frames_at_hand
from sotlab.evaluation.failures import find_failures
from sotlab.evaluation.trajectory import key_frames
from sotlab.report.blocks import Block, Draw, Gallery, Picture, Section, Text, file_name
from sotlab.report.captions import has_runs, has_seeds
from sotlab.report.cases import Case, box_legend
from sotlab.report.failure_tables import Outcomes, mean_overlap
from sotlab.report.plots import Panel, plot_panels
from sotlab.report.search_figures import PARTICLES, PROPOSALS, plot_decisions, search_tile
from sotlab.report.style import DISTINCT_COLOURS, Pen, short
from sotlab.report.tiles import COLUMNS, Tile, close_up, draw_tiles

Tiles = Callable[[], list[Tile]]
"""Decodes a sheet's frames, which only the process that draws it needs."""

_OPEN_TARGETS = 3
_MAPPED_TRACKERS = 2
_PICTURED_FAILURES = 3 * COLUMNS
_CANDIDATES = {"particles' centres": PARTICLES, "proposals": PROPOSALS}


@dataclass(frozen=True)
class FrameSections:
    comparison: Comparison
    prefix: str
    pens: Mapping[str, Pen]
    max_targets: int

    def section(self, outcomes: Mapping[str, Outcomes]) -> Section:
        entries, targets = self.comparison.entries, self.comparison.benchmark.targets
        hardest = sorted(targets, key=lambda target: mean_overlap(outcomes[target.name]))
        cases = [Case.of(target, entries, self.pens) for target in hardest[: self.max_targets]]
        sections = [
            self._target_section(case, outcomes[case.target.name], folded=rank >= _OPEN_TARGETS)
            for rank, case in enumerate(cases)
        ]
        return Section("Frame by frame", [Text(self._guide(cases, len(targets))), *sections])

    @cached_property
    def _has_other_runs(self) -> bool:
        return has_seeds(self.comparison) or has_runs(self.comparison)

    @cached_property
    def _drawn(self) -> list[str]:
        return [entry.name for entry in self.comparison.entries][:DISTINCT_COLOURS]

    def _guide(self, shown: list[Case], targets: int) -> str:
        sentences = [
            "The hardest targets come first. A triangle marks where a tracker lost its target. "
            "Centre errors are on a square-root scale."
        ]
        if self._has_other_runs:
            sentences.append(
                "The order and the numbers beside each target cover all seeds and runs. The "
                "pictures show only the first run of each tracker's first seed."
            )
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

    def _target_section(self, case: Case, outcomes: Outcomes, folded: bool) -> Section:
        target, numbers = case.target, case.target.frame_numbers

        def gallery(draw: Draw, kind: str, description: str, caption: str = "") -> Gallery:
            name = file_name(self.prefix, target.name, kind)
            return Gallery([Picture(name, description, draw)], caption=caption)

        measures = {name: case.measures[name] for name in self._drawn}
        panels = [Panel(target.name, numbers, measures, kind) for kind in ("overlap", "error")]
        title = f"{target.name}: overlap and centre error"
        note = "These pictures show each tracker's first run only." if self._has_other_runs else ""
        blocks: list[Block] = [
            gallery(partial(plot_panels, panels, self.pens), "frames", title, note)
        ]
        for name in [one for one in self._drawn if any(case.runs[one].stages)][:_MAPPED_TRACKERS]:
            title = f"{name}: confidence, and the stage that decided"
            draw = partial(plot_decisions, title, numbers, case.runs[name], measures[name].overlap)
            blocks.append(gallery(draw, f"decisions-{name}", title))
        if frames_at_hand(target):
            for kind, caption, tiles, legend in self._sheets(case):
                blocks.append(gallery(partial(_draw_sheet, tiles, legend), kind, caption, caption))
        lost = [bool(one.failures) for runs in outcomes.values() for one in runs]
        fate = f"lost in {sum(lost)} of {counted(len(lost), 'run')}" if any(lost) else "never lost"
        aside = f"mean overlap {mean_overlap(outcomes):.2f}, {fate}"
        return Section(target.name, blocks, folded, aside)

    def _sheets(self, case: Case) -> Iterator[tuple[str, str, Tiles, dict[str, Pen]]]:
        """Yield each sheet's file name suffix, caption, tiles and legend."""
        tiles: Tiles = partial(_key_tiles, case, self._drawn)
        yield "key-frames", "Key frames", tiles, box_legend(self._drawn, self.pens)

        found = {name: find_failures(case.measures[name].overlap) for name in self._drawn}
        # Every tracker's first failure has a place before anyone's second.
        failures = sorted(
            (rank, failure.lost_at, name)
            for name in self._drawn
            for rank, failure in enumerate(found[name])
        )[:_PICTURED_FAILURES]
        if failures:
            moments = sorted((at, name) for _, at, name in failures)
            legend = box_legend([name for name in self._drawn if found[name]], self.pens)
            yield (
                "failures",
                "Where the target was lost",
                partial(_failure_tiles, case, moments),
                legend,
            )

        for name in [one for one in self._drawn if case.runs[one].responses][:_MAPPED_TRACKERS]:
            caption = f"Response maps of {name}, each from its lowest score (dark) to its peak"
            tiles = partial(case.response_tiles, name)
            yield f"responses-{name}", caption, tiles, box_legend([name], self.pens)

        for name in [one for one in self._drawn if case.runs[one].searches][:_MAPPED_TRACKERS]:
            tiles = partial(_search_tiles, case, name)
            legend = box_legend([name], self.pens) | _CANDIDATES
            yield f"candidates-{name}", f"The candidates of {name}", tiles, legend


def _draw_sheet(tiles: Tiles, legend: Mapping[str, Pen]) -> Figure:
    return draw_tiles(tiles(), legend)


def _key_tiles(case: Case, trackers: list[str]) -> list[Tile]:
    return [case.tile(at, trackers) for at in key_frames(len(case.target))]


def _failure_tiles(case: Case, moments: list[tuple[int, str]]) -> list[Tile]:
    return [close_up(case.tile(at, [name], f"{short(name, 20)}, ")) for at, name in moments]


def _search_tiles(case: Case, tracker: str) -> list[Tile]:
    searches = case.runs[tracker].searches.items()
    later = [search_tile(case.tile(at, [tracker]), one) for at, one in searches]
    return [close_up(case.tile(0, [])), *later]

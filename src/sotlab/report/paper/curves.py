"""A paper's line plots."""

from dataclasses import field
from functools import partial
from typing import Literal

from pydantic import PositiveFloat
from pydantic.dataclasses import dataclass

from sotlab.evaluation.protocols import Protocol
from sotlab.report.blocks import Gallery
from sotlab.report.paper.exhibit import Sheet, suffix
from sotlab.report.paper.results import PaperResults
from sotlab.report.plots import PRECISION, SUCCESS, Panel, plot_curves, plot_panels
from sotlab.report.vocabulary import PROTOCOLS

_MEASURES = {
    "error": "Centre error, frame by frame",
    "overlap": "Overlap, frame by frame. A triangle marks where a tracker lost its target",
}


@dataclass(frozen=True)
class Plots:
    """A figure of precision and success plots."""

    protocols: list[Protocol]

    def fill(self, sheet: Sheet, paper_results: PaperResults) -> None:
        for protocol in self.protocols:
            comparisons = paper_results.comparisons(protocol)
            if not comparisons:
                sheet.lacks(f"{protocol.upper()}, under which no tracker has boxes")
            for rank, comparison in enumerate(comparisons):
                pictures = []
                for kind in (PRECISION, SUCCESS):
                    title = f"{kind.title}: {comparison.title}"
                    draw = partial(plot_curves, kind, title, comparison.entries, paper_results.pens)
                    pictures.append(sheet.picture(draw, title, protocol, kind.field, suffix(rank)))
                scope = "Without the targets that an added tracker lacks." if rank else ""
                caption = f"{comparison.title}. {scope or PROTOCOLS[protocol]}"
                sheet.blocks.append(Gallery(pictures, columns=2, caption=caption))


@dataclass(frozen=True)
class FrameByFrame:
    """One measure of every tracker, with a panel for each target."""

    measure: Literal["overlap", "error"]
    targets: list[str]
    tops: dict[str, PositiveFloat] = field(default_factory=dict)

    def fill(self, sheet: Sheet, paper_results: PaperResults) -> None:
        panels = []
        for name in self.targets:
            if case := paper_results.case(name):
                numbers, top = case.target.frame_numbers, self.tops.get(name)
                panels.append(Panel(name, numbers, case.measures, self.measure, top))
            else:
                sheet.lacks(f"{name}, on which no tracker has boxes")
        if panels:
            sheet.show(partial(plot_panels, panels, paper_results.pens), self._caption(panels))

    def _caption(self, panels: list[Panel]) -> str:
        unit = " px" if self.measure == "error" else ""
        cuts = " and ".join(f"{one.top:g}{unit} for {one.title}" for one in panels if one.top)
        caption = _MEASURES[self.measure]
        return f"{caption}. The axis is cut at {cuts}, which hides all above" if cuts else caption

"""What every table and figure of a paper has in common."""

from dataclasses import dataclass, field
from typing import Protocol

from matplotlib.figure import Figure

from sotlab.report.blocks import Block, Gallery, Picture, Text
from sotlab.report.figure_files import FigureFiles, file_name
from sotlab.report.paper.results import PaperResults


@dataclass
class Sheet:
    """One exhibit's part of the page, as it is filled."""

    key: str
    """The key, such as figure_4, that starts the names of its files."""
    figures: FigureFiles
    blocks: list[Block] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)

    @property
    def title(self) -> str:
        return self.key.replace("_", " ").capitalize()

    def name(self, *parts: str) -> str:
        return file_name(self.key, *parts)

    def save(self, figure: Figure, description: str, *parts: str) -> Picture:
        return self.figures.save(figure, self.name(*parts), description)

    def show(self, figure: Figure, caption: str) -> None:
        self.blocks.append(Gallery([self.save(figure, caption)], caption=caption))

    def lacks(self, what: str) -> None:
        self.gaps.append(f"{self.title} lacks {what}.")
        self.blocks.append(Text(self.gaps[-1]))


class Exhibit(Protocol):
    def fill(self, sheet: Sheet, paper_results: PaperResults) -> None: ...


def suffix(rank: int) -> str:
    """Return a name's suffix: none for the widest comparison, then part-2 and so on."""
    return f"part-{rank + 1}" if rank else ""

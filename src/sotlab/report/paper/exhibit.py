"""What every table and figure of a paper has in common."""

from dataclasses import dataclass, field
from typing import Protocol

from sotlab.report.blocks import Block, Draw, Gallery, Picture, Text, file_name
from sotlab.report.paper.results import PaperResults


@dataclass
class Sheet:
    """One exhibit's part of the page, as it is filled."""

    key: str
    """The key, such as figure_4, that starts the names of its files."""
    blocks: list[Block] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)

    @property
    def title(self) -> str:
        return self.key.replace("_", " ").capitalize()

    def name(self, *parts: str) -> str:
        return file_name(self.key, *parts)

    def picture(self, draw: Draw, description: str, *parts: str) -> Picture:
        return Picture(self.name(*parts), description, draw)

    def show(self, draw: Draw, caption: str) -> None:
        self.blocks.append(Gallery([self.picture(draw, caption)], caption=caption))

    def lacks(self, what: str) -> None:
        self.gaps.append(f"{self.title} lacks {what}.")
        self.blocks.append(Text(self.gaps[-1]))


class Exhibit(Protocol):
    def fill(self, sheet: Sheet, paper_results: PaperResults) -> None: ...


def suffix(rank: int) -> str:
    """Return a name's suffix: none for the widest comparison, then part-2 and so on."""
    return f"part-{rank + 1}" if rank else ""

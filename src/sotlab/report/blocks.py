"""What a page is made of. All text is plain, and is escaped where it is written."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Self

from sotlab.evaluation.statistics import Interval

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Number:
    value: float | None
    digits: int = 3
    interval: Interval | None = None
    best: bool = False
    signed: bool = False

    @property
    def text(self) -> str:
        return "n/a" if self.value is None else self._format(self.value)

    @property
    def interval_text(self) -> str:
        return f"[{', '.join(map(self._format, self.interval))}]" if self.interval else ""

    @property
    def full_text(self) -> str:
        return f"{self.text} {self.interval_text}".strip()

    def _format(self, value: float) -> str:
        return f"{value:{'+' if self.signed else ''}.{self.digits}f}"


Cell = str | Number


@dataclass(frozen=True)
class Table:
    name: str
    """The stem of its file names."""
    caption: str
    header: list[str]
    rows: list[list[Cell]]

    @classmethod
    def of_columns(cls, name: str, caption: str, columns: Mapping[str, list[Cell]]) -> Self:
        return cls(
            name, caption, list(columns), list(map(list, zip(*columns.values(), strict=True)))
        )

    @property
    def numeric(self) -> list[bool]:
        columns = zip(self.header, *self.rows, strict=True)
        return [any(isinstance(cell, Number) for cell in column) for column in columns]


Draw = Callable[[], "Figure"]


@dataclass(frozen=True, eq=False)
class Picture:
    name: str
    """The stem of its file names."""
    description: str
    draw: Draw
    """It is called as the page is written, perhaps in another process."""


@dataclass(frozen=True)
class Gallery:
    pictures: list[Picture]
    columns: int = 1
    caption: str = ""


@dataclass(frozen=True)
class Text:
    text: str
    prominent: bool = False


@dataclass(frozen=True)
class Section:
    title: str
    blocks: list["Block"] = field(default_factory=list)
    folded: bool | None = None
    """Whether it starts closed. None for a section that cannot be closed."""
    aside: str = ""


Block = Text | Table | Gallery | Section


def file_name(*parts: str) -> str:
    """Join the parts into a name that is safe on any system, and in LaTeX's \\includegraphics."""
    return re.sub(r"[\W_]+", "-", "-".join(part[:40] for part in parts)).strip("-").lower()

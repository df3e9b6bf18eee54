"""A table as CSV, Markdown and LaTeX. Names from users stay text in each."""

import csv
import html
import io
import re
from collections.abc import Callable
from pathlib import Path

from sotlab.core.files import write_text
from sotlab.report.blocks import Cell, Number, Table

_LATEX = {
    **{character: rf"\{character}" for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},  # Bare, they would extend a \\.
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}


def write_table(folder: Path, table: Table) -> None:
    for suffix, render in (("csv", as_csv), ("md", as_markdown), ("tex", as_latex)):
        write_text(folder / f"{table.name}.{suffix}", render(table))


def as_csv(table: Table) -> str:
    """Render unrounded values as CSV, with an interval's ends in columns of their own."""
    columns: list[list[object]] = []
    for index, title in enumerate(table.header):
        cells = [row[index] for row in table.rows]
        columns.append([title, *(one if isinstance(one, str) else one.value for one in cells)])
        intervals = [one.interval if isinstance(one, Number) else None for one in cells]
        for end, side in enumerate(("low", "high") if any(intervals) else ()):
            columns.append([f"{title}, {side}", *(one and one[end] for one in intervals)])
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows(map(_without_formula, row) for row in zip(*columns, strict=True))
    return text.getvalue()


def as_markdown(table: Table) -> str:
    def number(one: Number) -> str:
        return f"{f'**{one.text}**' if one.best else one.text} {one.interval_text}".strip()

    header, *rows = _rendered(table, _markdown_text, number)
    rule = ["---:" if numeric else "---" for numeric in table.numeric]
    lines = "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *rows))
    return f"{_markdown_text(table.caption)}\n\n{lines}"


def as_latex(table: Table) -> str:
    def number(one: Number) -> str:
        value = rf"$\mathbf{{{one.text}}}$" if one.best else f"${one.text}$"
        interval = rf" {{\scriptsize ${one.interval_text}$}}" if one.interval else ""
        return one.text if one.value is None else value + interval

    header, *rows = (" & ".join(row) + r" \\" for row in _rendered(table, _latex_text, number))
    alignment = "".join("r" if numeric else "l" for numeric in table.numeric)
    lines = [
        f"% {_one_line(table.caption)}",
        r"% Needs \usepackage{booktabs}.",
        rf"\begin{{tabular}}{{{alignment}}}",
        *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"


def _rendered(
    table: Table, text: Callable[[str], str], number: Callable[[Number], str]
) -> list[list[str]]:
    rows: list[list[Cell]] = [list(table.header), *table.rows]
    return [[text(one) if isinstance(one, str) else number(one) for one in row] for row in rows]


def _without_formula(cell: object) -> object:
    """Escape text that starts like a formula, which a spreadsheet runs even in quotes."""
    return f"'{cell}" if isinstance(cell, str) and re.match(r"\s*[-=+@]", cell) else cell


def _markdown_text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]|~$#]", r"\\\g<0>", html.escape(_one_line(text), quote=False))


def _latex_text(text: str) -> str:
    return "".join(_LATEX.get(character, character) for character in _one_line(text))


def _one_line(text: str) -> str:
    return " ".join(text.split())

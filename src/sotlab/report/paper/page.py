"""A paper's page: its exhibits, what they lack, and where every row came from."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from sotlab.report.blocks import Section, Table, Text
from sotlab.report.figure_files import FigureFiles
from sotlab.report.page import FIGURES, TABLES, sources_table, write_page
from sotlab.report.paper.exhibit import Exhibit, Sheet
from sotlab.report.paper.material import Material
from sotlab.report.style import house_style


class WrittenPaper(NamedTuple):
    page: Path
    tables: list[tuple[str, Table]]
    """The paper's own, with their titles."""
    gaps: list[str]


def write_paper(
    folder: Path,
    title: str,
    exhibits: Mapping[str, Exhibit],
    material: Material,
    notes: list[str],
    faults: list[str],
) -> WrittenPaper:
    """`notes` head the page, and `faults` join the list of what is missing."""
    sheets = [Sheet(key, FigureFiles(folder / FIGURES)) for key in exhibits]
    with house_style():
        for sheet in sheets:
            _remove_earlier_files(folder, sheet)
            exhibits[sheet.key].fill(sheet, material)
    gaps = [*material.gaps(), *faults, *(gap for sheet in sheets for gap in sheet.gaps)]
    sections = [Section(sheet.title, sheet.blocks) for sheet in sheets]
    if material.results:
        sections.append(
            Section("Sources", [sources_table([one.entry for one in material.results])])
        )
    if gaps:
        notes = [*notes, "This page is incomplete. Its last section names what is missing."]
        sections.append(Section("What is missing", [Text(gap) for gap in gaps]))
    tables = [(one.title, it) for one in sheets for it in one.blocks if isinstance(it, Table)]
    return WrittenPaper(write_page(folder, title, notes, sections), tables, gaps)


def _remove_earlier_files(folder: Path, sheet: Sheet) -> None:
    """Or a figure that this page lacks would stay behind, as though it belonged to it."""
    for place in (FIGURES, TABLES):
        for path in (folder / place).glob(f"{sheet.name()}[-.]*"):
            path.unlink()

"""Writes a paper's page from the runs in its folder, and says what the page lacks."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from sotlab.config.job import Job
from sotlab.core.datasets import Benchmark
from sotlab.core.progress import console
from sotlab.core.run_files import FIGURES, TABLES
from sotlab.datasets.otb_table import members
from sotlab.evaluation.comparison import frames_at_hand
from sotlab.papers.description import Paper
from sotlab.papers.finished import read_finished
from sotlab.papers.published import Published
from sotlab.report import page
from sotlab.report.blocks import Section, Table, Text
from sotlab.report.paper.exhibit import Exhibit, Sheet
from sotlab.report.paper.results import TRAINED_ON, PaperResults, Result
from sotlab.report.terminal import print_table

_INCOMPLETE = "This page is incomplete. Its last section names what is missing."
_NO_FRAMES = (
    "No tracker was trained or run here, since benchmark.root has the ground truth of the paper's "
    "targets but none of their frames."
)


def write_page(
    job: Job,
    paper: Paper,
    exhibits: Mapping[str, Exhibit],
    benchmark: Benchmark,
    chosen: list[str],
    published: Published,
    failed: Iterable[str],
) -> None:
    finished = read_finished(job, paper)
    own = [result for results in finished.values() for result in results]
    trainings = [
        f"{name} was trained on {entry.facts[TRAINED_ON]}." for name, entry in own if entry.training
    ]
    caveat = paper.caveat if trainings else None
    has_frames = any(map(frames_at_hand, benchmark.targets))
    notes = [_NO_FRAMES] if chosen and not has_frames else [*filter(None, [caveat]), *trainings]
    notes += published.notes
    trackers = [contender.name for contender in paper.contenders.values()]
    results = PaperResults(
        trackers, members(paper.targets), benchmark, [*own, *published.results], caveat
    )
    sheets = [_filled(job.folder, key, exhibit, results) for key, exhibit in exhibits.items()]
    gaps = results.gaps() + _not_run(paper, chosen, finished, failed, benchmark) + published.faults
    gaps += [gap for sheet in sheets for gap in sheet.gaps]

    sections = [Section(sheet.title, sheet.blocks) for sheet in sheets]
    if entries := [entry for _, entry in results.results]:
        sections.append(Section("Sources", [page.sources_table(entries)]))
    if gaps:
        sections.append(Section("What is missing", [Text(gap) for gap in gaps]))
    heading = [*notes, _INCOMPLETE] if gaps else notes
    path = page.write_page(job.folder, paper.title, heading, sections)

    for sentence in (*gaps, *notes):
        console.print(sentence)
    for sheet in sheets:
        for table in (block for block in sheet.blocks if isinstance(block, Table)):
            console.print(f"\n{sheet.title}", style="bold")
            print_table(table)
    console.print(f"Report: {path}")


def _filled(folder: Path, key: str, exhibit: Exhibit, results: PaperResults) -> Sheet:
    sheet = Sheet(key)
    # An old figure that this page lacks would seem to belong to it.
    for place in (FIGURES, TABLES):
        for path in (folder / place).glob(f"{sheet.name()}[-.]*"):
            path.unlink()
    exhibit.fill(sheet, results)
    return sheet


def _not_run(
    paper: Paper,
    chosen: list[str],
    finished: Mapping[str, list[Result]],
    failed: Iterable[str],
    benchmark: Benchmark,
) -> list[str]:
    unfilmed = [target.name for target in benchmark.targets if not frames_at_hand(target)]
    causes = {
        "Not run, since contenders= leaves them out": [
            contender.name
            for key, contender in paper.contenders.items()
            if key not in chosen and not finished[key]
        ],
        "Not tracked, since benchmark.root lacks their frames": unfilmed if chosen else [],
        "Failed before all their runs were done": list(failed),
    }
    return [f"{cause}: {', '.join(names)}." for cause, names in causes.items() if names]

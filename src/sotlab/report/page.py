"""report.html, one page that needs no other file, and its figures and tables as files."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from importlib import metadata
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from sotlab.core.digests import file_digest
from sotlab.core.files import write_text
from sotlab.core.frames import read_frame
from sotlab.core.run_files import FIGURES, TABLES, ResultFile
from sotlab.evaluation.comparison import Comparison, Entry
from sotlab.evaluation.protocols import Protocol, protocol_title
from sotlab.evaluation.statistics import FEWEST_TARGETS, RESAMPLES
from sotlab.report.blocks import Block, Cell, Gallery, Picture, Section, Table, Text, file_name
from sotlab.report.contents import Contents
from sotlab.report.failure_tables import failure_section, outcomes_by_target
from sotlab.report.figure_files import save_pictures
from sotlab.report.frame_sections import FrameSections
from sotlab.report.plots import plot_training
from sotlab.report.score_sections import ScoreSections
from sotlab.report.score_tables import benchmarks_table
from sotlab.report.search_figures import stage_table
from sotlab.report.style import DISTINCT_COLOURS, Pen, pens_for
from sotlab.report.summary_section import summary_section
from sotlab.report.table_files import write_table
from sotlab.report.tiles import draw_picture

_SAMPLE_SHEETS = 3
_METHOD = (
    "Success is the share of frames whose overlap (IoU) with the true box is above a threshold, "
    "and its AUC the mean over 21 thresholds, so a perfect tracker scores 0.952. Precision is the "
    "share whose centre error is at most 20 pixels, and normalised precision at most 0.2 of the "
    "target's size. Targets weigh the same, except in GOT-10k's AO and SR, which pool frames.",
    f"Intervals come from {RESAMPLES:,} resamples of the targets, where there are at least "
    f"{FEWEST_TARGETS}, and differences are paired by target. They show how a score would vary on "
    "other videos of this kind. Except in a sweep's summary, they do not cover training seeds "
    "and are not corrected for the number of comparisons. Speeds are each run's own, on its own "
    "hardware and all its targets.",
)


def write_report(folder: Path, contents: Contents, max_targets: int) -> Path:
    benchmarks = contents.benchmarks
    entries = [entry for comparison in benchmarks for entry in comparison.entries]
    pens = pens_for(entry.name for entry in entries)
    prefixes = _prefixes([one.summary.official.pool.protocol for one in contents.effects])
    sections = [
        *map(partial(summary_section, pens=pens), contents.effects, prefixes),
        *([Section("Benchmarks", [benchmarks_table(benchmarks)])] if benchmarks[1:] else []),
        *_comparison_sections(contents, pens, max_targets),
        *_training_sections(entries, pens),
        Section("Sources and method", [sources_table(entries), *map(Text, _METHOD)]),
    ]
    return write_page(folder, _title(benchmarks), list(contents.notes), sections)


def write_page(folder: Path, title: str, notes: list[str], sections: list[Section]) -> Path:
    blocks = list(_blocks_in(sections))
    pictures = [one for block in blocks if isinstance(block, Gallery) for one in block.pictures]
    saved = save_pictures(folder / FIGURES, pictures)
    for table in (block for block in blocks if isinstance(block, Table)):
        write_table(folder / TABLES, table)
    environment = Environment(
        loader=PackageLoader(__package__, "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    template, version = environment.get_template("page.html"), metadata.version("sotlab")
    page = template.render(
        title=title, notes=notes, sections=sections, saved=saved, version=version
    )
    write_text(folder / ResultFile.PAGE, page)
    return folder / ResultFile.PAGE


def _title(comparisons: list[Comparison]) -> str:
    names = list(dict.fromkeys(entry.name for one in comparisons for entry in one.entries))
    kind = "arms" if all(entry.arm for one in comparisons for entry in one.entries) else "trackers"
    trackers = " and ".join(names) if len(names) <= 2 else f"{len(names)} {kind}"
    benchmarks = {comparison.benchmark.label for comparison in comparisons}
    return f"{trackers} on {benchmarks.pop()}" if len(benchmarks) == 1 else trackers


def _prefixes(protocols: list[Protocol]) -> list[str]:
    """Begin file names with their protocol, and with their place if several have it."""
    return [one + str(at) * (protocols.count(one) > 1) for at, one in enumerate(protocols, start=1)]


def _comparison_sections(
    contents: Contents, pens: Mapping[str, Pen], max_targets: int
) -> Iterator[Section]:
    protocols = [comparison.protocol for comparison in contents.comparisons]
    for comparison, prefix in zip(contents.comparisons, _prefixes(protocols), strict=True):
        scores = ScoreSections(comparison, prefix, pens)
        if contents.accompanies_ope(comparison):
            yield Section(comparison.title, scores.overall())
            continue
        blocks = scores.blocks(ranks=not contents.is_summarised(comparison))
        outcomes = outcomes_by_target(comparison)
        blocks.append(failure_section(comparison, outcomes, prefix))
        if stages := stage_table(f"{prefix}-stages", comparison):
            blocks.append(Section("Stages", [stages]))
        # TRE's and SRE's first runs would only repeat what OPE shows.
        if comparison.protocol == protocols[0]:
            frames = FrameSections(comparison, prefix, pens, max_targets)
            blocks.append(frames.section(outcomes))
        yield Section(comparison.title, blocks)


def _training_sections(entries: list[Entry], pens: Mapping[str, Pen]) -> Iterator[Section]:
    logs = {entry.name: entry.training for entry in entries if entry.training}
    blocks: list[Block] = [
        Text(
            "The scores on this page are those of best.ckpt: the last epoch, unless an earlier one "
            "clearly tracked held-out training videos better. The benchmark played no part in "
            "that choice. Of several seeds, the first is shown."
        )
    ]
    if len(logs) > DISTINCT_COLOURS:
        blocks.append(Text(f"Only the first {DISTINCT_COLOURS} trackers of runs= are drawn."))
    for name, log in list(logs.items())[:DISTINCT_COLOURS]:
        draw = partial(plot_training, log, pens[name].colour)
        picture = Picture(file_name("training", name), "Training", draw)
        blocks.append(Gallery([picture], caption=f"{name}: best.ckpt is epoch {log.best_epoch}"))
    # Arms mostly share their VAEs.
    sheets = {
        file_digest(log.samples): (name, log.samples) for name, log in logs.items() if log.samples
    }
    for name, path in list(sheets.values())[:_SAMPLE_SHEETS]:
        caption = f"Hard positives of {name}: each real target, then samples generated for it"
        draw = partial(draw_picture, read_frame(path))
        picture = Picture(file_name("samples", name), caption, draw)
        blocks.append(Gallery([picture], caption=caption))
    if logs:
        yield Section("Training", blocks)


def sources_table(entries: list[Entry]) -> Table:
    keys = list(dict.fromkeys(key for entry in entries for key in entry.facts))
    rows: list[list[Cell]] = [
        [
            one.name,
            protocol_title(one.evaluation.protocol),
            *(one.facts.get(key, "") for key in keys),
        ]
        for one in entries
    ]
    rows = list(map(list, dict.fromkeys(map(tuple, rows))))  # A run may have several benchmarks.
    return Table("sources", "Where each result came from.", ["Tracker", "Protocol", *keys], rows)


def _blocks_in(blocks: Iterable[Block]) -> Iterator[Block]:
    for block in blocks:
        yield from _blocks_in(block.blocks) if isinstance(block, Section) else [block]

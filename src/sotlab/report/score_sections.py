"""The parts of a page that give a comparison's scores."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

from sotlab.core.errors import counted, listing
from sotlab.evaluation.comparison import Comparison
from sotlab.evaluation.protocols import protocol_title
from sotlab.report.blocks import Block, Gallery, Picture, Section, Text, file_name
from sotlab.report.captions import has_runs
from sotlab.report.plots import NORMALISED_PRECISION, PRECISION, SUCCESS, CurveKind, plot_curves
from sotlab.report.score_tables import (
    attribute_table,
    behind_leader,
    confidence_table,
    estimate,
    long_term_table,
    overall_table,
    target_tables,
)
from sotlab.report.style import Pen
from sotlab.report.vocabulary import PROTOCOLS, SCORES, attribute_title, in_a_sentence

_OPEN_TABLE_ROWS = 30


@dataclass(frozen=True)
class ScoreSections:
    comparison: Comparison
    prefix: str
    """The prefix of its file names."""
    pens: Mapping[str, Pen]

    def blocks(self, ranks: bool) -> list[Block]:
        """Between arms, `ranks` would pass the luck of a seed off as a lead over the targets."""
        plots = [self._plot(kind) for kind in (SUCCESS, PRECISION, NORMALISED_PRECISION)]
        tables = (
            make(self.comparison, self.prefix) for make in (long_term_table, confidence_table)
        )
        confidence: list[Block] = [table for table in tables if table]
        return [
            *([Text(verdict(self.comparison), prominent=True)] if ranks else []),
            *self.overall(),
            Gallery(plots, columns=3),
            *self._attributes(),
            self._targets(),
            *([Section("Confidence", confidence)] if confidence else []),
        ]

    def overall(self) -> list[Block]:
        has_others = not all(entry.arm for entry in self.comparison.entries)
        return [Text(self._scope()), overall_table(self.comparison, self.prefix, has_others)]

    def _scope(self) -> str:
        targets = self.comparison.benchmark.targets
        frames = counted(sum(map(len, targets)), "frame")
        sentences = [
            f"{counted(len(targets), 'target')}, {frames}.",
            PROTOCOLS[self.comparison.protocol],
        ]
        if self.comparison.protocol == "ope" and has_runs(self.comparison):
            sentences.append("Where that run was repeated, the repetitions' frames are pooled.")
        if left_out := self.comparison.left_out:
            counts = listing(f"{len(lost)} of {name}'s" for name, lost in left_out.items())
            sentences.append(
                "Trackers are compared only on targets that all of them have, with the same ground "
                f"truth. That leaves out {counts}."
            )
        return " ".join(sentences)

    def _attributes(self) -> list[Block]:
        tags = self.comparison.entries[0].evaluation.attributes
        if not tags:
            return []

        def by(kind: CurveKind) -> list[Block]:
            plots = [self._plot(kind, tag, targets) for tag, targets in tags.items()]
            return [attribute_table(self.comparison, kind.score, self.prefix), Gallery(plots, 3)]

        precision = Section("Precision by attribute", by(PRECISION), folded=True)
        return [Section("By attribute", [*by(SUCCESS), precision])]

    def _targets(self) -> Section:
        tables = target_tables(self.comparison, self.prefix)
        blocks: list[Block] = [
            table
            if index == 0 and len(table.rows) <= _OPEN_TABLE_ROWS
            else Section(table.caption.partition(". ")[0], [table], folded=True)
            for index, table in enumerate(tables)
        ]
        return Section("By target", blocks)

    def _plot(self, kind: CurveKind, tag: str = "", targets: list[str] | None = None) -> Picture:
        comparison = self.comparison
        title = f"{kind.title}: {comparison.title}"
        if targets:
            count = counted(len(targets), "target")
            title = f"{attribute_title(tag)}, {count}, {protocol_title(comparison.protocol)}"
        draw = partial(plot_curves, kind, title, comparison.entries, self.pens, targets)
        return Picture(file_name(self.prefix, kind.field, tag), title, draw)


def verdict(comparison: Comparison) -> str:
    leader, *others = comparison.ranked()
    key = comparison.headline
    score = estimate(leader.evaluation.per_target()[key], key)
    interval = " (95% interval {:.3f} to {:.3f})".format(*score.interval) if score.interval else ""
    title = in_a_sentence(SCORES[key].title)
    sentences = [
        f"{leader.name} {'leads with' if others else 'has'} {title} {score.text}{interval}."
    ]
    if not score.interval:
        return f"{sentences[0]} There are too few targets to say how sure that is."
    gaps = {entry.name: behind_leader(entry, comparison).interval for entry in others}
    beaten = [name for name, gap in gaps.items() if gap and gap[1] < 0]
    if beaten:
        sentences.append(f"It is ahead of {listing(beaten)}.")
    if level := [name for name in gaps if name not in beaten]:
        sentences.append(f"These targets cannot tell it from {listing(level)}.")
    return " ".join(sentences)

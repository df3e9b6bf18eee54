"""The results that a paper's tables and figures are made from, however incomplete."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from sotlab.core.datasets import Benchmark
from sotlab.core.errors import counted
from sotlab.core.spelling import name_key
from sotlab.evaluation.comparison import Comparison, Entry, frames_at_hand
from sotlab.evaluation.protocols import Protocol
from sotlab.report.cases import Case
from sotlab.report.style import DISTINCT_COLOURS, Pen, pens_for

TRAINED_ON = "Trained on"
"""The key of a fact that every entry has."""


class Result(NamedTuple):
    tracker: str
    """The paper's name for the tracker. The entry's name also says where the boxes came from."""
    entry: Entry


@dataclass(frozen=True)
class PaperResults:
    trackers: list[str]
    """The names of the paper's trackers."""
    wanted: list[str]
    """The names of the paper's targets."""
    benchmark: Benchmark
    """The paper's targets whose ground truth is available."""
    results: list[Result]
    """Each tracker's results, on the targets that it has."""
    caveat: str | None = None
    """What a reader must know about the rows that were trained."""

    def with_caveat(self, caption: str) -> str:
        """Append the caveat, since a table's files are passed on without the page."""
        return f"{caption} {self.caveat}" if self.caveat else caption

    @cached_property
    def pens(self) -> dict[str, Pen]:
        papers = set(map(name_key, self.trackers))
        ordered = sorted(self.results, key=lambda result: name_key(result.tracker) not in papers)
        return pens_for(result.entry.name for result in ordered)

    def under(self, protocol: Protocol) -> list[Result]:
        return [one for one in self.results if one.entry.evaluation.protocol == protocol]

    def comparisons(self, protocol: Protocol) -> list[Comparison]:
        """Compare the trackers on each one's set of targets, the largest set first.

        A comparison holds all trackers that have its targets. So all its means are over the same
        targets, and one tracker's gaps cost the others nothing.
        """
        entries = [result.entry for result in self.under(protocol)]
        sets = dict.fromkeys(frozenset(entry.evaluation.runs) for entry in entries)
        comparisons = []
        for names in sorted(sets, key=len, reverse=True):
            part = self._part(names)
            rivals = [one.on(part) for one in entries if names <= one.evaluation.runs.keys()]
            comparisons.append(Comparison(part, protocol, rivals, left_out={}))
        return comparisons

    def case(self, name: str, trackers: list[str] | None = None) -> Case | None:
        """Return the OPE runs on a target, preferring a tracker's own run to its published one.

        They are those of all `trackers`, or else of the paper's, or else of any that have it.
        """
        found: dict[str, Entry] = {}
        for tracker, entry in self.under("ope"):
            if name in entry.evaluation.runs:
                found.setdefault(name_key(tracker), entry)
        entries = [found[key] for key in map(name_key, trackers or self.trackers) if key in found]
        if trackers and len(entries) < len(trackers):
            return None
        entries = entries or list(found.values())[:DISTINCT_COLOURS]
        return Case.of(self._part([name]).targets[0], entries, self.pens) if entries else None

    def filmed_case(self, name: str, trackers: list[str] | None = None) -> Case | None:
        case = self.case(name, trackers)
        return case if case and frames_at_hand(case.target) else None

    def gaps(self) -> list[str]:
        """Return sentences that name every target that the data set or a tracker lacks."""
        present = [target.name for target in self.benchmark.targets]
        sentences = []
        if absent := [name for name in self.wanted if name not in present]:
            sentences.append(
                f"Of the paper's {len(self.wanted)} targets, benchmark.root lacks or "
                f"benchmark.targets leaves out {len(absent)}: {', '.join(absent)}."
            )
        for _, entry in self.results:
            evaluation = entry.evaluation
            if lacking := [name for name in present if name not in evaluation.runs]:
                sentences.append(
                    f"{entry.name} lacks {counted(len(lacking), 'target')} under "
                    f"{evaluation.protocol.upper()}: {', '.join(lacking)}."
                )
        return sentences

    def _part(self, names: Iterable[str]) -> Benchmark:
        chosen, label = set(names), self.benchmark.label.partition(" (")[0]
        targets = [target for target in self.benchmark.targets if target.name in chosen]
        if len(targets) < len(self.wanted):
            label += f" ({len(targets)} of {len(self.wanted)})"
        return replace(self.benchmark, label=label, targets=targets)

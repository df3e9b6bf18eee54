"""A paper's tables, with its quoted figures beside the measured ones."""

from collections.abc import Mapping
from dataclasses import replace
from statistics import fmean

from pydantic.dataclasses import dataclass

from sotlab.core.errors import require
from sotlab.core.spelling import name_key
from sotlab.evaluation.comparison import Comparison, Entry
from sotlab.evaluation.protocols import Protocol
from sotlab.report.blocks import Cell, Number, Section, Table
from sotlab.report.paper.exhibit import Sheet, suffix
from sotlab.report.paper.results import PaperResults
from sotlab.report.score_tables import attribute_table

_PLACES = ("First", "Second", "Third", "Fourth", "Fifth")


@dataclass(frozen=True)
class SuccessByTarget:
    """The percentage of frames with an overlap above 0.5, and the speed."""

    quoted_columns: list[str]
    quoted: dict[str, list[float]]

    def __post_init__(self) -> None:
        for tracker, row in self.quoted.items():
            require(
                len(row) == len(self.quoted_columns),
                f"The quoted row of {tracker} does not fit quoted_columns. Give one number each.",
            )

    def fill(self, sheet: Sheet, paper_results: PaperResults) -> None:
        results = paper_results.under("ope")
        if not results:
            sheet.lacks("measured rows, since no tracker has boxes under OPE")
        rows = [
            (tracker, f"{tracker} (quoted)", dict(zip(self.quoted_columns, row, strict=True)))
            for tracker, row in self.quoted.items()
        ]
        rows += [(tracker, entry.name, _success_rates(entry)) for tracker, entry in results]
        order = [name_key(tracker) for tracker, _, _ in rows]
        rows.sort(key=lambda row: order.index(name_key(row[0])))

        at_hand = [target.name for target in paper_results.benchmark.targets]
        shared = [name for name in at_hand if all(name in values for _, _, values in rows)]
        columns = {name: [name] for name in paper_results.wanted}
        columns[f"Mean of {len(at_hand)}"] = at_hand
        caption = (
            "Frames with an overlap above 0.5, in %. Quoted rows are copied from the paper, "
            "published ones are scored here from outside boxes, and the others were run here. "
            f"Each speed is that of its own hardware. Mean of {len(at_hand)} covers the targets "
            "at hand, and is left out for a row that lacks one."
        )
        if 1 < len(shared) < len(at_hand):
            columns[f"Mean of {len(shared)}"] = shared
            caption += f" Mean of {len(shared)} covers those that all have: {', '.join(shared)}."
        columns["fps"] = ["fps"]
        cells: list[list[Cell]] = [
            [name, *(_mean(values, keys) for keys in columns.values())] for _, name, values in rows
        ]
        caption = paper_results.with_caveat(caption)
        sheet.blocks.append(Table(sheet.name(), caption, ["Tracker", *columns], cells))


@dataclass(frozen=True)
class SuccessByAttribute:
    """The five trackers with the best success AUC on each attribute's targets."""

    protocol: Protocol
    quoted_targets: dict[str, int]
    quoted: dict[str, dict[str, float]]

    def fill(self, sheet: Sheet, paper_results: PaperResults) -> None:
        comparisons = paper_results.comparisons(self.protocol)
        if not comparisons:
            sheet.lacks(f"measured rows, since no tracker has boxes under {self.protocol.upper()}")
            sheet.blocks.append(self._ranking(sheet.name(), None))
        elif untagged := [tag for tag in self.quoted if not _tagged(comparisons[0], tag)]:
            sheet.lacks(f"targets with the attributes {', '.join(untagged)}")
        for rank, comparison in enumerate(comparisons):
            scores = attribute_table(comparison, "success_auc", prefix="")
            scores = replace(scores, name=sheet.name("scores", suffix(rank)))
            ranking, scores = (
                replace(table, caption=paper_results.with_caveat(table.caption))
                for table in (self._ranking(sheet.name(suffix(rank)), comparison), scores)
            )
            details = Section(f"Every score: {comparison.title}", [scores], folded=True)
            sheet.blocks += [ranking, details]

    def _ranking(self, name: str, comparison: Comparison | None) -> Table:
        rows: list[list[Cell]] = []
        for tag, quoted in self.quoted.items():
            count = Number(self.quoted_targets.get(tag), digits=0)
            rows.append([f"{tag} (quoted)", count, *_best_five(quoted)])
            if comparison and (targets := _tagged(comparison, tag)):
                scores = {
                    entry.name: entry.evaluation.scores(targets)["success_auc"]
                    for entry in comparison.entries
                }
                rows.append([tag, Number(len(targets), digits=0), *_best_five(scores)])
        caption = (
            "Success AUC by attribute: the best trackers, up to five. Quoted rows are copied from "
            "the paper."
        )
        if comparison:
            caption += (
                f" The others are measured on {comparison.title}. Rows with different numbers of "
                "targets cannot be compared."
            )
        return Table(name, caption, ["Attribute", "Targets", *_PLACES], rows)


def _success_rates(entry: Entry) -> dict[str, float]:
    curves = entry.evaluation.by_target
    rates = {name: 100 * one.scores()["success_rate_50"] for name, one in curves.items()}
    return rates | ({"fps": entry.fps} if entry.fps else {})


def _mean(values: Mapping[str, float], keys: list[str]) -> Number:
    whole = all(key in values for key in keys)
    return Number(fmean(values[key] for key in keys) if whole else None, digits=2)


def _tagged(comparison: Comparison, tag: str) -> list[str]:
    return comparison.entries[0].evaluation.attributes.get(tag, [])


def _best_five(scores: Mapping[str, float]) -> list[str]:
    ranked = [f"{name} {scores[name]:.3f}" for name in sorted(scores, key=lambda n: -scores[n])]
    return (ranked + [""] * len(_PLACES))[: len(_PLACES)]

"""A comparison's scores as tables: overall, by attribute and by target."""

from dataclasses import replace
from itertools import chain

from sotlab.evaluation.comparison import Comparison, Entry
from sotlab.evaluation.confidence import foresight
from sotlab.evaluation.failures import LOST_OVERLAP
from sotlab.evaluation.long_term import LongTerm
from sotlab.evaluation.results import SPEEDS, Evaluation
from sotlab.evaluation.statistics import PerTarget
from sotlab.report.blocks import Cell, Number, Table, file_name
from sotlab.report.captions import coverage, has_seeds, interval_note
from sotlab.report.vocabulary import SCORES, attribute_title, usual_scores


def estimate(scores: PerTarget, key: str) -> Number:
    return Number(scores.mean(), SCORES[key].digits, scores.interval())


def behind_leader(entry: Entry, comparison: Comparison) -> Number:
    key, leader = comparison.headline, comparison.ranked()[0]
    difference = entry.evaluation.per_target()[key].minus(leader.evaluation.per_target()[key])
    return replace(estimate(difference, key), signed=True)


def overall_table(comparison: Comparison, prefix: str, with_gaps: bool) -> Table:
    entries = comparison.ranked()
    columns: dict[str, list[Cell]] = {"Tracker": [entry.name for entry in entries]}
    scores = {key: _across(entries, key, targets=None) for key in entries[0].evaluation.scores()}
    for key, numbers in scores.items():
        columns[SCORES[key].title] = [*numbers]
        if key == comparison.headline and with_gaps and len(entries) > 1:
            columns["Behind the first"] = ["", *(behind_leader(e, comparison) for e in entries[1:])]
    for key, title in zip(SPEEDS, ("fps", "fps side by side"), strict=True):
        if any(getattr(entry, key) for entry in entries):
            columns[title] = [Number(getattr(entry, key), digits=1) for entry in entries]
    caption = f"{coverage(comparison)} {interval_note(chain(*scores.values()))}"
    return Table.of_columns(f"{prefix}-scores", caption, columns)


def benchmarks_table(comparisons: list[Comparison]) -> Table:
    """Return the table of trackers by benchmarks, each with the scores that papers give for it."""
    names = list(dict.fromkeys(entry.name for one in comparisons for entry in one.entries))
    header, columns = ["Tracker"], []
    titles = [one.benchmark.label if one.protocol == "ope" else one.title for one in comparisons]
    for at, (one, title) in enumerate(zip(comparisons, titles, strict=True), start=1):
        scores = {entry.name: _all_scores(entry.evaluation) for entry in one.entries}
        place = f" [{at}]" * (titles.count(title) > 1)
        for key in usual_scores(one.benchmark.rules, one.protocol):
            if found := {name: Number(own[key]) for name, own in scores.items() if key in own}:
                found = dict(zip(found, _with_best(list(found.values()), key), strict=True))
                header.append(f"{title}{place}: {SCORES[key].title}")
                columns.append([found.get(name, Number(None)) for name in names])
    rows: list[list[Cell]] = [list(row) for row in zip(names, *columns, strict=True)]
    caption = (
        "Each benchmark is scored by its own rules, under OPE unless another protocol is named."
    )
    pooled = " Seeds are pooled." if any(map(has_seeds, comparisons)) else ""
    return Table("benchmarks", caption + pooled, header, rows)


def long_term_table(comparison: Comparison, prefix: str) -> Table | None:
    found = {one.name: own for one in comparison.ranked() if (own := one.evaluation.long_term)}
    if not found:
        return None
    columns: dict[str, list[Cell]] = {"Tracker": list(found)}
    for key, values in zip(LongTerm._fields, zip(*found.values(), strict=True), strict=True):
        numbers = list(map(Number, values))
        title = SCORES[key].title if key in SCORES else "At confidence"
        columns[title] = [*(_with_best(numbers, key) if key in SCORES else numbers)]
    caption = (
        "Long-term scores, at the confidence that gives each tracker its best F-score. Precision "
        "is the mean overlap of the frames that reach it. Recall spreads their overlap over all "
        f"frames that show the target. {coverage(comparison)}"
    )
    return Table.of_columns(f"{prefix}-long-term", caption, columns)


def confidence_table(comparison: Comparison, prefix: str) -> Table | None:
    rows: list[list[Cell]] = [
        [entry.name, *map(Number, found[:3]), Number(found.lost_frames, digits=0)]
        for entry in comparison.ranked()
        if (found := foresight(entry.evaluation))
    ]
    caption = (
        f"Does confidence tell a lost target, one with overlap under {LOST_OVERLAP}? AUROC is the "
        "chance that a lost frame has less confidence than a held one: 0.5 is guessing. Trackers "
        f"without confidences or without lost frames are left out. {coverage(comparison)}"
    )
    header = ["Tracker", "AUROC", "Mean when held", "Mean when lost", "Lost frames"]
    return Table(f"{prefix}-confidence", caption, header, rows) if rows else None


def attribute_table(comparison: Comparison, key: str, prefix: str) -> Table:
    entries = comparison.ranked()
    tags = entries[0].evaluation.attributes
    scores = {tag: _across(entries, key, targets) for tag, targets in tags.items()}
    rows: list[list[Cell]] = [
        [attribute_title(tag), Number(len(tags[tag]), digits=0), *scores[tag]] for tag in tags
    ]
    note = interval_note(chain(*scores.values()))
    caption = f"{SCORES[key].title} by attribute. {coverage(comparison)} {note}".rstrip()
    header = ["Attribute", "Targets", *(entry.name for entry in entries)]
    return Table(file_name(prefix, "attributes", key), caption, header, rows)


def target_tables(comparison: Comparison, prefix: str) -> list[Table]:
    """Return one table for a single tracker, or a table for each score for several."""
    entries = comparison.ranked()
    keys, targets = list(entries[0].evaluation.scores()), comparison.benchmark.targets

    def table(name: str, subject: str, titles: list[str], shown: list[str]) -> Table:
        rows: list[list[Cell]] = [
            [
                target.name,
                Number(len(target), digits=0),
                *(cell for key in shown for cell in _across(entries, key, [target.name])),
            ]
            for target in targets
        ]
        header = ["Target", "Frames", *titles]
        caption = f"{subject} by target. {coverage(comparison)}"
        return Table(file_name(prefix, "targets", name), caption, header, rows)

    if len(entries) == 1:
        return [table("", "Scores", [SCORES[key].title for key in keys], keys)]
    names = [entry.name for entry in entries]
    return [table(key, SCORES[key].title, names, [key]) for key in keys]


def _all_scores(evaluation: Evaluation) -> dict[str, float]:
    return evaluation.scores() | (evaluation.long_term._asdict() if evaluation.long_term else {})


def _across(entries: list[Entry], key: str, targets: list[str] | None) -> list[Number]:
    """Return one score of each tracker, with the best of several marked."""
    return _with_best(
        [estimate(one.evaluation.per_target(targets)[key], key) for one in entries], key
    )


def _with_best(numbers: list[Number], key: str) -> list[Number]:
    choose = max if SCORES[key].higher_is_better else min
    best = choose(numbers, key=lambda number: number.value or 0).text
    return [replace(one, best=len(numbers) > 1 and one.text == best) for one in numbers]

"""Where trackers lost their targets, in every run of every seed."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from sotlab.core.boxes import Floats
from sotlab.evaluation.comparison import Comparison, Entry
from sotlab.evaluation.failures import LOST_FRAMES, LOST_OVERLAP, Failure, find_failures
from sotlab.evaluation.protocols import Run
from sotlab.report.blocks import Block, Cell, Number, Section, Table
from sotlab.report.captions import coverage, has_runs, has_seeds

_OPEN_TABLE_ROWS = 15
_RULE = (
    f"A target counts as lost when overlap stays under {LOST_OVERLAP} for {LOST_FRAMES} frames, "
    "or until the end."
)


class Outcome(NamedTuple):
    """The overlaps and failures of one run."""

    seed: int | None
    """The run's seed, or None for imported results."""
    run: Run
    overlap: Floats
    failures: list[Failure]


Outcomes = Mapping[str, list[Outcome]]
"""The runs on one target, by tracker."""


def outcomes_by_target(comparison: Comparison) -> dict[str, Outcomes]:
    entries = comparison.ranked()
    return {
        target.name: {entry.name: list(_outcomes(entry, target.name)) for entry in entries}
        for target in comparison.benchmark.targets
    }


def mean_overlap(outcomes: Outcomes) -> float:
    """Pool each tracker's frames that have ground truth, and give all trackers the same weight."""
    pooled = [np.concatenate([one.overlap for one in runs]) for runs in outcomes.values()]
    return float(np.mean([np.nansum(one) / max(np.isfinite(one).sum(), 1) for one in pooled]))


def failure_section(comparison: Comparison, targets: dict[str, Outcomes], prefix: str) -> Section:
    blocks: list[Block] = [_count_table(comparison, targets, prefix)]
    every = _list_table(comparison, targets, prefix)
    if every.rows:
        blocks.append(Section("Every failure", [every], folded=len(every.rows) > _OPEN_TABLE_ROWS))
    return Section("Failures", blocks)


def _outcomes(entry: Entry, target: str) -> Iterator[Outcome]:
    seeds = entry.arm.seeds.items() if entry.arm else [(None, entry.evaluation)]
    for seed, evaluation in seeds:
        for one in evaluation.runs[target]:
            overlap = one.measures(evaluation.benchmark.rules).overlap
            yield Outcome(seed, one.run, overlap, find_failures(overlap))


def _count_table(comparison: Comparison, targets: dict[str, Outcomes], prefix: str) -> Table:
    rows: list[list[Cell]] = []
    for entry in comparison.ranked():
        runs = [one.failures for outcomes in targets.values() for one in outcomes[entry.name]]
        counts = (
            len(runs),
            sum(not failures for failures in runs),
            sum(failures[-1].found_at is None for failures in runs if failures),
            sum(map(len, runs)),
        )
        rows.append([entry.name, *map(_whole, counts)])
    caption = f"A run is one pass of a tracker over one target. {_RULE} {coverage(comparison)}"
    header = ["Tracker", "Runs", "Runs never lost", "Runs lost at the end", "Failures"]
    return Table(f"{prefix}-failure-counts", caption, header, rows)


def _list_table(comparison: Comparison, targets: dict[str, Outcomes], prefix: str) -> Table:
    records: list[dict[str, Cell]] = [
        {"Target": target, "Tracker": tracker, **_failure_cells(outcome, failure)}
        for target, outcomes in targets.items()
        for tracker, runs in outcomes.items()
        for outcome in runs
        for failure in outcome.failures
    ]
    header = [
        *("Target", "Tracker"),
        *(["Seed"] if has_seeds(comparison) else []),
        *(["Run"] if has_runs(comparison) else []),
        *("Lost at frame", "Found at frame", "Frames lost"),
    ]
    rows = [[record[title] for title in header] for record in records]
    return Table(f"{prefix}-failures", f"{_RULE} {coverage(comparison)}", header, rows)


def _failure_cells(outcome: Outcome, failure: Failure) -> dict[str, Cell]:
    frames = outcome.run.sequence.frame_numbers
    return {
        "Seed": _whole(outcome.seed),
        "Run": _whole(outcome.run.number + 1),  # The files of boxes also count from 1.
        "Lost at frame": _whole(frames[failure.lost_at]),
        "Found at frame": "never" if failure.found_at is None else _whole(frames[failure.found_at]),
        "Frames lost": _whole(failure.frames),
    }


def _whole(number: int | None) -> Number:
    return Number(None if number is None else int(number), digits=0)

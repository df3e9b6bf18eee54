"""Scores other toolkits' results on the benchmarks of a report."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from sotlab.core.errors import listing, require
from sotlab.core.spelling import squeezed
from sotlab.evaluation.exchange.locating import Source, find_sources, folder_names
from sotlab.evaluation.protocols import ChosenBenchmark
from sotlab.runs.reading import StoredRun, open_results

Benchmarks = Mapping[str, ChosenBenchmark]
"""By the user's names for them. The first has none."""


def outside_runs(place: Path, benchmarks: Benchmarks, required: bool = True) -> list[StoredRun]:
    """Return a run for each tracker and benchmark that has results at or under a place."""
    require(
        bool(benchmarks) or not required,
        f"runs: {place} holds no run of sotlab. If it holds a tracker's boxes, add the benchmark "
        "to score them on, as in benchmark=otb benchmark.root=DIR.",
    )
    runs = []
    for key, chosen in benchmarks.items():
        others = {
            name
            for other, (benchmark, _) in benchmarks.items()
            if other != key
            for name in (squeezed(other), *folder_names(benchmark))
        }
        sources = find_sources(place, chosen, key, others)
        # Reading the folder itself tells best what is wrong with it.
        for source in sources or [Source(place.name, [place])] * (required and not others):
            folder = source.folders[0] / (source.in_file_names or "")
            runs.append(StoredRun(folder, open_results(source, chosen)))
    labels = listing((one.benchmark.label for one in benchmarks.values()), separator=" or ")
    require(
        bool(runs) or not required,
        f"runs: {place} has no results for most targets of {labels}. Name a tracker's folder.",
    )
    return runs


def joined_by_tracker(runs: list[StoredRun]) -> list[StoredRun]:
    """Make one tracker of outside results that have the same name, and different benchmarks."""
    joined: list[StoredRun] = []
    for run in runs:
        for at, earlier in enumerate(joined):
            is_namesake = earlier.entry.name == run.entry.name
            is_new = all(
                one.evaluation.scope != run.entry.evaluation.scope for one in earlier.entries
            )
            if is_namesake and is_new and not (earlier.experiment or run.experiment):
                joined[at] = replace(earlier, further=(*earlier.further, *run.entries))
                break
        else:
            joined.append(run)
    return joined

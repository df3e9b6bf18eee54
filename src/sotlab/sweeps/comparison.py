"""Compares the runs in some folders, with the seeds of each arm pooled."""

from dataclasses import replace
from pathlib import Path

from sotlab.core.errors import SotlabError, counted, listing, require
from sotlab.core.progress import console
from sotlab.core.run_files import ResultFile
from sotlab.evaluation.comparison import Comparison, Entry, common_part, compare
from sotlab.evaluation.protocols import ChosenBenchmark
from sotlab.report.terminal import print_comparison
from sotlab.runs.reading import StoredRun, find_runs, is_finished, is_run, open_results, open_run
from sotlab.runs.results import write_page
from sotlab.runs.spec import RunSpec
from sotlab.sweeps.arms import gather


def compare_runs(
    places: list[Path], spec: RunSpec, chosen: ChosenBenchmark | None = None
) -> tuple[list[Comparison], list[str]]:
    """Return the comparisons, and notes on what a reader must know about the choice of runs."""
    notes: list[str] = []
    runs: dict[Path, StoredRun] = {}
    for place in places:
        folders = _expand(place, notes)
        found = [_open(folder, chosen, spec.config["cache_dir"]) for folder in folders]
        for run in sorted(found, key=lambda run: (run.folder.parent, run.number)):
            runs.setdefault(run.folder, run)
    entries = gather(list(runs.values()), spec.config["sweep"]["baseline"], notes)
    if chosen:
        entries = [_narrowed(entry, chosen, notes) for entry in entries]
    margin = spec.config["sweep"]["margin"]
    return [replace(one, margin=margin) for one in compare(entries)], notes


def present(spec: RunSpec, comparisons: list[Comparison], notes: list[str]) -> None:
    for comparison in comparisons:
        print_comparison(comparison)
    for note in notes:
        console.print(note)
    write_page(spec, comparisons, notes)


def _expand(place: Path, notes: list[str]) -> list[Path]:
    """List the finished runs at a place, or else the place itself."""
    require(place.is_dir(), f"runs: {place} is not a folder. Name output folders of runs.")
    found = find_runs(place)
    finished = [run.resolve() for run in found if is_finished(run)]
    withheld = any((run / ResultFile.SUBMISSION).exists() for run in found)
    cause = "Its ground truth is withheld." if withheld else "Let a run that tracks finish."
    require(bool(finished) or not found, f"runs: {place} has no scores, in a metrics.json. {cause}")
    if unfinished := [run.name for run in found if not is_finished(run)]:
        notes.append(
            f"Left out of {place.resolve().name}, since they failed or have not finished: "
            f"{listing(unfinished, separator='; ')}."
        )
    return finished or [place.resolve()]


def _open(folder: Path, chosen: ChosenBenchmark | None, cache_dir: str) -> StoredRun:
    if is_run(folder):
        return open_run(folder, cache_dir, chosen.benchmark if chosen else None)
    if chosen:
        return open_results(folder, chosen.benchmark, chosen.protocol)
    raise SotlabError(
        f"runs: {folder} holds no run of sotlab. If it holds a tracker's boxes, add the benchmark "
        "to score them on, as in benchmark=otb benchmark.root=DIR."
    )


def _narrowed(entry: Entry, chosen: ChosenBenchmark, notes: list[str]) -> Entry:
    benchmark = chosen.benchmark
    shared = common_part(benchmark, entry.evaluation.benchmark)
    if shared is None:
        raise SotlabError(
            f"runs: {entry.name} has no target of {benchmark.label} with the same ground truth. "
            "Leave out the run, or the benchmark settings."
        )
    kept = {target.name for target in shared.targets}
    if lacking := [target.name for target in benchmark.targets if target.name not in kept]:
        notes.append(
            f"{entry.name} ({entry.evaluation.protocol.upper()}) lacks "
            f"{counted(len(lacking), 'target')} of {benchmark.label}, or was scored on other "
            f"ground truth there: {listing(lacking)}."
        )
    return entry.on(shared)

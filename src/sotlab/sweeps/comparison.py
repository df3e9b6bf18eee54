"""Compares the runs in some folders, with the seeds of each arm pooled."""

from dataclasses import replace
from pathlib import Path

from sotlab.core.datasets import Benchmark
from sotlab.core.errors import SotlabError, counted, listing, require
from sotlab.core.run_files import ResultFile
from sotlab.core.settings import Settings
from sotlab.evaluation.comparison import Comparison, Entry, common_part, compare
from sotlab.evaluation.pooling import Pool, pools_of
from sotlab.evaluation.protocols import protocol_title
from sotlab.report.arms import SweepSummary
from sotlab.report.contents import Contents
from sotlab.report.effects import Effects
from sotlab.report.terminal import print_contents
from sotlab.runs.reading import StoredRun, find_runs, is_finished, is_run, open_run
from sotlab.runs.results import write_page
from sotlab.runs.spec import RunSpec
from sotlab.sweeps.arms import gather
from sotlab.sweeps.outside_results import Benchmarks, joined_by_tracker, outside_runs

COMPARISON_SETTINGS = tuple(
    f"sweep.{key}" for key in ("baseline", "names", "measure", "pool", "margin")
)


def compare_runs(
    places: list[Path], spec: RunSpec, benchmarks: Benchmarks | None = None
) -> Contents:
    """Compare on the named `benchmarks`, or else on whatever the runs were scored on."""
    benchmarks, notes = benchmarks or {}, list[str]()
    runs: dict[tuple[Path, str], StoredRun] = {}
    for place in places:
        for run in _runs_at(place, benchmarks, spec.config["cache_dir"], notes):
            runs.setdefault((run.folder, run.entry.evaluation.scope), run)
    sweep = spec.config["sweep"]
    baseline = sweep["names"].get(sweep["baseline"], sweep["baseline"])
    found = list(runs.values())
    found = joined_by_tracker(found) if len(benchmarks) > 1 else found
    entries = gather(found, baseline, sweep["names"], notes)
    comparisons = _on_benchmarks(entries, benchmarks, notes) if benchmarks else compare(entries)
    summaries = _summaries(pools_of(comparisons, sweep["pool"]), sweep, notes)
    return Contents(comparisons, notes, list(map(Effects, summaries)))


def present(spec: RunSpec, contents: Contents) -> None:
    print_contents(contents)
    write_page(spec, contents)


def _summaries(pools: list[Pool], sweep: Settings, notes: list[str]) -> list[SweepSummary]:
    """Let multi-start runs judge the arms whose OPE scores they accompany."""
    summaries, judges = [], [one for one in pools if one.protocol == "multistart"]
    used: list[Pool] = []
    for pool in (one for one in pools if one.protocol != "multistart"):
        is_measured = pool.protocol == "ope" and sweep["measure"] == "multistart"
        judge = next(filter(pool.has_same_runs, judges), None) if is_measured else None
        if is_measured and judges and not judge:
            notes.append(
                f"The verdicts on {pool.title} rest on OPE, since not all of its runs have the "
                "same multi-start runs. task=evaluate trained=DIR sweep.measure=multistart "
                "can make them."
            )
        used += [judge] if judge else []
        own = SweepSummary(pool, sweep["margin"])
        summaries.append(SweepSummary(judge, sweep["margin"], ope=own) if judge else own)
    alone = (one for one in judges if not any(one is other for other in used))
    return [*summaries, *(SweepSummary(one, sweep["margin"]) for one in alone)]


def _runs_at(
    place: Path, benchmarks: Benchmarks, cache_dir: str, notes: list[str]
) -> list[StoredRun]:
    """Open the finished runs at a place, and the results of other toolkits."""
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
    if not finished:
        return outside_runs(place.resolve(), benchmarks)
    first = next((one.benchmark for one in benchmarks.values()), None)
    runs = (open_run(folder, cache_dir, first) for folder in finished)
    beside = [] if is_run(place) else outside_runs(place.resolve(), benchmarks, required=False)
    return [*sorted(runs, key=lambda run: (run.folder.parent, run.number)), *beside]


def _on_benchmarks(
    entries: list[Entry], benchmarks: Benchmarks, notes: list[str]
) -> list[Comparison]:
    """Compare on each benchmark, and drop a tracker's results on others.

    OTB and TC128 share 33 targets, so an entry serves only those that it covers best.
    """
    names, wanted = (
        dict.fromkeys(one.name for one in entries),
        [one for one, _ in benchmarks.values()],
    )
    shares = {entry: [_share_of(one, entry) for one in wanted] for entry in entries}
    comparisons = []
    for at, benchmark in enumerate(wanted):
        serving = [entry for entry, own in shares.items() if own[at] == max(own)]
        comparisons += compare(kept := _narrowed(serving, benchmark, notes))
        if lacking := [name for name in names if all(one.name != name for one in kept)]:
            notes.append(f"There are no results on {benchmark.label} for {listing(lacking)}.")
    labels = listing((one.benchmark.label for one in benchmarks.values()), separator=" or ")
    for name in names.keys() - {entry.name for one in comparisons for entry in one.entries}:
        raise SotlabError(
            f"runs: {name} has no target of {labels} with the same ground truth. "
            "Leave out the run, or the benchmark settings."
        )
    return comparisons


def _share_of(benchmark: Benchmark, entry: Entry) -> float:
    shared = common_part(benchmark, entry.evaluation.benchmark)
    return len(shared.targets) / len(benchmark.targets) if shared else 0


def _narrowed(entries: list[Entry], benchmark: Benchmark, notes: list[str]) -> list[Entry]:
    narrowed: dict[tuple[str, str], Entry] = {}
    for entry in entries:
        if shared := common_part(benchmark, entry.evaluation.benchmark):
            # Only the entry's own targets say where its multi-start runs began.
            own = {one.name: one.anchors for one in entry.evaluation.benchmark.targets}
            targets = [replace(one, anchors=own[one.name]) for one in shared.targets]
            part = entry.on(replace(shared, targets=targets))
            narrowed.setdefault((entry.name, part.evaluation.scope), part)
    for entry in narrowed.values():
        if lacking := [
            one.name for one in benchmark.targets if one.name not in entry.evaluation.runs
        ]:
            notes.append(
                f"{entry.name} ({protocol_title(entry.evaluation.protocol)}) lacks "
                f"{counted(len(lacking), 'target')} of {benchmark.label}, or was scored on other "
                f"ground truth there: {listing(lacking)}."
            )
    return list(narrowed.values())

"""task=report: compare runs, sweeps and scored results on one page."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from pydantic import Field

from sotlab.core.errors import SotlabError, listing, require
from sotlab.core.progress import console
from sotlab.core.settings import checked
from sotlab.datasets.folders import find_marked
from sotlab.evaluation.comparison import Entry, common_part, compare
from sotlab.tasks.benchmarks import ChosenBenchmark, data_for_benchmark, open_benchmark
from sotlab.tasks.job import Job
from sotlab.tasks.output_folder import refuse_used_folder
from sotlab.tasks.publishing import publish
from sotlab.tasks.stored_runs import is_finished, is_run, open_results, open_run
from sotlab.tasks.summary import print_comparison

# outputs/<date>/<time>/<job of a sweep>
_DEEPEST_RUN = 3


@checked
def report(job: Job, runs: Annotated[list[str | int], Field(min_length=1)]) -> None:
    job = job.only(*data_for_benchmark(job), "benchmark", "runs", "report")
    require(job.config.report.enabled, "report.enabled=false leaves task=report nothing to do.")
    refuse_used_folder(job.folder)
    chosen = open_benchmark(job) if job.chose_videos("benchmark") else None
    folders = [found for run in runs for found in _expand(Path(str(run)).expanduser())]
    folders = list(dict.fromkeys(folder.resolve() for folder in folders))
    entries = [_open(folder, chosen, job.config.cache_dir) for folder in folders]
    comparisons = compare(_with_distinct_names(entries, folders))
    for comparison in comparisons:
        print_comparison(comparison)
    publish(job, comparisons)


def _expand(folder: Path) -> list[Path]:
    """The folder itself, or the finished runs within it."""
    require(folder.is_dir(), f"runs: {folder} is not a folder. Name output folders of runs.")
    if is_run(folder):
        require(is_finished(folder), f"runs: {folder} has no metrics.json. Let its run finish.")
        return [folder]
    inner = find_marked(folder, "run.json".__eq__, _DEEPEST_RUN)
    finished = [run for run in inner if is_finished(run)]
    require(bool(finished) or not inner, f"runs: no run in {folder} has finished. Let one finish.")
    if unfinished := [run for run in inner if run not in finished]:
        console.print(f"Left out, since they have not finished: {listing(unfinished)}.")
    return finished or [folder]


def _open(folder: Path, chosen: ChosenBenchmark | None, cache_dir: str) -> Entry:
    if chosen is None:
        require(
            is_run(folder),
            f"runs: {folder} holds no run of sotlab. If it holds a tracker's boxes, add the "
            "benchmark to score them on, as in benchmark=otb benchmark.root=DIR.",
        )
        return open_run(folder, cache_dir)
    if not is_run(folder):
        return open_results(folder, chosen.benchmark, chosen.protocol)
    entry = open_run(folder, cache_dir, chosen.benchmark)
    if shared := common_part(chosen.benchmark, entry.evaluation.benchmark):
        return entry.on(shared)
    raise SotlabError(
        f"runs: {folder} has no target of {chosen.benchmark.label} with the same ground truth. "
        "Leave out the run, or the benchmark settings."
    )


def _with_distinct_names(entries: list[Entry], folders: list[Path]) -> list[Entry]:
    """Namesakes under one protocol get as much of their folders' paths as tells them apart."""
    names = [entry.name for entry in entries]
    for depth in range(1, max(len(folder.parts) for folder in folders) + 1):
        keys = [(name, one.evaluation.protocol) for name, one in zip(names, entries, strict=True)]
        counts = Counter(keys)
        for index, (entry, folder) in enumerate(zip(entries, folders, strict=True)):
            if counts[keys[index]] > 1:
                names[index] = f"{entry.name} ({'/'.join(folder.parts[-depth:])})"
    return [replace(entry, name=name) for entry, name in zip(entries, names, strict=True)]

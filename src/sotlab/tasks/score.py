"""task=score: score saved boxes, ours or anyone's. It needs neither frames nor PyTorch."""

from dataclasses import replace
from pathlib import Path

from sotlab.config.benchmarks import open_benchmark
from sotlab.config.job import Job
from sotlab.core.errors import listing, require
from sotlab.core.files import exists
from sotlab.core.run_files import ResultFile
from sotlab.core.settings import checked
from sotlab.core.spelling import squeezed
from sotlab.datasets.integrity import fingerprint
from sotlab.evaluation.exchange.importing import import_results
from sotlab.evaluation.exchange.locating import Source, find_sources
from sotlab.evaluation.metrics_file import read_metrics
from sotlab.evaluation.protocols import ChosenBenchmark
from sotlab.evaluation.storage import read_benchmark, with_stored_confidences, write_trajectory
from sotlab.report.terminal import print_evaluation
from sotlab.runs.folder import refuse_used_folder
from sotlab.runs.log import log_scored_results
from sotlab.runs.reading import is_finished, is_run, name_in
from sotlab.runs.record import write_record
from sotlab.runs.results import RESULT_SETTINGS, report_run, store_scores


@checked
def score(job: Job, results: str | int) -> None:
    folder = Path(str(results)).expanduser().resolve()
    cause = "is a file" if exists(folder) else "does not exist"
    require(folder.is_dir(), f"results={results} {cause}. Name a folder of one tracker's results.")
    refuse_used_folder(job.folder)
    benchmark, protocol = chosen = open_benchmark(job)
    job.take(*RESULT_SETTINGS)
    is_logged = job.config["wandb"]["mode"] and job.take("wandb")
    job.refuse_unread()

    if folder.name == ResultFile.BOXES and is_run(folder.parent):
        folder = folder.parent
    given, name = None if job.config["name"] is None else str(job.config["name"]), folder.name
    if is_run(folder):
        has_rules = (folder / ResultFile.BENCHMARK).exists()
        origin = read_benchmark(folder).rules.origin if has_rules else None
        evaluation = import_results([folder / ResultFile.BOXES], benchmark, protocol, origin=origin)
        whole = [with_stored_confidences(folder, one) for one in evaluation.trajectories]
        evaluation = replace(evaluation, trajectories=whole)
        name = name_in(read_metrics(folder)) if is_finished(folder) else name
    else:
        name, folders, _ = _only_source(folder, chosen, given)
        evaluation = import_results(folders, benchmark, protocol, given)
    write_record(run := job.describe(fingerprints={"benchmark": fingerprint(benchmark.targets)}))
    for trajectory in evaluation.trajectories:
        write_trajectory(job.folder, trajectory, benchmark.rules)
    store_scores(run, evaluation, tracker=given or name)
    print_evaluation(evaluation, job.folder)
    report_run(run)
    if is_logged:
        log_scored_results(run, evaluation, given or name)


def _only_source(folder: Path, chosen: ChosenBenchmark, name: str | None) -> Source:
    """Find the one tracker under a folder. Faults in its files are told as they are read."""
    sources = find_sources(folder, chosen)
    if all(one.folders == [folder] for one in sources):
        return Source(folder.name, [folder])
    named = [one for one in sources if squeezed(one.name) == squeezed(name or "")] or sources
    require(
        len(named) == 1,
        f"{folder} holds results of several trackers: {listing((one.name for one in named), 40)}. "
        f"Choose one with name=NAME, or compare all with task=report runs=[{folder}].",
    )
    return named[0]

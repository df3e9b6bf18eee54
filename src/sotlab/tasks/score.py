"""task=score: score saved boxes, ours or anyone's. It needs neither frames nor PyTorch."""

from pathlib import Path

from sotlab.core.errors import require
from sotlab.core.settings import checked
from sotlab.datasets.integrity import fingerprint
from sotlab.evaluation.exchange.importing import import_results
from sotlab.evaluation.metrics_file import read_metrics
from sotlab.evaluation.storage import BENCHMARK_FILE, read_benchmark, write_trajectory
from sotlab.tasks.benchmarks import data_for_benchmark, open_benchmark
from sotlab.tasks.job import Job
from sotlab.tasks.output_folder import refuse_used_folder
from sotlab.tasks.publishing import report_run, store_scores
from sotlab.tasks.record import write_record
from sotlab.tasks.stored_runs import is_finished, is_run, name_in
from sotlab.tasks.summary import print_evaluation


@checked
def score(job: Job, results: str | int) -> None:
    job = job.only(*data_for_benchmark(job), "benchmark", "results", "name", "report")
    folder = Path(str(results)).expanduser().resolve()
    cause = "is a file" if folder.exists() else "does not exist"
    require(folder.is_dir(), f"results={results} {cause}. Name a folder of one tracker's results.")
    refuse_used_folder(job.folder)
    if folder.name == "boxes" and is_run(folder.parent):
        folder = folder.parent
    benchmark, protocol, _ = open_benchmark(job)
    name = folder.name
    if is_run(folder):
        stored = read_benchmark(folder).rules.origin if (folder / BENCHMARK_FILE).exists() else None
        evaluation = import_results(folder / "boxes", benchmark, protocol, origin=stored)
        name = name_in(read_metrics(folder)) if is_finished(folder) else name
    else:
        evaluation = import_results(folder, benchmark, protocol, job.name)

    write_record(job, [], {"fingerprints": {"benchmark": fingerprint(benchmark.targets)}})
    for trajectory in evaluation.trajectories:
        write_trajectory(job.folder, trajectory, benchmark.rules)
    store_scores(job, evaluation, tracker=job.name or name)
    print_evaluation(evaluation, job.folder)
    report_run(job)

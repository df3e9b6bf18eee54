"""What every task that scores boxes leaves behind: scores, exports and a report."""

from collections.abc import Mapping

from sotlab.core.progress import console
from sotlab.evaluation.comparison import Comparison, compare
from sotlab.evaluation.exchange.exporting import export
from sotlab.evaluation.metrics_file import write_metrics
from sotlab.evaluation.results import Evaluation
from sotlab.evaluation.storage import write_benchmark
from sotlab.tasks.job import Job
from sotlab.tasks.stored_runs import open_run


def store_scores(
    job: Job, evaluation: Evaluation, tracker: str, notes: Mapping[str, object] | None = None
) -> None:
    export(job.folder, evaluation)
    if not evaluation.benchmark.withheld:
        write_benchmark(job.folder, evaluation.benchmark)
        names = {"tracker": tracker, "name": job.name or tracker}
        write_metrics(job.folder, evaluation, {**names, **(notes or {})})


def report_run(job: Job) -> None:
    """From the folder's files, so that it is the report that task=report would make of them."""
    if job.config.report.enabled and not (job.folder / "report.html").exists():
        publish(job, compare([open_run(job.folder, job.config.cache_dir).entry]), [])


def publish(job: Job, comparisons: list[Comparison], notes: list[str]) -> None:
    # Imported here, so that a run without a report does not wait for Matplotlib.
    from sotlab.report.page import write_report

    page = write_report(job.folder, comparisons, notes, job.config.report.max_targets)
    console.print(f"Report: {page}")

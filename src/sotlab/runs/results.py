"""What every task that scores boxes leaves behind: scores, exports and a report."""

from sotlab.core.progress import console
from sotlab.core.run_files import ResultFile
from sotlab.evaluation.comparison import compare
from sotlab.evaluation.exchange.exporting import export
from sotlab.evaluation.metrics_file import write_metrics
from sotlab.evaluation.results import Evaluation
from sotlab.evaluation.storage import write_benchmark
from sotlab.report.contents import Contents
from sotlab.runs.reading import open_run
from sotlab.runs.spec import RunSpec

RESULT_SETTINGS = ("name", "report")
"""A task that stores scores reads these."""


def store_scores(run: RunSpec, evaluation: Evaluation, tracker: str, **notes: object) -> None:
    export(run.folder, evaluation)
    if not evaluation.benchmark.withheld:
        write_benchmark(run.folder, evaluation.benchmark)
        name = tracker if run.config["name"] is None else str(run.config["name"])
        write_metrics(run.folder, evaluation, {"tracker": tracker, "name": name, **notes})


def report_run(run: RunSpec, anew: bool = False) -> None:
    """Make the report from the folder's files, exactly as task=report would."""
    is_scored, has_page = (
        (run.folder / name).exists() for name in (ResultFile.METRICS, ResultFile.PAGE)
    )
    if run.config["report"]["enabled"] and is_scored and (anew or not has_page):
        entries = open_run(run.folder, run.config["cache_dir"]).entries
        write_page(run, Contents(compare(list(entries))))


def write_page(run: RunSpec, contents: Contents) -> None:
    from sotlab.report.page import write_report  # Without a report, nobody waits for Matplotlib.

    page = write_report(run.folder, contents, run.config["report"]["max_targets"])
    console.detail(f"Report: {page}")

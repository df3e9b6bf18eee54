"""task=report: compare runs, sweeps and scored results on one page."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from sotlab.config.benchmarks import open_benchmark, open_others
from sotlab.config.datasets import is_chosen
from sotlab.config.job import Job
from sotlab.core.errors import require
from sotlab.core.settings import checked
from sotlab.runs.folder import refuse_used_folder
from sotlab.sweeps.comparison import COMPARISON_SETTINGS, compare_runs, present
from sotlab.sweeps.summary import log_summary


@checked
def report(job: Job, runs: Annotated[list[str | int], Field(min_length=1)]) -> None:
    require(job.take("report")["enabled"], "report.enabled=false leaves task=report nothing to do.")
    refuse_used_folder(job.folder)
    chosen = {"": open_benchmark(job)} if is_chosen(job, "benchmark") else {}
    chosen |= open_others(job)
    job.take(*COMPARISON_SETTINGS, "wandb")
    job.refuse_unread()

    spec = job.describe()
    contents = compare_runs([Path(str(run)).expanduser() for run in runs], spec, chosen)
    present(spec, contents)
    if job.config["wandb"]["mode"]:
        log_summary(spec, contents)

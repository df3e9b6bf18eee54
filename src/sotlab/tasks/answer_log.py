"""Sends a sweep's table and plots to W&B, as one more run in the sweep's group."""

import csv

from sotlab.core.frames import read_frame
from sotlab.evaluation.comparison import Comparison
from sotlab.report.arms import Answer
from sotlab.tasks.job import Job
from sotlab.tasks.parts import configure


def log_answers(job: Job, comparisons: list[Comparison]) -> None:
    """Without a verdict to give, the table would only repeat W&B's own table of runs."""
    if not any(one.is_worth_giving and one.is_tested for one in map(Answer, comparisons)):
        return
    # Imported here, since it brings PyTorch along.
    from sotlab.training.logbook import Logbook

    settings, name = job.settings("wandb"), job.folder.name
    settings |= {"group": settings["group"] or name, "name": f"{settings['name'] or name}/answer"}
    logbook = configure("wandb", Logbook, settings, folder=job.folder)
    with logbook.open({"overrides": job.overrides}, job_type="answer"):
        for path in sorted(job.folder.glob("report/tables/*-arms.csv")):
            with path.open(newline="", encoding="utf-8") as file:
                header, *rows = csv.reader(file, quoting=csv.QUOTE_NONNUMERIC)
            cells = [[None if cell == "" else cell for cell in row] for row in rows]
            logbook.table(f"answer/{path.stem}", header, cells)
        for path in sorted(job.folder.glob("report/figures/*-arms-*.png")):
            logbook.picture(path.stem, read_frame(path))

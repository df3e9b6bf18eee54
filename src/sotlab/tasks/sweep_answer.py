"""What a sweep leaves in its own folder when it ends."""

import shutil

from filelock import FileLock

from sotlab.tasks.answer_log import log_answers
from sotlab.tasks.job import Job
from sotlab.tasks.report import compare_runs, present
from sotlab.tasks.stored_runs import find_runs, is_finished


def write_answer(sweep: Job) -> None:
    """It covers every finished job in the folder, so it replaces an answer that covered fewer."""
    folder = sweep.folder
    if not any(map(is_finished, find_runs(folder))):
        return
    with FileLock(folder / ".locks/answer"):
        comparisons, notes = compare_runs([folder], sweep)
        earlier = _tables(sweep)
        shutil.rmtree(folder / "report", ignore_errors=True)
        present(sweep, comparisons, notes)
        if _tables(sweep) != earlier:
            log_answers(sweep, comparisons)


def _tables(sweep: Job) -> list[bytes]:
    return [file.read_bytes() for file in sorted(sweep.folder.glob("report/tables/*-arms.csv"))]

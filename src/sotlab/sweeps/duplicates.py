"""An experiment is trained once: not again in its own folder, and not twice in a sweep."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from filelock import FileLock

from sotlab.core.datasets import HELD_OUT
from sotlab.core.digests import text_digest
from sotlab.core.errors import SotlabError
from sotlab.core.files import copy_file, write_json
from sotlab.core.progress import console
from sotlab.core.run_files import SWEEP_LOCKS, WANDB, RecordFile, ResultFile, WorkFile
from sotlab.evaluation.metrics_file import read_metrics
from sotlab.runs.log import opened
from sotlab.runs.reading import find_runs, is_finished, open_run
from sotlab.runs.record import read_record, record_start
from sotlab.runs.result_log import log_result
from sotlab.runs.resume import changes_since, claim_folder
from sotlab.runs.spec import PlaceInSweep, RunSpec

_WRITTEN_ANEW = (RecordFile.RUN, WorkFile.CONFIG, ResultFile.METRICS)
_NOT_COPIED = (".*", *_WRITTEN_ANEW, WANDB, f"{ResultFile.REPORT}*", ResultFile.EVALUATIONS)


@contextmanager
def unless_done(run: RunSpec) -> Iterator[bool]:
    """Lock the folder, and yield whether there is training to do. If not, it has the results."""
    with claim_folder(run) as resumes:
        if is_finished(run.folder):
            score = read_metrics(run.folder)["success_auc"]
            console.print(f"Finished before, with success AUC {score:.3f}: {run.folder}")
            yield False
        elif run.sweep is None:
            yield True
        else:
            experiment = text_digest([json.dumps(run.identity, sort_keys=True)])[:16]
            # A duplicate that runs in parallel waits here for the result.
            with FileLock(run.sweep.folder / SWEEP_LOCKS / experiment):
                has_own_work = resumes and "same_as" not in read_record(run.folder)
                if original := None if has_own_work else _find_original(run, run.sweep):
                    console.print(f"The same experiment as {original}, whose results it takes.")
                    _copy_results(original, run)
                yield original is None


def _find_original(run: RunSpec, sweep: PlaceInSweep) -> Path | None:
    for place in (sweep.folder, *sweep.reuse):
        for folder in filter(is_finished, find_runs(place)):
            with suppress(SotlabError):  # A damaged run is passed over.
                record = read_record(folder)
                # In float32 too, a GPU rounds its convolutions far more than a CPU.
                is_alike = record.get("accelerator") == run.hardware["accelerator"]
                if is_alike and not changes_since(record, run, sweep.values):
                    return folder
    return None


def _copy_results(original: Path, run: RunSpec) -> None:
    record, metrics, logger = read_record(original), read_metrics(original), run.make_logger()
    facts = {key: record[key] for key in (*run.hardware, *run.facts, "identity", "modules")}
    record_start(replace(run, hardware={}, facts=facts), same_as=str(original))
    ignore = shutil.ignore_patterns(*_NOT_COPIED)
    shutil.copytree(
        original, run.folder, ignore=ignore, copy_function=copy_file, dirs_exist_ok=True
    )
    with opened(logger, run, same_as=original.name):
        evaluation = open_run(original, run.config["cache_dir"]).entry.evaluation
        logger.by_epoch |= {HELD_OUT, evaluation.benchmark.name}
        logger.replay()
        for role, scores in metrics["epochs"].items():
            logger.summarise(role, scores)
        log_result(run, logger, evaluation)
    write_json(run.folder / ResultFile.METRICS, metrics)

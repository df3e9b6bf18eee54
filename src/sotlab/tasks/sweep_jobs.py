"""An experiment is trained once: not again in its own folder, and in a sweep not for a twin."""

import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from sotlab.core.digests import text_digest
from sotlab.core.errors import SotlabError
from sotlab.core.files import copy_file, write_json
from sotlab.core.progress import console
from sotlab.evaluation.metrics_file import METRICS_FILE, read_metrics
from sotlab.tasks.identity import anywhere
from sotlab.tasks.job import Job
from sotlab.tasks.parts import Part, Settings
from sotlab.tasks.record import full_config, read_record, record_start
from sotlab.tasks.resume import claim_folder
from sotlab.tasks.stored_runs import find_runs, is_finished
from sotlab.training.logbook import Logbook

_FACTS = ("device", "ranks", "threads", "precision", "fingerprints", "identity")
_NOT_COPIED = (".*", "run.json", "config.yaml", METRICS_FILE, "wandb", "report*")


@contextmanager
def unless_done(
    job: Job, identity: Settings, parts: Iterable[Part], logbook: Logbook
) -> Iterator[bool]:
    """Locks the folder, and yields whether there is training to do. If not, it has the results."""
    with claim_folder(job, identity) as began:
        if is_finished(job.folder):
            score = read_metrics(job.folder)["success_auc"]
            console.print(f"Finished before, with success AUC {score:.3f}: {job.folder}")
            yield False
        elif job.sweep is None:
            yield True
        else:
            experiment = text_digest([json.dumps(identity, sort_keys=True)])[:16]
            # A parallel twin waits here for the result.
            with FileLock(job.sweep.folder / ".locks" / experiment):
                has_own_work = began and "same_as" not in read_record(job.folder)
                places = [] if has_own_work else [job.sweep.folder, *job.sweep.reuse]
                if twin := _find_twin(places, identity, job.sweep.values):
                    console.print(f"The same experiment as {twin}, whose results it takes.")
                    _adopt(job, twin, list(parts), logbook)
                yield twin is None


def _find_twin(places: list[Path], identity: Settings, swept: Settings) -> Path | None:
    wanted = anywhere(identity, swept)
    for folder in (run for place in places for run in find_runs(place) if is_finished(run)):
        with suppress(SotlabError):  # A damaged run is no twin.
            if anywhere(read_record(folder).get("identity", {}), swept) == wanted:
                return folder
    return None


def _adopt(job: Job, twin: Path, parts: list[Part], logbook: Logbook) -> None:
    record, metrics = read_record(twin), read_metrics(twin)
    facts = {key: record[key] for key in _FACTS} | {"same_as": str(twin)}
    run_id = record_start(job, parts, {}, facts)
    ignore = shutil.ignore_patterns(*_NOT_COPIED)
    shutil.copytree(twin, job.folder, ignore=ignore, copy_function=copy_file, dirs_exist_ok=True)
    with logbook.open({**full_config(job, parts), "same_as": twin.name}, run_id=run_id):
        for role, scores in metrics["epochs"].items():
            logbook.summarise(role, scores)
    write_json(job.folder / METRICS_FILE, metrics)

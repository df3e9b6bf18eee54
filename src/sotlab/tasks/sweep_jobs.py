"""A sweep trains each experiment once: not again after an interruption, and not for a twin."""

import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from filelock import FileLock

from sotlab.core.digests import text_digest
from sotlab.core.errors import SotlabError
from sotlab.core.files import write_json
from sotlab.core.progress import console
from sotlab.evaluation.metrics_file import METRICS_FILE, read_metrics
from sotlab.tasks.job import Job
from sotlab.tasks.parts import Part, Settings
from sotlab.tasks.record import full_config, read_record, write_record
from sotlab.tasks.resume import earlier_identity, require_same, sole_writer
from sotlab.tasks.stored_runs import find_runs, is_finished
from sotlab.training.logbook import Logbook

_FACTS = ("device", "threads", "precision", "fingerprints", "identity")
_NOT_COPIED = (".*", "run.json", "config.yaml", METRICS_FILE, "wandb", "report*", "interrupted-*")


@contextmanager
def unless_done(
    job: Job, identity: Settings, parts: Iterable[Part], logbook: Logbook
) -> Iterator[bool]:
    """Yields whether there is training to do. If not, the job's folder holds its results."""
    if job.sweep is None:
        yield True
        return
    experiment = text_digest([json.dumps(identity, sort_keys=True)])[:16]
    # The second lock makes a parallel twin wait for the result.
    with sole_writer(job.folder), FileLock(job.sweep.folder / ".locks" / experiment):
        if earlier := earlier_identity(job.folder, job.choices["task"]):
            require_same(job.folder, earlier, identity)
            if is_finished(job.folder):
                console.print(f"Finished before: {job.folder}")
                yield False
                return
            _set_aside(job.folder)
        twin = _find_twin([job.sweep.folder, *job.sweep.reuse], identity)
        if twin:
            console.print(f"The same experiment as {twin}, whose results it takes.")
            _adopt(job, twin, list(parts), logbook)
        yield twin is None


def _set_aside(folder: Path) -> None:
    """An interrupted job starts again, and its checkpoints are kept."""
    names = (folder / f"interrupted-{number}" for number in count(1))
    aside = next(name for name in names if not name.exists())
    entries = [one for one in folder.iterdir() if not one.name.startswith((".", "interrupted-"))]
    aside.mkdir()
    # The record goes last: if this is interrupted too, the folder is still known to be the job's.
    for entry in sorted(entries, key=lambda entry: entry.name == "run.json"):
        entry.rename(aside / entry.name)


def _find_twin(places: list[Path], identity: Settings) -> Path | None:
    for folder in (run for place in places for run in find_runs(place) if is_finished(run)):
        with suppress(SotlabError):  # A damaged run is no twin.
            if read_record(folder).get("identity") == identity:
                return folder
    return None


def _adopt(job: Job, twin: Path, parts: list[Part], logbook: Logbook) -> None:
    record, metrics = read_record(twin), read_metrics(twin)
    write_record(job, parts, {**{key: record[key] for key in _FACTS}, "same_as": str(twin)})
    shutil.copytree(
        twin, job.folder, ignore=shutil.ignore_patterns(*_NOT_COPIED), dirs_exist_ok=True
    )
    with logbook.open({**full_config(job, parts), "same_as": twin.name}):
        for role, scores in metrics["epochs"].items():
            logbook.summarise(role, scores)
    write_json(job.folder / METRICS_FILE, metrics)

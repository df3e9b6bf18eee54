"""An output folder takes one run or one sweep, so that no result is ever overwritten."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

from filelock import FileLock, Timeout

from sotlab.core.errors import SotlabError, require
from sotlab.core.files import read_json
from sotlab.core.run_files import RECORDS

_RESULTS = (
    *("metrics.json", "boxes", "checkpoints", "benchmark.npz", "got10k", "submission.zip"),
    *("report.html", "report", "vaes", "boxes.txt", "track.csv", "tracked.mp4"),
    *("model.onnx", "model.int8.onnx", "speed.json", "findings.txt", "contact_sheet.png"),
)
# A run writes these on its way to a result.
_TRACES = (
    *("multirun.yaml", "config.yaml", "epochs.json", "vae.json", "details"),
    *("logs/metrics.csv", "logs/curves.csv", "logs/vae.csv", "logs/pictures"),
)


class BusyError(SotlabError):
    """Another process is doing this run."""


def refuse_used_folder(folder: Path) -> None:
    """Refuse a folder that holds a result, or a file of the user's that a run would overwrite."""
    used = first_result(folder)
    if records := _records_in(folder):
        used = used and records[0]
    else:
        used = used or next(filter(Path.exists, (folder / name for name in _TRACES)), None)
    require(not used, f"{used} exists already, and is not overwritten. Choose another output_dir.")


def first_result(folder: Path) -> Path | None:
    """Find a result or a checkpoint in a folder, or in the jobs of its sweep or paper."""
    has_jobs = any(record.name != "run.json" for record in _records_in(folder))
    jobs = (record.parent for record in folder.rglob("run.json")) if has_jobs else ()
    paths = (place / name for place in chain([folder], jobs) for name in _RESULTS)
    return next(filter(_holds_anything, paths), None)


def clear_traces(folder: Path) -> None:
    """Remove what an attempt left that never came to a result. Only the sole writer may."""
    refuse_used_folder(folder)
    for path in (folder / name for name in (*_TRACES, *RECORDS)):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def _records_in(folder: Path) -> list[Path]:
    records = [folder / name for name in RECORDS if (folder / name).exists()]
    for record in records:
        read_json(record, newest_version=1)  # This refuses someone else's file of that name.
    return records


def _holds_anything(path: Path) -> bool:
    """A hidden file is a draft that a kill left behind."""
    return path.is_file() or any(one.is_file() for one in path.rglob("[!.]*"))


@contextmanager
def sole_writer(folder: Path) -> Iterator[None]:
    """The system frees the lock when its process dies, so a killed run leaves none behind."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / ".lock")
    try:
        lock.acquire(blocking=False)
    except Timeout as error:
        raise BusyError(f"Another run is writing to {folder}.") from error
    try:
        yield
    finally:
        lock.release()

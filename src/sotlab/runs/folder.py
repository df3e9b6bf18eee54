"""An output folder takes one run or one sweep, so that no result is ever overwritten."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

from filelock import FileLock, Timeout

from sotlab.core.errors import SotlabError, require
from sotlab.core.files import read_json
from sotlab.core.run_files import LOCK, RecordFile, ResultFile, WorkFile

_OWN_KEYS = {RecordFile.RUN: "choices", RecordFile.SWEEP: "swept", RecordFile.PAPER: "paper"}
_OWN_FILES: dict[str, str] = {WorkFile.DETAILS: "*.npz", WorkFile.PICTURES: "*.png"}


class BusyError(SotlabError):
    """Another process is doing this run."""


class AnotherRunError(SotlabError):
    """The folder holds another experiment. A sweep must stop, and add no arms beside it."""


def refuse_used_folder(folder: Path) -> None:
    """Refuse a folder that holds a result, or a file of the user's that a run would overwrite."""
    used = first_result(folder)
    if records := _records_in(folder):
        used = used and records[0]
    else:
        used = used or next(filter(Path.exists, (folder / name for name in WorkFile)), None)
    require(not used, f"{used} exists already, and is not overwritten. Choose another output_dir.")


def first_result(folder: Path) -> Path | None:
    """Find a result or a checkpoint in a folder, or in the jobs of its sweep or paper."""
    has_jobs = any(record.name != RecordFile.RUN for record in _records_in(folder))
    jobs = (record.parent for record in folder.rglob(RecordFile.RUN.value)) if has_jobs else ()
    paths = (place / name for place in chain([folder], jobs) for name in ResultFile)
    return next(filter(_holds_anything, paths), None)


def clear_folder(folder: Path) -> None:
    """Remove what an attempt left that never came to a result. Only the sole writer may."""
    refuse_used_folder(folder)
    for name in (*WorkFile, *RecordFile):
        pattern = _OWN_FILES.get(name)
        for path in (folder / name).rglob(pattern) if pattern else [folder / name]:
            path.unlink(missing_ok=True)


@contextmanager
def sole_writer(folder: Path) -> Iterator[None]:
    """Lock a folder. The system frees the lock of a process that dies."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / LOCK)
    try:
        lock.acquire(blocking=False)
    except Timeout as error:
        raise BusyError(f"Another run is writing to {folder}.") from error
    try:
        yield
    finally:
        lock.release()


def _records_in(folder: Path) -> list[Path]:
    records = {folder / name: key for name, key in _OWN_KEYS.items() if (folder / name).exists()}
    for path, key in records.items():
        require(
            key in read_json(path, newest_version=1),
            f"{path} is not sotlab's, and is not overwritten. Choose another output_dir.",
        )
    return list(records)


def _holds_anything(path: Path) -> bool:
    """A hidden file is a draft that a kill left behind."""
    return path.is_file() or any(one.is_file() for one in path.rglob("[!.]*"))

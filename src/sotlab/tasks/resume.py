"""A run goes on in a used folder only if that holds the same experiment."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from sotlab.core.errors import SotlabError, listing
from sotlab.tasks.identity import differences
from sotlab.tasks.output_folder import refuse_used_folder
from sotlab.tasks.parts import Settings
from sotlab.tasks.record import read_record


class BusyError(SotlabError):
    """Another process is doing this run."""


class AnotherRunError(SotlabError):
    """The folder holds another experiment. A sweep must not go on to add arms beside it."""


def earlier_identity(folder: Path, task: str) -> Settings | None:
    """That of this task's run in the folder, or None if it is free. Anything else is refused."""
    record = folder / "run.json"
    identity = read_record(folder).get("identity") if record.is_file() else None
    if identity is None or identity.get("task") != task:
        refuse_used_folder(folder)
    return identity


def require_same(folder: Path, earlier: Settings, present: Settings) -> None:
    if changed := listing(differences(earlier, present), separator="; "):
        raise AnotherRunError(
            f"{folder} holds a run that differs in {changed}. Its results are neither reused nor "
            "overwritten. Choose another output_dir."
        )


@contextmanager
def sole_writer(folder: Path) -> Iterator[None]:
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

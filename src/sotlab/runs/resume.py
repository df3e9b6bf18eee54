"""A run resumes in a used folder only if that holds the same experiment."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sotlab.core.code_digests import edited_files
from sotlab.core.errors import listing, require
from sotlab.core.ranks import Ranks
from sotlab.core.run_files import RecordFile
from sotlab.core.settings import Settings
from sotlab.runs.folder import (
    AnotherRunError,
    clear_folder,
    first_result,
    refuse_used_folder,
    sole_writer,
)
from sotlab.runs.identity import anywhere, differences
from sotlab.runs.record import read_record
from sotlab.runs.spec import RunSpec


def earlier_record(folder: Path, task: str) -> Settings | None:
    """Return the record of this task's run in the folder, or None if the folder is free."""
    record = read_record(folder) if (folder / RecordFile.RUN).is_file() else {}
    if record.get("identity", {}).get("task") == task:
        return record
    refuse_used_folder(folder)
    return None


def changes_since(record: Settings, run: RunSpec, swept: Iterable[str] = ()) -> list[str]:
    """List what sets a run apart from a recorded one, but for its devices."""
    identities = (anywhere(one, swept) for one in (record.get("identity", {}), run.identity))
    edited = edited_files(record.get("modules", {}))
    return [*differences(*identities), *(f"the code in {file}" for file in edited)]


def check_folder(run: RunSpec) -> bool:
    """Tell whether the folder holds this run already."""
    if (record := earlier_record(run.folder, run.choices["task"])) is None:
        return False
    changed = listing(changes_since(record, run), separator="; ")
    if changed and first_result(run.folder):
        raise AnotherRunError(
            f"{run.folder} holds a run that differs in {changed}. Its results are neither reused "
            "nor overwritten. Choose another output_dir."
        )
    return not changed


@contextmanager
def claim_folder(run: RunSpec) -> Iterator[bool]:
    """Lock the folder, and yield whether the run resumes. If not, it starts with a clear one."""
    with sole_writer(run.folder):
        if not (resumes := check_folder(run)):
            clear_folder(run.folder)
        yield resumes


def require_alike(run: RunSpec, ranks: Ranks) -> None:
    """Compare the ranks, since each machine may have its own data, weights or code."""
    identities = list(map(anywhere, ranks.gather(run.identity)))
    for rank, identity in enumerate(identities):
        changed = listing(differences(identities[0], identity), separator="; ")
        require(not changed, f"Rank {rank} differs from rank 0 in {changed}. Make them the same.")

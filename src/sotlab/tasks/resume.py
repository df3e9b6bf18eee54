"""A run goes on in a used folder only if that holds the same experiment."""

from collections.abc import Iterator
from contextlib import contextmanager

from sotlab.core.errors import SotlabError, listing, require
from sotlab.tasks.identity import anywhere, differences
from sotlab.tasks.job import Job
from sotlab.tasks.output_folder import clear_traces, first_result, refuse_used_folder, sole_writer
from sotlab.tasks.parts import Settings
from sotlab.tasks.record import read_record


class AnotherRunError(SotlabError):
    """The folder holds another experiment. A sweep must not go on to add arms beside it."""


def earlier_identity(job: Job) -> Settings | None:
    """Return that of this task's run in the folder, or None if it is free. All else is refused."""
    record = job.folder / "run.json"
    identity: Settings = read_record(job.folder).get("identity", {}) if record.is_file() else {}
    if identity.get("task") == job.choices["task"]:
        return identity
    refuse_used_folder(job.folder)
    return None


def check_folder(job: Job, identity: Settings) -> bool:
    """Tell whether the folder holds this run already. It may resume on other devices."""
    if (earlier := earlier_identity(job)) is None:
        return False
    changed = listing(differences(*map(anywhere, (earlier, identity))), separator="; ")
    if changed and first_result(job.folder):
        raise AnotherRunError(
            f"{job.folder} holds a run that differs in {changed}. Its results are neither reused "
            "nor overwritten. Choose another output_dir."
        )
    return not changed


@contextmanager
def claim_folder(job: Job, identity: Settings) -> Iterator[bool]:
    """Lock the folder, and yield whether the run resumes. If not, it starts with a clear one."""
    with sole_writer(job.folder):
        if not (resumes := check_folder(job, identity)):
            clear_traces(job.folder)
        yield resumes


def require_alike(identities: list[Settings]) -> None:
    """Machines may each have their own copy of the data, the weights or the code."""
    for rank, identity in enumerate(identities):
        changed = listing(differences(*map(anywhere, (identities[0], identity))), separator="; ")
        require(not changed, f"Rank {rank} differs from rank 0 in {changed}. Make them the same.")

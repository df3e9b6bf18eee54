"""A run goes on in a used folder only if that holds the same experiment."""

from sotlab.core.errors import SotlabError, listing, require
from sotlab.tasks.identity import anywhere, differences
from sotlab.tasks.job import Job
from sotlab.tasks.output_folder import refuse_used_folder
from sotlab.tasks.parts import Settings
from sotlab.tasks.record import read_record


class AnotherRunError(SotlabError):
    """The folder holds another experiment. A sweep must not go on to add arms beside it."""


def earlier_identity(job: Job) -> Settings | None:
    """That of this task's run in the folder, or None if it is free. Anything else is refused."""
    record = job.folder / "run.json"
    identity = read_record(job.folder).get("identity") if record.is_file() else None
    if identity is None or identity.get("task") != job.choices["task"]:
        refuse_used_folder(job.folder)
    return identity


def check_folder(job: Job, identity: Settings) -> bool:
    """Whether the folder holds this run already. It may go on with other devices."""
    if (earlier := earlier_identity(job)) is None:
        return False
    if changed := listing(differences(*map(anywhere, (earlier, identity))), separator="; "):
        raise AnotherRunError(
            f"{job.folder} holds a run that differs in {changed}. Its results are neither reused "
            "nor overwritten. Choose another output_dir."
        )
    return True


def require_alike(identities: list[Settings]) -> None:
    """Machines may each have their own copy of the data, the weights or the code."""
    for rank, identity in enumerate(identities):
        changed = listing(differences(*map(anywhere, (identities[0], identity))), separator="; ")
        require(not changed, f"Rank {rank} differs from rank 0 in {changed}. Make them the same.")

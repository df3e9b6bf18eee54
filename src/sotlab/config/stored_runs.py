"""`trained=` evaluates a stored training run, which keeps its seed and its place in an arm."""

from dataclasses import replace
from typing import Literal

from sotlab.config.component import configure
from sotlab.config.job import Job, absolute
from sotlab.core.errors import SotlabError, require
from sotlab.core.run_files import BEST, LAST
from sotlab.core.settings import checked
from sotlab.runs.reading import is_trained, origin_of


def with_stored_run(job: Job) -> Job:
    if job.config["trained"] is None:
        job.usage.mark_idle("trained", "no trained=")
        job.usage.mark_idle("weights", "no trained=")
        return job
    folder = absolute(job.config["trained"])
    require(
        is_trained(folder),
        f"trained={folder} holds no finished training. Name the folder of a run or of a sweep.",
    )
    for key in sorted(job.given & {"checkpoint", "seed"}):
        raise SotlabError(f"trained= gives the {key}. Remove {key}=.")
    file = configure("", _checkpoint_file, {"weights": job.config["weights"]})
    origin = origin_of(folder)
    own = {"checkpoint": str(folder / file), "seed": origin["seed"]}
    own |= {"name": origin["name"]} if job.config["name"] is None else {}
    return replace(job, config=job.config | own, origin=origin)


@checked
def _checkpoint_file(weights: Literal["best", "last"]) -> str:
    return BEST if weights == "best" else LAST

"""Runs a paper's jobs."""

import gc

from sotlab.core.errors import SotlabError
from sotlab.core.progress import console
from sotlab.tasks.job import Job
from sotlab.tasks.paper.planning import Step
from sotlab.tasks.resume import AnotherRunError
from sotlab.tasks.stored_runs import is_finished


def run_steps(steps: list[Step]) -> dict[str, str]:
    """Returns the cause of each contender's failure, which does not stop the others."""
    failures: dict[str, str] = {}
    for number, step in enumerate(steps, start=1):
        job, name = step.job, str(step.job.name)
        if name in failures:
            continue
        work = f"{job.choices['task']}, {job.config.benchmark.protocol.upper()}"
        console.print(f"Job {number} of {len(steps)}: {name}, {work}", style="bold")
        try:
            _run(step)
        except AnotherRunError:
            raise
        except SotlabError as error:
            failures[name] = str(error)
            console.print(f"{name} failed: {error}")
    return failures


def _run(step: Step) -> None:
    job, weights = step.job, step.weights
    if isinstance(weights, Job) and weights is not job and not is_finished(weights.folder):
        raise SotlabError(f"It needs the weights of {weights.name}.")
    job.run()
    gc.collect()  # A Trainer is full of cycles, which would keep its frames into later jobs.

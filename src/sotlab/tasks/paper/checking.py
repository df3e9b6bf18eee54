"""Builds what a paper's jobs will build, so that a bad value costs no earlier job's time."""

from pathlib import Path

from sotlab.core.errors import SotlabError, require
from sotlab.core.machine import CPU
from sotlab.core.pairs import PairGeometry
from sotlab.core.ranks import ALONE
from sotlab.core.runtime import Runtime
from sotlab.tasks.assembly import build_tracker, tracker_of
from sotlab.tasks.checkpoints import Checkpoint
from sotlab.tasks.hardware import find_hardware
from sotlab.tasks.job import Job
from sotlab.tasks.paper.description import Paper
from sotlab.tasks.paper.planning import Step
from sotlab.tasks.positives import Positives
from sotlab.tasks.setup import build_module, choose_parts, make_logbook, open_videos


def check_steps(steps: list[Step], paper: Paper) -> None:
    for step in steps:
        try:
            _check(step, paper)
        except SotlabError as error:
            raise SotlabError(f"{paper.contenders[step.contender].name}: {error}") from error


def _check(step: Step, paper: Paper) -> None:
    key, job, weights = step
    make_logbook(job)
    runtime = job.part("runtime").build()
    find_hardware(job.part("trainer"))
    if weights is job:
        _check_training(job, runtime)
    elif isinstance(weights, Job):
        # The checkpoint is yet to be made, so its training says what it will hold.
        parts, start = choose_parts(weights)
        network = build_module(weights, parts, start).network
        tracker = job.part("tracker") if job.named("tracker") else parts["tracker"]
        tracker_of(tracker.with_settings(job.explicit_settings("tracker")), network, runtime, CPU)
    else:
        if weights:
            _check_method(weights, paper, paper.owner(key))
        build_tracker(*choose_parts(job), runtime, CPU)


def _check_training(job: Job, runtime: Runtime) -> None:
    parts, start = choose_parts(job)
    require(
        parts["tracker"].needs("network"),
        f"tracker={parts['tracker'].name} has nothing to train. Give the contender train=[].",
    )
    module = build_module(job, parts, start)
    tracker_of(parts["tracker"], module.network, runtime, CPU)
    if isinstance(module.geometry, PairGeometry):
        Positives.of(job)
    open_videos(job, module.geometry, ALONE)


def _check_method(path: Path, paper: Paper, key: str) -> None:
    """A checkpoint brings its own tracker, which would run under the contender's name."""
    contender, stored = paper.contenders[key], Checkpoint.read(path).stored
    wanted = Job.of_command(contender.train or contender.evaluate).choices
    for group in ("tracker", "network") if contender.train else ("tracker",):
        found = stored[group].name if group in stored else None
        require(
            found == wanted[group],
            f"{path} holds {group}={found}, and this contender is {group}={wanted[group]}. "
            f"Give paper.contenders.{key}.checkpoint the weights of that method.",
        )

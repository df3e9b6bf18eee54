"""Timed tracking. Each function returns the seconds that each of its frames took."""

import time
from dataclasses import replace
from functools import partial

import numpy as np
import torch

from sotlab.config.checkpoints import with_checkpoint
from sotlab.config.job import Job
from sotlab.config.launching import one_device
from sotlab.config.trackers import TrackerFactory, build_network
from sotlab.evaluation.protocols import Run
from sotlab.evaluation.runner import run_tracker
from sotlab.evaluation.trajectory import Trajectory

WARM_UP = 2
"""Frames or steps that do not count."""


def tracking(job: Job, runs: list[Run]) -> list[float]:
    """Time one run at a time, without decoding and starting."""
    trajectories, _ = _track(job, runs, side_by_side=1)
    return [one for run in trajectories for one in np.asarray(run.seconds)[1 + WARM_UP :].tolist()]


def evaluation(job: Job, runs: list[Run]) -> list[float]:
    """Time decoding and starting too, with as many runs side by side as the runtime takes."""
    _, seconds = _track(job, runs)
    return [seconds / sum(len(run.sequence) for run in runs)]


def start_and_frame(job: Job, runs: list[Run]) -> tuple[float, float]:
    """Return the seconds that it takes to start a run, and to decode and track a later frame."""
    trajectories, seconds = _track(job, runs)
    starting = sum(float(np.asarray(one.seconds)[0]) for one in trajectories)
    return starting / len(runs), (seconds - starting) / sum(len(run.sequence) for run in runs)


def _track(
    job: Job, runs: list[Run], side_by_side: int | None = None
) -> tuple[list[Trajectory], float]:
    job = with_checkpoint(job)
    trackers = TrackerFactory(job, one_device(job).device)
    torch.manual_seed(job.config["seed"])
    tracker, _, device = trackers(build_network(job) if trackers.needs_network else None)
    runtime = trackers.runtime
    batch = side_by_side or runtime.batch_size(device.startswith("cuda"))
    ahead = runtime.decode_ahead
    track = partial(run_tracker, tracker, seed=0, side_by_side=batch, decode_ahead=ahead)
    list(track([replace(run, sequence=run.sequence[:WARM_UP]) for run in runs[:batch]]))
    began = time.perf_counter()
    return list(track(runs)), time.perf_counter() - began

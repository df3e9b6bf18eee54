"""Timed tracking. Each function returns the seconds that each of its frames took."""

import time
from dataclasses import replace

import numpy as np
import torch

from sotlab.config.checkpoints import merged, with_checkpoint
from sotlab.config.job import Job
from sotlab.config.launching import one_device
from sotlab.config.trackers import BuiltTracker, TrackerFactory, build_network
from sotlab.core.datasets import HELD_OUT, Benchmark
from sotlab.evaluation.protocols import Run
from sotlab.evaluation.trajectory import Trajectory

WARM_UP = 2
"""Frames or steps that do not count."""
_TIMED = Benchmark(HELD_OUT, "the timed runs", [])


def tracking(job: Job, runs: list[Run]) -> list[float]:
    """Time one run at a time, without decoding and starting."""
    trajectories, _ = _track(_with_runtime(job, side_by_side=1, processes=1), runs)
    return [one for run in trajectories for one in np.asarray(run.seconds)[1 + WARM_UP :].tolist()]


def evaluation(job: Job, runs: list[Run]) -> list[float]:
    """Time decoding and starting too, with the batches and processes that the runtime takes."""
    _, seconds = _track(job, runs)
    return [seconds / sum(len(run.sequence) for run in runs)]


def start_and_frame(job: Job, runs: list[Run]) -> tuple[float, float]:
    """Return the seconds that one process takes to start a run, and to track a later frame."""
    trajectories, seconds = _track(_with_runtime(job, processes=1), runs)
    starting = sum(float(np.asarray(one.seconds)[0]) for one in trajectories)
    return starting / len(runs), (seconds - starting) / sum(len(run.sequence) for run in runs)


def process_count(job: Job, benchmark: Benchmark) -> int:
    """Count the processes that would share a benchmark's runs, on PyTorch's present threads."""
    if (threads := torch.get_num_threads()) == 1:
        return 1
    trackers, built = _build(job)
    return min(threads, trackers.process_count(built, benchmark))


def _with_runtime(job: Job, **settings: int) -> Job:
    return replace(job, config=merged(job.config, {"runtime": settings}))


def _build(job: Job) -> tuple[TrackerFactory, BuiltTracker]:
    job = with_checkpoint(job)
    trackers = TrackerFactory(job, one_device(job).device)
    torch.manual_seed(job.config["seed"])
    return trackers, trackers(build_network(job) if trackers.needs_network else None)


def _track(job: Job, runs: list[Run]) -> tuple[list[Trajectory], float]:
    trackers, built = _build(job)
    track = trackers.track_function(built, _TIMED)
    batch = trackers.runtime.batch_size(built.device.startswith("cuda"))
    list(track([replace(run, sequence=run.sequence[:WARM_UP]) for run in runs[:batch]]))
    began = time.perf_counter()
    return list(track(runs)), time.perf_counter() - began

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
from sotlab.runtime.threads import torch_threads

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
    """Return the seconds that each start of a run, and each later frame, add to an evaluation."""
    threads = torch.get_num_threads()
    processes = 1 if threads == 1 else min(threads, _process_count(job))
    # These few runs would not be shared, so one process stands for each of them.
    with torch_threads(1 if processes > 1 else threads):
        trajectories, seconds = _track(_with_runtime(job, processes=1), runs)
    starting = sum(float(np.asarray(one.seconds)[0]) for one in trajectories)
    frames = sum(len(run.sequence) for run in runs)
    return starting / len(runs) / processes, (seconds - starting) / frames / processes


def _with_runtime(job: Job, **settings: int) -> Job:
    return replace(job, config=merged(job.config, {"runtime": settings}))


def _build(job: Job) -> tuple[TrackerFactory, BuiltTracker]:
    job = with_checkpoint(job)
    trackers = TrackerFactory(job, one_device(job).device)
    torch.manual_seed(job.config["seed"])
    return trackers, trackers(build_network(job) if trackers.needs_network else None)


def _process_count(job: Job) -> int:
    trackers, built = _build(job)
    return trackers.process_count(built, _TIMED)


def _track(job: Job, runs: list[Run]) -> tuple[list[Trajectory], float]:
    trackers, built = _build(job)
    track = trackers.track_function(built, _TIMED)
    batch = trackers.runtime.batch_size(built.device.startswith("cuda"))
    list(track([replace(run, sequence=run.sequence[:WARM_UP]) for run in runs[:batch]]))
    began = time.perf_counter()
    return list(track(runs)), time.perf_counter() - began

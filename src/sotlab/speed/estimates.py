"""Estimates how long a job will take, from a few of its training steps and tracked frames."""

import math
from contextlib import nullcontext
from dataclasses import replace

from sotlab.config.benchmarks import further_evaluations, open_benchmark
from sotlab.config.datasets import data_settings, open_videos
from sotlab.config.job import Job
from sotlab.config.stored_runs import with_stored_run
from sotlab.data.held_out import held_out_benchmark, held_out_tracks
from sotlab.evaluation.protocols import Run, plan
from sotlab.runtime.threads import torch_threads
from sotlab.speed import timings

_STEPS, _RUNS, _FRAMES = 12, 6, 12
# A job that is less than this many times its trial is not worth timing.
_LEAST_RATIO = 20


def estimate_seconds(job: Job) -> float:
    """Time training and tracking, but no cache that jobs share. A very short job counts as 0."""
    if not (is_training := job.choices["task"] == "train"):
        job = with_stored_run(job)
    data, runs, seconds = job.config["data"], _runs(job, is_training), 0.0
    pairs = is_training * data["pairs_per_epoch"] * job.config["trainer"]["max_epochs"]
    frames = sum(len(run.sequence) for run in runs)
    trial = replace(job, config=job.config | _silent(job))
    if pairs >= _LEAST_RATIO * _STEPS * data["batch_size"]:
        from sotlab.speed.training_timings import training  # It brings Lightning along.

        seconds += pairs * training(trial, _STEPS, prepared=False)[0]
    if frames >= _LEAST_RATIO * _RUNS * _FRAMES:
        # They are spread over the frames, since a long video of large frames costs the most.
        spread = [run for run in runs for _ in range(math.ceil(len(run.sequence) / _FRAMES))]
        step = len(spread) // _RUNS
        clips = [
            replace(one, sequence=one.sequence[:_FRAMES], of=1) for one in spread[step // 2 :: step]
        ]
        processes = min(timings.process_count(trial, open_benchmark(job).benchmark), len(runs))
        # So few clips would not be shared, and so one process stands for each of them.
        with torch_threads(1) if processes > 1 else nullcontext():
            start, frame = timings.start_and_frame(trial, clips)
        seconds += (len(runs) * start + frames * frame) / processes
    return seconds


def _runs(job: Job, is_training: bool) -> list[Run]:
    """List every run that the job will track."""
    first = open_benchmark(job)
    further = [run for one in further_evaluations(job, first).values() for run in plan(*one)]
    if not is_training:
        return plan(*first) + further
    epochs, data = int(job.config["trainer"]["max_epochs"]), data_settings(job)
    tracks = held_out_tracks(open_videos(job), data)
    held_out = held_out_benchmark(tracks, data.max_val_frames, data.val_starts)
    times: int = math.ceil(epochs / job.config["benchmark"]["every_n_epochs"])
    return plan(held_out, "multistart") * epochs + plan(*first) * times + further


def _silent(job: Job) -> dict[str, object]:
    """Return the settings that keep a trial from writing or logging."""
    trainer = {key: one for key, one in job.config["trainer"].items() if key != "logger"}
    return {"logger": {}, "trainer": trainer | {"enable_progress_bar": False}}

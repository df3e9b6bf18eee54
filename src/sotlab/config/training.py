"""Builds what a training run needs: its module, its data, and the scorers of its epochs."""

from dataclasses import replace
from functools import partial
from typing import Any

from sotlab.config.benchmarks import epochs_between_scores, open_benchmark
from sotlab.config.component import configure
from sotlab.config.datasets import data_settings, open_videos
from sotlab.config.job import Job
from sotlab.config.trackers import TrackerFactory, build_network, require_network
from sotlab.core.datasets import Benchmark
from sotlab.core.errors import counted, require
from sotlab.core.progress import console
from sotlab.data.benchmark_data import BenchmarkDataModule
from sotlab.data.frame_cache import FrameCache
from sotlab.data.held_out import draw_videos, held_out_benchmark, held_out_tracks
from sotlab.data.training_data import TrainingData
from sotlab.data.video_data import VideoDataModule
from sotlab.evaluation.sharing import Track
from sotlab.launch.capacity import loader_workers
from sotlab.launch.hardware import Hardware
from sotlab.training.module import OptimizerFactory, ScheduleFactory, TrackingModule
from sotlab.training.parameter_groups import parameter_groups
from sotlab.training.scorer import Scorer, Scorers


def build_module(job: Job, trackers: TrackerFactory) -> TrackingModule:
    require_network(job, trackers.needs_network)
    require(
        not (job.checkpoint and job.checkpoint.graph),
        f"checkpoint={job.config['checkpoint']} is an export, which can only track. Add "
        "task=evaluate, or continue training from the .ckpt file.",
    )
    job.take("experiment", "method")
    network, model = build_network(job), job.use(job.component("model"))
    offered = {
        "network": network,
        "epochs": job.config["trainer"]["max_epochs"],
        "cache_dir": job.config["cache_dir"],
    }
    for name, make in (("optimizer", _optimizer_factory), ("schedule", _schedule_factory)):
        offered |= {name: make(job, network)} if model.takes(name) else {}
    module = model.build(**job.parts_for(model, **offered))
    require(
        isinstance(module, TrackingModule),
        f"model={job.choices['model']} is not a sotlab.TrackingModule. Derive it from that.",
    )
    trackers.tuning.for_training(network)
    trackers(network)  # A bad setting of the tracker must not cost an epoch.
    return module  # type: ignore[no-any-return]


def build_data(job: Job, module: TrackingModule, hardware: Hardware) -> VideoDataModule:
    """Open the training videos, and load them through the module's own sampler."""
    settings = data_settings(
        job,
        "pairs_per_epoch",
        "batch_size",
        "workers",
        "cache_mb",
        "max_videos",
        "max_val_videos",
        "max_val_frames",
        "val_starts",
    )
    if settings.workers == "auto" and hardware.gpus:
        workers = loader_workers(hardware.cores, settings.cache_mb)
        settings = replace(settings, workers=workers)
    videos, seed = open_videos(job), job.config["seed"]
    for count, kind, reason in (
        (videos.masked_frames, "frame", "without a usable box"),
        (videos.dropped_tracks, "track", "with fewer than two usable frames"),
    ):
        if count:
            console.notice(f"Not trained on: {counted(count, kind)} {reason}. See task=check.")
    data = TrainingData(
        tracks=draw_videos(videos.train, settings.max_videos, seed),
        seed=seed,
        setting=partial(_data_setting, job),
        cache_dir=job.config["cache_dir"],
        device=hardware.device,
        read=FrameCache(settings.cache_mb),
        weights=videos.weights,
    )
    held_out = held_out_benchmark(
        held_out_tracks(videos, settings), settings.max_val_frames, settings.val_starts
    )
    return VideoDataModule(module.make_sampler(data), held_out, settings, hardware.ranks)


def build_scorers(job: Job, data: VideoDataModule, trackers: TrackerFactory) -> Scorers:
    require(
        job.choices["benchmark"] != "held_out",
        "Training scores the held-out videos anyway. benchmark=held_out is for task=evaluate.",
    )
    benchmark, protocol = open_benchmark(job)
    require(
        not benchmark.withheld,
        f"The ground truth of {benchmark.label} is withheld, so epochs cannot be scored on it. "
        "Train with benchmark.split=val, then run task=evaluate on it.",
    )
    job.take("benchmark.every_n_epochs")
    every = epochs_between_scores(job)

    def make_track(network: Any, videos: Benchmark) -> Track:
        return trackers.track_function(trackers(network), videos)

    return Scorers(
        held_out=Scorer(BenchmarkDataModule(data.held_out, "multistart"), make_track, data.ranks),
        benchmark=Scorer(BenchmarkDataModule(benchmark, protocol), make_track, data.ranks, every),
    )


def _data_setting(job: Job, name: str) -> Any:
    return getattr(data_settings(job, name), name)


def _optimizer_factory(job: Job, network: Any) -> OptimizerFactory:
    optimizer = job.use(job.component("optimizer")).without("backbone_lr")
    if job.config["trainer"].get("gradient_clip_val"):
        optimizer = optimizer.without("fused")  # Lightning cannot clip these in mixed precision.
    rate = {"backbone_lr": job.config["optimizer"].get("backbone_lr")}

    def make(parameters: Any) -> Any:
        return optimizer.build(configure("optimizer", parameter_groups, rate, parameters, network))

    make(network.parameters())  # Lightning would build it only once the run has begun.
    return make


def _schedule_factory(job: Job, network: Any) -> ScheduleFactory:
    """Build the schedule. PyTorch's own take the optimiser, and some the number of steps."""
    schedule = job.use(job.component("schedule"))
    if isinstance(schedule.config.get("max_lr"), float | int):
        for key in ("optimizer.lr", "optimizer.backbone_lr"):
            job.usage.mark_idle(key, "one schedule.max_lr, which replaces all rates")
    if not schedule.takes("optimizer"):
        return schedule.build()  # type: ignore[no-any-return]
    lengths = {"steps", "total_steps", "total_iters", "T_max"} - schedule.config.keys()
    return lambda optimizer, steps: schedule.build(
        optimizer=optimizer, **dict.fromkeys(lengths, steps)
    )

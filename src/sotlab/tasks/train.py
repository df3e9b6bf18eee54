"""task=train: train a network, and score its tracker as it goes."""

from collections.abc import Mapping
from functools import partial

from lightning.fabric.utilities.exceptions import MisconfigurationException
from lightning.pytorch import seed_everything
from lightning.pytorch.callbacks import LearningRateMonitor
from torch import nn

from sotlab.core.errors import SotlabError, require
from sotlab.core.tracker import Tracker
from sotlab.datasets.integrity import fingerprint, refuse_benchmark_videos
from sotlab.methods.module import TrackingModule
from sotlab.tasks.assembly import build_network
from sotlab.tasks.benchmarks import data_for_benchmark, open_benchmark
from sotlab.tasks.checkpoints import Checkpoint, describe
from sotlab.tasks.job import Job
from sotlab.tasks.outcome import conclude
from sotlab.tasks.output_folder import refuse_used_folder
from sotlab.tasks.parts import Part, Settings, configure
from sotlab.tasks.positives import Positives
from sotlab.tasks.publishing import report_run
from sotlab.tasks.record import full_config, if_stopped, write_record
from sotlab.tasks.setup import choose_device, choose_parts, hardware, make_logbook, open_videos
from sotlab.training.benchmark_data import BenchmarkDataModule
from sotlab.training.callbacks.batches import LogBatches
from sotlab.training.callbacks.progress_bar import ProgressBar
from sotlab.training.callbacks.saving import Describe, SaveBest, SaveLast
from sotlab.training.callbacks.scoring import ScoreTracking
from sotlab.training.vae_log import log_vaes


def train(job: Job) -> None:
    # Whatever can be wrong is found before the folder is claimed, the quick checks first.
    refuse_used_folder(job.folder)
    seed_everything(job.config.seed, verbose=False)
    device = choose_device(job)
    logbook = make_logbook(job)
    runtime = job.part("runtime").build()
    parts, start = choose_parts(job)
    require(
        parts["tracker"].needs("network"),
        f"tracker={parts['tracker'].name} has nothing to train. Add task=evaluate.",
    )
    module = _build_module(job, parts, start)

    def make_tracker(network: nn.Module) -> Tracker:
        tracker: Tracker = parts["tracker"].build(network=runtime.frozen(network).to(device))
        return tracker

    make_tracker(module.network)  # Or a bad setting would cost an epoch.
    positives = Positives.of(job)
    benchmark_data, timing = _open_scorable_benchmark(job)
    data = open_videos(job, module.geometry)
    scoring = partial(
        ScoreTracking,
        make_tracker=make_tracker,
        logbook=logbook,
        seed=job.config.seed,
        side_by_side=runtime.side_by_side,
    )
    validation = scoring(BenchmarkDataModule(data.held_out))
    benchmark = configure("benchmark", scoring, timing, data=benchmark_data)
    validation.data.prepare_data()
    benchmark.data.prepare_data()
    refuse_benchmark_videos(data.tracks + data.held_out.targets, benchmark_data.benchmark)

    best = SaveBest(job.folder / "checkpoints/best.ckpt", monitor="val/success_auc")
    # In this order, an evaluation that fails cannot cost the epoch's weights.
    callbacks = [
        Describe(describe(parts)),
        SaveLast(job.folder / "checkpoints/last.ckpt"),
        LogBatches(data, logbook),
        validation,
        best,
        benchmark,
        LearningRateMonitor(),
        *([ProgressBar()] if job.config.trainer.enable_progress_bar else []),
    ]
    facts = {
        **hardware(device),
        "precision": {"training": job.config.trainer.precision, "tracking": "32-true"},
        "fingerprints": {
            "train": fingerprint(data.tracks),
            "val": fingerprint(data.held_out.targets),
            "benchmark": fingerprint(benchmark_data.benchmark.targets),
            "checkpoint": start and start.sha256,
        },
    }
    with if_stopped("The VAEs that had finished are in the cache."):
        vaes = positives.add_to(data, job.config.cache_dir, device)
    write_record(job, parts.values(), facts)
    with (
        logbook.open(full_config(job, parts.values())),
        if_stopped(f"What had finished is in {job.folder}"),
    ):
        if vaes:
            log_vaes(vaes, logbook)
        trainer = job.part("trainer").build(
            logger=logbook.loggers, callbacks=callbacks, enable_checkpointing=False
        )
        try:
            trainer.fit(module, datamodule=data)
        except SystemExit as stop:
            # Lightning's answer to Ctrl-C and to SIGTERM, the latter with the status of success.
            raise KeyboardInterrupt from stop
        except MisconfigurationException as error:
            raise SotlabError(f"A trainer setting is wrong: {error}") from error
        outcome = conclude(module, validation, benchmark, best)
        outcome.store(job, logbook, tracker=parts["tracker"].name)
    outcome.summarise(data.failures, job.folder)
    report_run(job)


def _open_scorable_benchmark(job: Job) -> tuple[BenchmarkDataModule, Settings]:
    require(
        not data_for_benchmark(job),
        "Training scores the held-out videos anyway. benchmark=held_out is for task=evaluate.",
    )
    benchmark, protocol, timing = open_benchmark(job)
    require(
        not benchmark.withheld,
        f"The ground truth of {benchmark.label} is withheld, so epochs cannot be scored on it. "
        "Train with benchmark.split=val, then run task=evaluate on it.",
    )
    return BenchmarkDataModule(benchmark, protocol), timing


def _build_module(job: Job, parts: Mapping[str, Part], start: Checkpoint | None) -> TrackingModule:
    network = build_network(parts)
    if start:
        start.load_into(network)
    optimizer = job.part("optimizer")
    optimizer.build(network.parameters())  # Lightning would build it only once the run has begun.
    module: TrackingModule = job.part("model").build(
        network=network,
        loss=job.part("loss").build(),
        optimizer=optimizer.build,
        schedule=job.part("schedule").build(),
    )
    epochs = job.config.trainer.max_epochs
    require(
        epochs > module.warmup_epochs,
        f"loss.warmup_epochs={module.warmup_epochs} leaves none of trainer.max_epochs={epochs} "
        "for the loss itself. Shorten the warm-up, or train for longer.",
    )
    return module

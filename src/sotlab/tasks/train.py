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
from sotlab.tasks.identity import identity_of
from sotlab.tasks.job import Job
from sotlab.tasks.outcome import Outcome, conclude
from sotlab.tasks.output_folder import refuse_used_folder
from sotlab.tasks.parts import Part, Settings, configure
from sotlab.tasks.positives import Positives
from sotlab.tasks.publishing import report_run
from sotlab.tasks.record import full_config, if_stopped, write_record
from sotlab.tasks.setup import choose_device, choose_parts, hardware, make_logbook, open_videos
from sotlab.tasks.sweep_jobs import unless_done
from sotlab.training.benchmark_data import BenchmarkDataModule
from sotlab.training.callbacks.batches import LogBatches
from sotlab.training.callbacks.progress_bar import ProgressBar
from sotlab.training.callbacks.saving import Describe, SaveBest, SaveLast
from sotlab.training.callbacks.scoring import ScoreTracking
from sotlab.training.positives.vaes import code_digest
from sotlab.training.vae_log import log_vaes

_RECIPE = ("model", "loss", "optimizer", "schedule", "augment", "vae")


def train(job: Job) -> None:
    if job.sweep is None:
        refuse_used_folder(job.folder)
    training = _Training(job)
    with unless_done(job, training.identity, training.parts.values(), training.logbook) as to_do:
        if to_do:
            training.run()
        report_run(job)


class _Training:
    def __init__(self, job: Job) -> None:
        """Whatever can be wrong is found before the folder is claimed, the quick checks first."""
        seed_everything(job.config.seed, verbose=False)
        self.job = job
        self.device = choose_device(job)
        self.logbook = make_logbook(job)
        self.runtime = job.part("runtime").build()
        self.parts, start = choose_parts(job)
        require(
            self.parts["tracker"].needs("network"),
            f"tracker={self.parts['tracker'].name} has nothing to train. Add task=evaluate.",
        )
        self.module = _build_module(job, self.parts, start)
        self._make_tracker(self.module.network)  # Or a bad setting would cost an epoch.
        self.positives = Positives.of(job)
        benchmark_data, timing = _open_scorable_benchmark(job)
        self.data = open_videos(job, self.module.geometry)
        scoring = partial(
            ScoreTracking,
            make_tracker=self._make_tracker,
            logbook=self.logbook,
            seed=job.config.seed,
            side_by_side=self.runtime.side_by_side,
        )
        self.validation = scoring(BenchmarkDataModule(self.data.held_out))
        self.benchmark = configure("benchmark", scoring, timing, data=benchmark_data)
        self.fingerprints = {
            "train": fingerprint(self.data.tracks),
            "val": fingerprint(self.data.held_out.targets),
            "benchmark": fingerprint(benchmark_data.benchmark.targets),
            "checkpoint": start and start.sha256,
        }
        self.config = full_config(job, self.parts.values())
        in_use = [*self.parts.values(), *map(job.part, _RECIPE)]
        self.identity = identity_of(self.config, in_use, self.fingerprints)
        if self.positives.ratio:
            self.identity["the code of the hard positives"] = code_digest()

    def run(self) -> None:
        job, data = self.job, self.data
        self.validation.data.prepare_data()
        self.benchmark.data.prepare_data()
        refuse_benchmark_videos(data.tracks + data.held_out.targets, self.benchmark.data.benchmark)
        with if_stopped("The VAEs that had finished are in the cache."):
            vaes = self.positives.add_to(data, job.config.cache_dir, self.device)
        facts = {
            **hardware(self.device),
            "precision": {"training": job.config.trainer.precision, "tracking": "32-true"},
            "fingerprints": self.fingerprints,
            "identity": self.identity,
        }
        write_record(job, self.parts.values(), facts)
        with self.logbook.open(self.config), if_stopped(f"What had finished is in {job.folder}"):
            if vaes:
                log_vaes(vaes, self.logbook)
            outcome = self._fit()
            outcome.store(job, self.logbook, tracker=self.parts["tracker"].name)
        outcome.summarise(data.failures, job.folder)

    def _fit(self) -> Outcome:
        job = self.job
        best = SaveBest(job.folder / "checkpoints/best.ckpt", monitor="val/success_auc")
        # In this order, an evaluation that fails cannot cost the epoch's weights.
        callbacks = [
            Describe(describe(self.parts)),
            SaveLast(job.folder / "checkpoints/last.ckpt"),
            LogBatches(self.data, self.logbook),
            self.validation,
            best,
            self.benchmark,
            LearningRateMonitor(),
            *([ProgressBar()] if job.config.trainer.enable_progress_bar else []),
        ]
        trainer = job.part("trainer").build(
            logger=self.logbook.loggers, callbacks=callbacks, enable_checkpointing=False
        )
        try:
            trainer.fit(self.module, datamodule=self.data)
        except MisconfigurationException as error:
            raise SotlabError(f"A trainer setting is wrong: {error}") from error
        return conclude(self.module, self.validation, self.benchmark, best)

    def _make_tracker(self, network: nn.Module) -> Tracker:
        frozen = self.runtime.frozen(network).to(self.device)
        tracker: Tracker = self.parts["tracker"].build(network=frozen)
        return tracker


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

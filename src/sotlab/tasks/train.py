"""task=train: train a network, and score its tracker as it goes."""

from contextlib import ExitStack
from functools import partial

from lightning.pytorch import seed_everything
from lightning.pytorch.callbacks import LearningRateMonitor
from torch import nn

from sotlab.core.errors import require
from sotlab.core.pairs import PairGeometry
from sotlab.core.progress import console
from sotlab.core.run_files import LAST
from sotlab.core.tracker import Tracker
from sotlab.datasets.integrity import fingerprint, frames_digest, refuse_benchmark_videos
from sotlab.tasks.assembly import tracker_of
from sotlab.tasks.benchmarks import data_for_benchmark, open_benchmark
from sotlab.tasks.checkpoints import Checkpoint, describe
from sotlab.tasks.hardware import Hardware
from sotlab.tasks.identity import identity_of
from sotlab.tasks.job import PAIR_GROUPS, RECIPE_GROUPS, Job
from sotlab.tasks.launching import on_each_rank
from sotlab.tasks.outcome import Outcome, conclude
from sotlab.tasks.parts import Settings, configure
from sotlab.tasks.positives import Positives
from sotlab.tasks.publishing import report_run
from sotlab.tasks.record import full_config, if_stopped, record_start
from sotlab.tasks.resume import check_folder, earlier_identity, require_alike
from sotlab.tasks.setup import (
    build_module,
    choose_parts,
    make_logbook,
    open_videos,
    with_side_settings,
)
from sotlab.tasks.sweep_jobs import unless_done
from sotlab.training.benchmark_data import BenchmarkDataModule
from sotlab.training.callbacks.batches import CountPairs, DrawBatch
from sotlab.training.callbacks.progress_bar import ProgressBar
from sotlab.training.callbacks.saving import SaveLast
from sotlab.training.callbacks.scoring import ScoreEpochs
from sotlab.training.callbacks.seeding import SeedEpochs
from sotlab.training.history import History
from sotlab.training.labelled_patches import ImagePatches, LabelledPatches
from sotlab.training.pairs import PairDataset
from sotlab.training.positives.vaes import CachedVae
from sotlab.training.scorer import Scorer
from sotlab.training.trainers import fit
from sotlab.training.vae_log import log_vaes

_ENGINE = [one.__module__ for one in (open_videos, ScoreEpochs, SeedEpochs, fit)]


def train(job: Job) -> None:
    earlier_identity(job)  # The quickest refusal.
    with if_stopped(job.how_to_go_on):
        on_each_rank(job, _train)


def _train(job: Job, hardware: Hardware) -> None:
    ranks, training = hardware.ranks, _Training(job, hardware)
    if not ranks.first_does(lambda: check_folder(job, training.identity) or bool(job.sweep)):
        training.prepare()  # A new run that cannot start then leaves no folder.
    claim = unless_done(training.job, training.identity, training.parts.values(), training.logbook)
    with ExitStack() as held:
        if ranks.first_does(lambda: held.enter_context(claim)):
            training.run()
        if ranks.is_first:
            report_run(job)


class _Training:
    def __init__(self, job: Job, hardware: Hardware) -> None:
        """Whatever can be wrong is found before the folder is claimed, the quick checks first."""
        seed_everything(job.config.seed, verbose=False)
        self.job, self.hardware, self.ranks = job, hardware, hardware.ranks
        self.logbook = make_logbook(job)
        self.runtime = job.part("runtime").build()
        self.parts, start = choose_parts(job)
        require(
            self.parts["tracker"].needs("network"),
            f"tracker={self.parts['tracker'].name} has nothing to train. Add task=evaluate.",
        )
        job = self.job = with_side_settings(job, self.parts, start)
        self.module = build_module(job, self.parts, start)
        self.runtime.tune_for_training(self.module.network)
        tracking = self.runtime.precision(self.module.network, hardware.device)
        self.precision = {"training": hardware.training_precision(tracking), "tracking": tracking}
        self._make_tracker(self.module.network)  # Or a bad setting would cost an epoch.
        on_pairs = isinstance(self.module.geometry, PairGeometry)
        job = self.job = job.refusing(*(["patches"] if on_pairs else PAIR_GROUPS))
        self.positives = Positives.of(job) if on_pairs else None
        self.vaes: list[CachedVae] | None = None
        benchmark_data, timing = _open_scorable_benchmark(job)
        self.data = open_videos(job, self.module.geometry, self.ranks)
        draws = self.data.draws
        if isinstance(draws, LabelledPatches):
            self.module.expect_classes(draws.classes)
        scorer = partial(
            Scorer,
            make_tracker=self._make_tracker,
            ranks=self.ranks,
            seed=job.config.seed,
            side_by_side=self.runtime.side_by_side(hardware.device),
            decode_ahead=self.runtime.decode_ahead,
        )
        self.held_out = scorer(BenchmarkDataModule(self.data.held_out))
        self.benchmark = configure("benchmark", scorer, timing, data=benchmark_data)
        self.fingerprints = {"checkpoint": start and start.sha256}
        for name, videos in (
            ("train", self.data.tracks),
            ("val", self.data.held_out.targets),
            ("benchmark", benchmark_data.benchmark.targets),
        ):
            self.fingerprints[name] = fingerprint(videos)
            self.fingerprints[f"{name}_frames"] = frames_digest(videos, job.config.cache_dir)
        if isinstance(draws, ImagePatches):
            self.fingerprints["images"] = draws.source.fingerprint
        self.config = full_config(job, self.parts.values())
        in_use = [
            *self.parts.values(),
            *(job.part(one) for one in (*RECIPE_GROUPS, "runtime") if one in job.choices),
        ]
        self.identity = identity_of(self.config, in_use, self.fingerprints, _ENGINE)
        require_alike(self.ranks.gather(self.identity))

    def prepare(self) -> None:
        """The slow checks and the VAEs, which the ranks share out. Only the first call does it."""
        if self.vaes is None:
            self.ranks.first_does(self._check_videos)
            cache_dir, device = self.job.config.cache_dir, self.hardware.device
            self.data.pack_crops(cache_dir)
            self.vaes = []
            if self.positives and isinstance(self.data.draws, PairDataset):
                self.vaes = self.positives.add_to(self.data.draws, cache_dir, device)

    def run(self) -> None:
        job, ranks = self.job, self.ranks
        self.prepare()
        path = job.folder / LAST
        last = ranks.first_does(lambda: Checkpoint.read(path) if path.exists() else None)
        history = History(job.folder, ranks, last.epochs if last else 0)
        pairs = CountPairs(self.data, ranks)
        with ExitStack() as logging:
            if ranks.is_first:
                logging.enter_context(self.logbook.open(self.config, run_id=self._record()))
                self.logbook.rewind(last.steps if last else 0, history.scored())
                if self.vaes and not last:
                    log_vaes(self.vaes, self.logbook)
            outcome = self._fit(last, history, pairs)
            if ranks.is_first:
                outcome.store(job, self.logbook, tracker=self.parts["tracker"].name)
        outcome.summarise(pairs, job.folder)

    def _check_videos(self) -> None:
        self.held_out.data.prepare_data()
        self.benchmark.data.prepare_data()
        learnt_from = self.data.tracks + self.data.held_out.targets
        refuse_benchmark_videos(learnt_from, self.benchmark.data.benchmark)

    def _record(self) -> str:
        facts = {
            "precision": self.precision,
            "fingerprints": self.fingerprints,
            "identity": self.identity,
        }
        return record_start(self.job, self.parts.values(), self.hardware.facts(), facts)

    def _fit(self, last: Checkpoint | None, history: History, pairs: CountPairs) -> Outcome:
        job = self.job
        scoring = ScoreEpochs(self.held_out, self.benchmark, history, self.logbook, job.folder)
        callbacks = [
            SeedEpochs(job.config.seed),
            pairs,
            DrawBatch(self.logbook),
            SaveLast(job.folder, describe(self.parts), history),
            scoring,
            LearningRateMonitor(),
            *([ProgressBar()] if job.config.trainer.enable_progress_bar else []),
        ]
        trainer = self.hardware.build_trainer(
            job.folder, self.logbook.loggers, callbacks, self.precision["training"]
        )
        if last:
            self._take_up(last, scoring)
        self.ranks.gather(None)  # Here ranks can wait for each other as long as they must.
        fit(trainer, self.module, datamodule=self.data, ckpt_path=last and last.path)
        return conclude(self.module, scoring)

    def _take_up(self, last: Checkpoint, scoring: ScoreEpochs) -> None:
        """The run may have ended anywhere between saving an epoch and logging its scores."""
        max_epochs = self.job.config.trainer.max_epochs
        console.print(f"Epochs done before: {last.epochs} of {max_epochs}.")
        self.data.first_epoch = last.epochs
        last.load_into(self.module.network)
        values = scoring.score(self.module, max_epochs) | scoring.history.epochs[-1]["train"]
        if self.ranks.is_first:
            self.logbook.make_up_for(last.epochs - 1, last.steps - 1, values)

    def _make_tracker(self, network: nn.Module) -> Tracker:
        return tracker_of(
            self.parts["tracker"], network, self.runtime, self.hardware.device
        ).tracker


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

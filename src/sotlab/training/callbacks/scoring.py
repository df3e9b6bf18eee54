"""Tracks a benchmark after training epochs."""

from collections.abc import Callable

from lightning.pytorch import Callback, LightningModule, Trainer
from lightning.pytorch.utilities.seed import isolate_rng
from pydantic import PositiveInt
from torch import nn

from sotlab.core.settings import checked
from sotlab.core.tracker import Tracker
from sotlab.evaluation.results import Evaluation
from sotlab.evaluation.runner import run_tracker
from sotlab.methods.module import TrackingModule
from sotlab.training.benchmark_data import BenchmarkDataModule
from sotlab.training.logbook import Logbook


class ScoreTracking(Callback):
    """Scores every n-th epoch, the last one, and the last one of a warm-up."""

    @checked
    def __init__(
        self,
        data: BenchmarkDataModule,
        make_tracker: Callable[[nn.Module], Tracker],
        logbook: Logbook,
        seed: int,
        side_by_side: int = 1,
        every_n_epochs: PositiveInt = 1,
    ) -> None:
        self.data = data
        self.make_tracker = make_tracker
        self.side_by_side = side_by_side
        self.logbook = logbook
        self.seed = seed
        self.every_n_epochs = every_n_epochs
        self.history: dict[int, Evaluation] = {}

    def evaluate(self, network: nn.Module) -> Evaluation:
        benchmark = self.data.benchmark
        # The runner seeds the global generators, which must not change what training draws.
        with isolate_rng():
            trajectories = run_tracker(
                self.make_tracker(network),
                self.data.test_dataloader(),
                seed=self.seed,
                side_by_side=self.side_by_side,
                title=f"Tracking {benchmark.label}",
            )
            return Evaluation(benchmark, list(trajectories), self.data.protocol)

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        assert isinstance(pl_module, TrackingModule)
        epoch, done = trainer.current_epoch, trainer.current_epoch + 1
        if done % self.every_n_epochs and done not in (trainer.max_epochs, pl_module.warmup_epochs):
            return
        evaluation = self.history[epoch] = self.evaluate(pl_module.network)
        name = evaluation.benchmark.name
        for key, value in evaluation.scores_and_speed().items():
            pl_module.log(f"{name}/{key}", value, prog_bar=key == "success_auc")
        self.logbook.curves(name, evaluation.curves(), epoch)

"""Scores a network that is being trained, by tracking a benchmark with it."""

from collections.abc import Callable
from functools import partial

from pydantic import PositiveInt
from torch import nn

from sotlab.core.ranks import Ranks
from sotlab.core.settings import checked
from sotlab.core.tracker import Tracker
from sotlab.evaluation.results import Evaluation
from sotlab.evaluation.runner import run_tracker
from sotlab.evaluation.sharing import track_together
from sotlab.training.benchmark_data import BenchmarkDataModule


class Scorer:
    @checked
    def __init__(
        self,
        data: BenchmarkDataModule,
        make_tracker: Callable[[nn.Module], Tracker],
        ranks: Ranks,
        seed: int,
        side_by_side: int = 1,
        decode_ahead: bool = False,
        every_n_epochs: PositiveInt = 1,
    ) -> None:
        self.data = data
        self.make_tracker = make_tracker
        self.ranks = ranks
        self.seed = seed
        self.side_by_side, self.decode_ahead = side_by_side, decode_ahead
        self.every_n_epochs = every_n_epochs

    @property
    def name(self) -> str:
        return self.data.benchmark.name

    def evaluate(self, network: nn.Module) -> Evaluation:
        """The same on every rank."""
        benchmark = self.data.benchmark
        track = partial(
            run_tracker,
            self.make_tracker(network),
            seed=self.seed,
            side_by_side=self.side_by_side,
            decode_ahead=self.decode_ahead,
            title=f"Tracking {benchmark.label}",
        )
        trajectories = track_together(self.data.test_dataloader(), self.ranks, track)
        return Evaluation(benchmark, trajectories, self.data.protocol)

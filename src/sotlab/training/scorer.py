"""Scores a network that is being trained, by tracking a benchmark with it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from torch import nn

from sotlab.core.datasets import Benchmark
from sotlab.core.ranks import Ranks
from sotlab.data.benchmark_data import BenchmarkDataModule
from sotlab.evaluation.results import Evaluation
from sotlab.evaluation.sharing import Track, track_together


@dataclass(frozen=True)
class Scorer:
    data: BenchmarkDataModule
    make_track: Callable[[nn.Module, Benchmark], Track]
    ranks: Ranks
    every_n_epochs: int = 1

    @property
    def name(self) -> str:
        return self.data.benchmark.name

    def evaluate(self, network: nn.Module) -> Evaluation:
        """Track the benchmark. Every rank gets the same evaluation."""
        benchmark = self.data.benchmark
        track = self.make_track(network, benchmark)
        trajectories = track_together(self.data.test_dataloader(), self.ranks, track)
        return Evaluation(benchmark, trajectories, self.data.protocol)


class Scorers(NamedTuple):
    held_out: Scorer
    benchmark: Scorer

"""The LightningDataModule for videos that are tracked whole: OTB, or held-out training videos."""

from lightning.pytorch import LightningDataModule

from sotlab.core.datasets import Benchmark
from sotlab.core.settings import checked
from sotlab.datasets.integrity import verify_trackable
from sotlab.evaluation.protocols import ChosenBenchmark, Protocol, Run, plan


class BenchmarkDataModule(LightningDataModule):
    @checked
    def __init__(self, benchmark: Benchmark, protocol: Protocol = "ope") -> None:
        super().__init__()
        self.benchmark = benchmark
        self.protocol = protocol

    @property
    def chosen(self) -> ChosenBenchmark:
        return ChosenBenchmark(self.benchmark, self.protocol)

    def prepare_data(self) -> None:
        verify_trackable(self.benchmark.targets)
        self.test_dataloader()  # A target may be unfit for the protocol.

    def test_dataloader(self) -> list[Run]:
        """List runs, and not batches, since each crop depends on the box in the frame before."""
        return plan(*self.chosen)

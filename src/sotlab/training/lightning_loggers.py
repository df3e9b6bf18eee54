"""Lightning's view of a run's log."""

from collections.abc import Mapping
from typing import Any

from lightning.pytorch.loggers import Logger, WandbLogger
from lightning.pytorch.loggers.logger import DummyLogger

from sotlab.training.csv_log import CsvFile
from sotlab.training.run_logger import RunLogger


def lightning_loggers(log: RunLogger) -> list[Logger]:
    """Return the Trainer's loggers. They are real ones on the first rank, whose log is open."""
    return [CsvLogger(log.metrics_file), _ChartedLogger(log)] if log.is_open else [DummyLogger()]


class CsvLogger(Logger):
    """A logger that can resume. Lightning's deletes an earlier log, and rewrites it in place."""

    def __init__(self, file: CsvFile) -> None:
        self.file = file

    @property
    def name(self) -> str:
        return ""

    @property
    def version(self) -> str:
        return ""

    @property
    def save_dir(self) -> str:
        return str(self.file.path.parent)

    def log_metrics(self, metrics: dict[str, float], step: int | None = None) -> None:
        self.file.append([{"step": step, **metrics}])

    def log_hyperparams(self, params: Any, *arguments: Any, **options: Any) -> None:
        """config.yaml has them."""


class _ChartedLogger(WandbLogger):
    def __init__(self, owner: RunLogger) -> None:
        super().__init__(experiment=owner.wandb.run, save_dir=owner.folder)
        self._owner = owner

    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        self._owner.chart(metrics)
        super().log_metrics(metrics, step)

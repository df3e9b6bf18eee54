"""Lightning's progress bar, trimmed."""

import sys
from typing import Any

from lightning.pytorch import LightningModule, Trainer
from lightning.pytorch.callbacks import TQDMProgressBar


class ProgressBar(TQDMProgressBar):
    def __init__(self) -> None:
        # A log file keeps every state of the bar, so it gets few.
        super().__init__(refresh_rate=10 if sys.stdout.isatty() else 500)

    def get_metrics(self, trainer: Trainer, pl_module: LightningModule) -> dict[str, Any]:
        metrics = super().get_metrics(trainer, pl_module)
        metrics.pop("v_num", None)
        return {key.replace("success_", ""): value for key, value in metrics.items()}

"""The devices that a job's trainer settings ask for, and the Trainer of one rank."""

import inspect
import logging
import multiprocessing
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import cv2
import torch
from lightning.pytorch import Callback, Trainer
from lightning.pytorch.loggers import Logger
from pydantic import Field

from sotlab.core.errors import require
from sotlab.core.machine import device_name
from sotlab.core.ranks import ALONE, Ranks
from sotlab.core.settings import checked
from sotlab.tasks.parts import Part, configure
from sotlab.training.trainers import trainer_options

_MAX_DEVICES = 64

Count = Annotated[int, Field(gt=0, strict=True)]


@dataclass(frozen=True)
class Hardware:
    """As one rank sees it."""

    trainer: Part
    devices: list[torch.device]
    """Of this machine."""
    ranks: Ranks = ALONE

    @property
    def device(self) -> torch.device:
        return self.devices[self.ranks.number % len(self.devices)]

    @property
    def nodes(self) -> int:
        return int(self.trainer.settings.get("num_nodes", 1))

    def facts(self, used: torch.device | None = None) -> dict[str, object]:
        """`used` is the device that did the work, if it may not be this rank's."""
        name = device_name(used or self.device)
        return {"device": name, "ranks": self.ranks.count, "threads": torch.get_num_threads()}

    def training_precision(self, of_runtime: str) -> str:
        asked = self.trainer.settings.get("precision", "auto")
        return of_runtime if asked == "auto" else str(asked)

    def build_trainer(
        self, folder: Path, loggers: list[Logger], callbacks: list[Callback], precision: str
    ) -> Trainer:
        settings = self.trainer.settings
        several, named = self.ranks.count > 1, settings.get("strategy", "auto")
        options = trainer_options(callbacks, self.ranks.number, len(self.devices))
        chosen = {
            # Under Slurm, Lightning would resume from any hpc_ckpt in the working directory.
            "default_root_dir": str(folder),
            # SyncBatchNorm refuses CPU tensors.
            "sync_batchnorm": several and self.device.type == "cuda",
            **settings,
            "precision": precision,
            "strategy": ("ddp" if named == "auto" else named) if several else "auto",
        }
        trainer: Trainer = self.trainer.with_settings(chosen).build(logger=loggers, **options)
        return trainer


def find_hardware(trainer: Part) -> Hardware:
    """Lets a trial Trainer check its settings and pick the devices, without touching a GPU."""
    prepare_process()
    ours = inspect.signature(_check_trainer).parameters
    settings = trainer.settings
    configure("trainer", _check_trainer, {key: settings[key] for key in ours if key in settings})
    count = settings.get("devices")
    require(
        not isinstance(count, int) or count <= _MAX_DEVICES,
        f"trainer.devices={count} is more than the {_MAX_DEVICES} that one machine may run. "
        "It counts a machine's devices, and trainer.num_nodes the machines.",
    )
    trial: Any = trainer.split("precision")[0].build(logger=False, **trainer_options([]))
    devices = getattr(trial.strategy, "parallel_devices", None) or [trial.strategy.root_device]
    return Hardware(trainer, devices)


def prepare_process() -> None:
    # Crops are too small to gain from OpenCV's threads, which fight PyTorch's and hang in forks.
    cv2.setNumThreads(0)
    # Back to the platform's: joblib's workers and spawned ranks would pass theirs on to loaders.
    multiprocessing.set_start_method(None, force=True)
    for package in ("lightning.pytorch", "lightning.fabric"):
        logging.getLogger(package).setLevel(logging.WARNING)
    for needless in (
        ".*does not have many workers",
        ".*LeafSpec",
        "Found .* in eval mode at the start of training",  # A frozen backbone is meant to be.
        "The `srun` command is available",
        "It is recommended to use `self.log.*sync_dist",  # The scores are gathered already.
    ):
        warnings.filterwarnings("ignore", message=needless)


@checked
def _check_trainer(
    max_epochs: Count = 1,
    log_every_n_steps: Count = 1,
    num_nodes: Count = 1,
    precision: Literal["auto", "32-true", "16-mixed", "bf16-mixed"] = "auto",
    strategy: Literal["auto", "ddp", "ddp_find_unused_parameters_true"] = "auto",
) -> None:
    """Settings whose bad values Lightning would stumble over only in the middle of a run."""

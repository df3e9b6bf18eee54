"""The devices that a job's trainer settings ask for."""

import logging
import multiprocessing
import os
import warnings
from dataclasses import dataclass, field
from typing import Annotated, Any

import cv2
import torch
from lightning.pytorch import Trainer
from pydantic import Field

from sotlab.core.errors import SotlabError, require
from sotlab.core.ranks import ALONE, Ranks
from sotlab.core.settings import Settings
from sotlab.launch.capacity import granted_cores
from sotlab.launch.gpu_probe import default_device, gpu_problem, has_gpu
from sotlab.runtime.machine import device_name
from sotlab.training.trainers import trainer_options

_MAX_DEVICES = 64

Count = Annotated[int, Field(gt=0, strict=True)]


@dataclass(frozen=True)
class Hardware:
    """The devices of this machine, as one rank sees them."""

    placement: Settings
    """The Trainer's arguments that chose them."""
    devices: list[torch.device]
    ranks: Ranks = ALONE
    cores: int = field(default_factory=granted_cores)
    """Those that this rank has to itself."""

    @property
    def device(self) -> torch.device:
        return self.devices[self.ranks.number % len(self.devices)]

    @property
    def nodes(self) -> int:
        return int(self.placement.get("num_nodes", 1))

    @property
    def gpus(self) -> int:
        """Count those of all machines."""
        return len(self.devices) * self.nodes if self.device.type == "cuda" else 0

    def facts(self, used: torch.device | None = None) -> dict[str, object]:
        """Describe the hardware. `used` is the device that did the work, if not this rank's."""
        device = used or self.device
        return {
            "device": device_name(device),
            "accelerator": device.type,
            "ranks": self.ranks.count,
            "threads": torch.get_num_threads(),
        }


def find_hardware(placement: Settings) -> Hardware:
    """Let a trial Trainer pick the devices, and check that they work."""
    prepare_process()
    count = placement.get("devices")
    require(
        not isinstance(count, int) or count <= _MAX_DEVICES,
        f"trainer.devices={count} is more than the {_MAX_DEVICES} that one machine may run. "
        "It counts a machine's devices, and trainer.num_nodes the machines.",
    )
    chosen: Settings = placement | {"accelerator": _accelerator(placement)}
    try:
        trial: Any = Trainer(**chosen, logger=False, **trainer_options([]))
    except Exception as error:  # Lightning raises several kinds for a bad value.
        given = " ".join(f"trainer.{key}={value!r}" for key, value in placement.items())
        raise SotlabError(f"{error}\nCorrect one of these settings: {given}") from error
    devices = getattr(trial.strategy, "parallel_devices", None) or [trial.strategy.root_device]
    for device in devices:
        if device.type == "cuda" and (problem := gpu_problem(device.index)):
            raise SotlabError(problem)
    return Hardware(chosen, devices)


def _accelerator(placement: Settings) -> object:
    """Lightning would take a GPU that this PyTorch cannot use, and Apple's MPS."""
    asked = placement.get("accelerator", "auto")
    # A job that was queued for a GPU would hold it for hours, and not use it.
    is_queued = os.environ.get("SUBMITIT_EXECUTOR") == "slurm"
    is_single = placement.get("devices", 1) == 1 == placement.get("num_nodes", 1)
    if asked == "auto" and is_single and not is_queued:
        return default_device().type
    if asked in ("auto", "gpu", "cuda") and has_gpu():
        # Without CUDA, Lightning would only say that there is no GPU.
        if not torch.cuda.is_available() and (problem := gpu_problem(0)):
            raise SotlabError(problem)
        return "cuda"
    return {"auto": "cpu", "gpu": "cuda"}.get(str(asked), asked)


def prepare_process() -> None:
    # Crops are too small to gain from OpenCV's threads, which fight PyTorch's and hang in forks.
    cv2.setNumThreads(0)
    # Without a reset, joblib's workers and spawned ranks would pass their start method to loaders.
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

"""The devices that a job's trainer settings ask for."""

import logging
import multiprocessing
import os
import platform
import re
import sys
import warnings
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import cv2
from pydantic import Field

from sotlab.core.errors import SotlabError
from sotlab.core.processes import granted_cores
from sotlab.core.ranks import ALONE, Ranks
from sotlab.core.settings import Settings

if TYPE_CHECKING:  # One process on the CPU is found without PyTorch and Lightning.
    import torch

_ONE_CPU = {"accelerator": "cpu", "devices": 1, "num_nodes": 1, "strategy": "auto"}

Count = Annotated[int, Field(gt=0, strict=True)]


@dataclass(frozen=True)
class Hardware:
    """The devices of this machine, as one rank sees them."""

    placement: Settings
    """The Trainer's arguments that chose them."""
    devices: list[str]
    """As PyTorch names them, such as cuda:1."""
    ranks: Ranks = ALONE
    cores: int = field(default_factory=granted_cores)
    """Those that this rank has to itself."""

    @property
    def device_name(self) -> str:
        return self.devices[self.ranks.number % len(self.devices)]

    @property
    def device(self) -> "torch.device":
        import torch

        return torch.device(self.device_name)

    @property
    def nodes(self) -> int:
        return int(self.placement.get("num_nodes", 1))

    @property
    def gpus(self) -> int:
        """Count those of all machines."""
        return len(self.devices) * self.nodes if self.device_name.startswith("cuda") else 0

    def facts(self, used: str | None = None) -> dict[str, object]:
        """Describe the hardware. `used` is the device that did the work, if not this rank's."""
        device, torch = used or self.device_name, sys.modules.get("torch")
        is_gpu = device.startswith("cuda")
        return {
            "device": torch.cuda.get_device_name(device) if torch and is_gpu else _cpu_name(),
            "accelerator": device.partition(":")[0],
            "ranks": self.ranks.count,
            "threads": torch.get_num_threads() if torch else 1,
        }


def find_hardware(placement: Settings, wants_gpu: bool = True) -> Hardware:
    """Pick the devices, and check that they work. Unless one is wanted, `auto` seeks no GPU."""
    prepare_process()
    chosen: Settings = placement | {"accelerator": _accelerator(placement, wants_gpu)}
    if _ONE_CPU | chosen == _ONE_CPU:
        return Hardware(chosen, ["cpu"])
    return Hardware(chosen, _lightnings_devices(chosen, placement))


def _lightnings_devices(chosen: Settings, asked: Settings) -> list[str]:
    from lightning.pytorch import Trainer

    from sotlab.launch.gpu_probe import gpu_problem
    from sotlab.training.trainers import trainer_options

    prepare_process()  # Importing Lightning has set its loggers' levels.
    try:
        trial: Any = Trainer(**chosen, logger=False, **trainer_options([]))
    except Exception as error:  # Lightning raises several kinds for a bad value.
        given = " ".join(f"trainer.{key}={value!r}" for key, value in asked.items())
        raise SotlabError(f"{error}\nCorrect one of these settings: {given}") from error
    devices = getattr(trial.strategy, "parallel_devices", None) or [trial.strategy.root_device]
    for device in devices:
        if device.type == "cuda" and (problem := gpu_problem(device.index)):
            raise SotlabError(problem)
    return list(map(str, devices))


def _accelerator(placement: Settings, wants_gpu: bool) -> object:
    """Lightning would take a GPU that this PyTorch cannot use, and Apple's MPS."""
    asked = placement.get("accelerator", "auto")
    # A job that was queued for a GPU would hold it for hours, and not use it.
    is_queued = os.environ.get("SUBMITIT_EXECUTOR") == "slurm"
    is_single = placement.get("devices", 1) == 1 == placement.get("num_nodes", 1)
    if asked == "cpu" or (asked == "auto" and is_single and not wants_gpu):
        return "cpu"
    import torch

    from sotlab.launch.gpu_probe import default_device, gpu_problem, has_gpu

    if asked == "auto" and is_single and not is_queued:
        return default_device().type
    if asked in ("auto", "gpu", "cuda") and has_gpu():
        # Without CUDA, Lightning would only say that there is no GPU.
        if not torch.cuda.is_available() and (problem := gpu_problem(0)):
            raise SotlabError(problem)
        return "cuda"
    return {"auto": "cpu", "gpu": "cuda"}.get(str(asked), asked)


def _cpu_name() -> str:
    """Name the processor and its widest vectors, since a virtual machine may hide its model."""
    with suppress(OSError, TypeError):
        facts = Path("/proc/cpuinfo").read_text(encoding="utf-8")
        name = re.search(r"model name\s*: (.+)", facts)[1]  # type: ignore[index]
        return (
            f"{name} ({'AVX512' if 'avx512f' in facts else 'AVX2' if 'avx2' in facts else 'SSE'})"
        )
    return f"{platform.machine()} (CPU)"


def prepare_process() -> None:
    # Crops are too small to gain from OpenCV's threads, which fight PyTorch's and hang in forks.
    cv2.setNumThreads(0)
    # Forked loader workers share the decoded frames, and need no seconds for their imports.
    multiprocessing.set_start_method("fork" if sys.platform == "linux" else None, force=True)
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

"""Starts a job's work on the devices that its trainer settings ask for."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Literal

from sotlab.config.component import configure
from sotlab.config.job import Job
from sotlab.core.errors import require
from sotlab.core.settings import Settings, checked
from sotlab.launch.hardware import Count, Hardware, find_hardware
from sotlab.launch.ranks import on_each_rank
from sotlab.runs.identity import PLACEMENT

Work = Callable[[Job, Hardware], None]

_MAX_DEVICES = 64


def launch(job: Job, work: Work, wants_gpu: bool = True) -> None:
    """Call `work` once on each rank of the job."""
    if job.is_dry_run:
        work(job, one_device(job))
    else:
        on_each_rank(partial(_in_rank, job, work), _placement(job), job.sweep, wants_gpu)


def one_device(job: Job, wants_gpu: bool = True) -> Hardware:
    """Find the job's first device. A dry run takes the CPU, since it may be on a login node."""
    placement = _placement(job)
    if job.is_dry_run:
        return find_hardware({"accelerator": "cpu", "devices": 1, "num_nodes": 1})
    whole = find_hardware(placement, wants_gpu)
    first = {"devices": [whole.device.index] if whole.gpus else 1, "num_nodes": 1}
    return replace(whole, placement=whole.placement | first, devices=whole.devices[:1])


def check_trainer(job: Job) -> None:
    configure("trainer", _check, job.config["trainer"])
    count = job.config["trainer"].get("devices")
    require(
        not isinstance(count, int) or count <= _MAX_DEVICES,
        f"trainer.devices={count} is more than the {_MAX_DEVICES} that one machine may run. "
        "It counts a machine's devices, and trainer.num_nodes the machines.",
    )


def _placement(job: Job) -> Settings:
    placement = {
        key: job.take(f"trainer.{key}") for key in PLACEMENT if key in job.config["trainer"]
    }
    check_trainer(job)
    return placement


def _in_rank(job: Job, work: Work, hardware: Hardware) -> None:
    # Ranks that were started apart each took their own time for the default folder.
    work(replace(job, folder=hardware.ranks.run_on_rank_zero(lambda: job.folder)), hardware)


@checked
def _check(
    max_epochs: Count,
    log_every_n_steps: Count = 1,
    precision: Literal["auto", "32-true", "16-mixed", "bf16-mixed"] = "auto",
    num_nodes: Count = 1,
    strategy: Literal["auto", "ddp", "ddp_find_unused_parameters_true"] = "auto",
    **others: object,
) -> None:
    """Lightning would stumble over bad values of these only in the middle of a run."""

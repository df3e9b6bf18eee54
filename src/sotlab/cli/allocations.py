"""Checks each job against what is asked of Slurm for it, before it waits in the queue."""

from typing import Any

from sotlab.config.batches import with_batch_for
from sotlab.config.datasets import data_settings
from sotlab.config.job import Job
from sotlab.core.errors import counted, require
from sotlab.core.progress import console
from sotlab.core.settings import override_key

_OTHER_WAYS_TO_GPUS = ("gres", "gpus_per_task", "additional_parameters")


def check_allocations(sweep: Job, jobs: list[tuple[str, ...]], launcher: Any) -> None:
    deciding = {tuple(one for one in words if override_key(one) != "seed") for words in jobs}
    for words in sorted(deciding):
        with console.muted():
            _check(sweep.step(words), launcher)


def _check(job: Job, launcher: Any) -> None:
    trainer, gpus = job.config["trainer"], launcher.gpus_per_node or 0
    if not gpus and any(launcher.get(key) for key in _OTHER_WAYS_TO_GPUS):
        return
    on_gpus = bool(gpus) and trainer.get("accelerator") != "cpu"
    require(
        on_gpus or trainer.get("accelerator") not in ("gpu", "cuda"),
        "The trainer needs a GPU, and Slurm is asked for none. Set hydra.launcher.gpus_per_node.",
    )
    asked = trainer.get("devices")
    devices = len(asked) if isinstance(asked, list) else asked
    if not isinstance(devices, int) or devices < 1:
        devices = gpus if on_gpus else 1
    require(
        not on_gpus or devices == gpus,
        f"trainer.devices={asked} uses {counted(devices, 'GPU')} of a machine, and "
        f"hydra.launcher.gpus_per_node={gpus} asks for {gpus}. Use all with trainer=ddp.",
    )
    if job.choices["task"] == "train":
        ranks = devices * launcher.nodes
        data = data_settings(with_batch_for(job, ranks * on_gpus))
        data.check_batch(ranks)
        cores = (launcher.cpus_per_task or 1) * launcher.tasks_per_node
        require(
            data.workers == "auto" or data.workers * devices <= cores,
            f"data.workers={data.workers} for each of {counted(devices, 'rank')} is more than the "
            f"{counted(cores, 'CPU')} of a machine. Remove it, or raise "
            "hydra.launcher.cpus_per_task.",
        )

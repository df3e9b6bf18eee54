"""Runs a task once on each rank of its job, with the ranks connected."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from functools import partial

import torch
from torch import distributed

from sotlab.core.errors import SotlabError, require
from sotlab.core.progress import console
from sotlab.core.ranks import Ranks
from sotlab.core.signals import dying_at_once
from sotlab.tasks.cluster import find_start
from sotlab.tasks.gpu_slots import reserve_gpus
from sotlab.tasks.hardware import Hardware, find_hardware, prepare_process
from sotlab.tasks.job import Job
from sotlab.tasks.processes import run_processes

Work = Callable[[Job, Hardware], None]

_PATIENCE = timedelta(days=14)


def on_each_rank(job: Job, work: Work) -> None:
    with hardware_of(job) as hardware:
        devices, nodes = len(hardware.devices), hardware.nodes
        if devices * nodes == 1:
            # Several processes may share the jobs of a sweep, but not a single run of one rank.
            if job.sweep is None:
                find_start(devices, nodes)
            work(job, hardware)
            return
        start = find_start(devices, nodes)
        if start.rendezvous is None:
            # A file, since parallel jobs would race for a free port.
            with tempfile.TemporaryDirectory(prefix="sotlab-") as scratch:
                _launch(job, hardware, work, start.ranks, f"file://{scratch}/rendezvous")
        else:
            require(
                job.sweep is None or job.sweep.launcher == "submitit",
                "Each of the processes would run a sweep of its own. Start the sweep once, "
                "without srun or torchrun. For several machines, add hydra/launcher=slurm.",
            )
            console.print(f"Waiting for all {devices * nodes} ranks to start.")
            _launch(job, hardware, work, start.ranks, start.rendezvous)


@contextmanager
def hardware_of(job: Job) -> Iterator[Hardware]:
    """Under joblib, a job that asks for a number of GPUs gets some that no other job has."""
    trainer, sweep = job.part("trainer"), job.sweep
    hardware = find_hardware(trainer)
    counted = isinstance(trainer.settings.get("devices"), int)
    if not (sweep and sweep.launcher == "joblib" and counted and hardware.device.type == "cuda"):
        yield hardware
        return
    gpus, wanted = torch.cuda.device_count(), len(hardware.devices)
    with reserve_gpus(sweep.folder / ".locks", gpus, wanted, sweep.jobs_at_once) as free:
        yield find_hardware(trainer.with_settings({"devices": free}))


def _launch(job: Job, hardware: Hardware, work: Work, ranks: range, rendezvous: str) -> None:
    if len(ranks) == 1:
        _as_rank(job, hardware, work, rendezvous, torch.get_num_threads(), ranks[0])
        return
    threads = torch.get_num_threads()
    if "OMP_NUM_THREADS" not in os.environ:
        threads = max(threads // len(ranks), 1)
    run_processes(partial(_as_rank, job.portable(), hardware, work, rendezvous, threads), ranks)


def _as_rank(
    job: Job, hardware: Hardware, work: Work, rendezvous: str, threads: int, rank: int
) -> None:
    prepare_process()
    torch.set_num_threads(threads)
    console.quiet = rank > 0
    hardware = replace(hardware, ranks=Ranks(rank, len(hardware.devices) * hardware.nodes))
    ranks = replace(hardware.ranks, channel=_connect(hardware, rendezvous))
    # Ranks that were started apart each took their own time for the default folder.
    folder = ranks.first_does(lambda: job.folder)
    work(replace(job, folder=folder), replace(hardware, ranks=ranks))
    ranks.gather(None)  # No rank leaves while the first is still writing.
    distributed.destroy_process_group()


def _connect(hardware: Hardware, rendezvous: str) -> object:
    """Before any work, so that no rank is late. Lightning's DDP then finds the group made."""
    on_gpu = hardware.device.type == "cuda"
    if on_gpu:
        torch.cuda.set_device(hardware.device)
    try:
        with dying_at_once():
            distributed.init_process_group(
                "nccl" if on_gpu else "gloo",
                init_method=rendezvous,
                rank=hardware.ranks.number,
                world_size=hardware.ranks.count,
                device_id=hardware.device if on_gpu else None,
            )
    except distributed.DistError as error:
        raise SotlabError(
            f"The ranks did not meet: {str(error).splitlines()[0]} Check that every machine runs "
            "the command, and can reach MASTER_ADDR at MASTER_PORT."
        ) from error
    return distributed.new_group(backend="gloo", timeout=_PATIENCE)

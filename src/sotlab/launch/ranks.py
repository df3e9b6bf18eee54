"""Running a task once on each rank of its job, with the ranks connected."""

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
from sotlab.core.run_files import SWEEP_LOCKS
from sotlab.core.settings import Settings
from sotlab.core.signals import dying_at_once
from sotlab.launch.capacity import cores
from sotlab.launch.cluster import find_start
from sotlab.launch.gpu_slots import reserve_gpus
from sotlab.launch.hardware import Hardware, find_hardware, prepare_process
from sotlab.launch.processes import run_processes
from sotlab.runs.spec import PlaceInSweep

Work = Callable[[Hardware], None]

_PATIENCE = timedelta(days=14)


def on_each_rank(work: Work, placement: Settings, sweep: PlaceInSweep | None) -> None:
    with _reserved_hardware(placement, sweep) as hardware:
        if sweep and sweep.launcher == "joblib":
            hardware = replace(hardware, cores=cores())
        devices, nodes = len(hardware.devices), hardware.nodes
        if devices * nodes == 1:
            # Several processes may share the jobs of a sweep, but not a single run of one rank.
            if sweep is None:
                find_start(devices, nodes)
            work(hardware)
            return
        start = find_start(devices, nodes)
        if start.rendezvous is None:
            # They meet in a file, since parallel jobs would race for a free port.
            with tempfile.TemporaryDirectory(prefix="sotlab-") as scratch:
                _launch(hardware, work, start.ranks, f"file://{scratch}/rendezvous")
        else:
            require(
                sweep is None or sweep.launcher == "submitit",
                "Each of the processes would run a sweep of its own. Start the sweep once, "
                "without srun or torchrun. For several machines, add hydra/launcher=slurm.",
            )
            console.print(f"Waiting for all {devices * nodes} ranks to start.")
            _launch(hardware, work, start.ranks, start.rendezvous)


@contextmanager
def _reserved_hardware(placement: Settings, sweep: PlaceInSweep | None) -> Iterator[Hardware]:
    """Yield the job's hardware. Under joblib, a job that asks for n GPUs gets n of its own."""
    hardware, counted = find_hardware(placement), isinstance(placement.get("devices"), int)
    if not (sweep and sweep.launcher == "joblib" and counted and hardware.device.type == "cuda"):
        yield hardware
        return
    gpus, wanted = torch.cuda.device_count(), len(hardware.devices)
    with reserve_gpus(sweep.folder / SWEEP_LOCKS, gpus, wanted, sweep.jobs_at_once) as free:
        yield find_hardware(placement | {"devices": free})


def _launch(hardware: Hardware, work: Work, ranks: range, rendezvous: str) -> None:
    threads, hardware = (
        torch.get_num_threads(),
        replace(hardware, cores=hardware.cores // len(ranks)),
    )
    if len(ranks) == 1:
        _as_rank(hardware, work, rendezvous, threads, ranks[0])
        return
    if "OMP_NUM_THREADS" not in os.environ:
        threads = max(threads // len(ranks), 1)
    run_processes(partial(_as_rank, hardware, work, rendezvous, threads), ranks)


def _as_rank(hardware: Hardware, work: Work, rendezvous: str, threads: int, rank: int) -> None:
    prepare_process()
    torch.set_num_threads(threads)
    console.quiet = rank > 0
    hardware = replace(hardware, ranks=Ranks(rank, len(hardware.devices) * hardware.nodes))
    ranks = replace(hardware.ranks, channel=_connect(hardware, rendezvous))
    work(replace(hardware, ranks=ranks))
    ranks.gather(None)  # No rank leaves while the first is still writing.
    distributed.destroy_process_group()


def _connect(hardware: Hardware, rendezvous: str) -> object:
    """Connect the ranks before any work, so that none is late. Lightning's DDP reuses the group."""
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

"""Running a task once on each rank of its job."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from sotlab.core.errors import require
from sotlab.core.processes import cores
from sotlab.core.progress import console
from sotlab.core.run_files import SWEEP_LOCKS
from sotlab.core.settings import Settings
from sotlab.launch.cluster import find_start
from sotlab.launch.gpu_slots import reserve_gpus
from sotlab.launch.hardware import Hardware, find_hardware
from sotlab.runs.spec import PlaceInSweep


def on_each_rank(
    work: Callable[[Hardware], None],
    placement: Settings,
    sweep: PlaceInSweep | None,
    wants_gpu: bool,
) -> None:
    with _reserved_hardware(placement, sweep, wants_gpu) as hardware:
        if sweep and sweep.launcher == "joblib":
            hardware = replace(hardware, cores=cores())
        devices, nodes = len(hardware.devices), hardware.nodes
        if devices * nodes == 1:
            # Several processes may share the jobs of a sweep, but not a single run of one rank.
            if sweep is None:
                find_start(devices, nodes)
            work(hardware)
            return
        from sotlab.launch.distributed import start_ranks  # It brings PyTorch along.

        start = find_start(devices, nodes)
        if start.rendezvous is None:
            # They meet in a file, since parallel jobs would race for a free port.
            with tempfile.TemporaryDirectory(prefix="sotlab-") as scratch:
                start_ranks(hardware, work, start.ranks, f"file://{scratch}/rendezvous")
        else:
            require(
                sweep is None or sweep.launcher == "submitit",
                "Each of the processes would run a sweep of its own. Start the sweep once, "
                "without srun or torchrun. For several machines, add hydra/launcher=slurm.",
            )
            console.print(f"Waiting for all {devices * nodes} ranks to start.")
            start_ranks(hardware, work, start.ranks, start.rendezvous)


@contextmanager
def _reserved_hardware(
    placement: Settings, sweep: PlaceInSweep | None, wants_gpu: bool
) -> Iterator[Hardware]:
    """Yield the job's hardware. Under joblib, a job that asks for n GPUs gets n of its own."""
    hardware = find_hardware(placement, wants_gpu)
    counted = isinstance(placement.get("devices"), int)
    if not (sweep and sweep.launcher == "joblib" and counted and hardware.gpus):
        yield hardware
        return
    import torch

    gpus, wanted = torch.cuda.device_count(), len(hardware.devices)
    with reserve_gpus(sweep.folder / SWEEP_LOCKS, gpus, wanted, sweep.jobs_at_once) as free:
        yield find_hardware(placement | {"devices": free})

"""How many jobs and loader workers this machine can run at once."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from sotlab.core.processes import cores, granted_cores
from sotlab.core.settings import Settings

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")
_MB_OF_A_JOB, _MB_OF_A_WORKER = 3000, 500
_MOST_WORKERS = 16


def loader_workers(own_cores: int, cache_mb: int) -> int:
    """Count the workers of a rank on a GPU: one for each core but its own, as memory allows.

    Other ranks and jobs share the memory as they share the cores.
    """
    own_memory = _free_megabytes() * own_cores // max(granted_cores(), own_cores)
    own_memory //= int(os.environ.get("LOCAL_WORLD_SIZE", 1))
    fitting = (own_memory - _MB_OF_A_JOB) // (_MB_OF_A_WORKER + cache_mb)
    return max(min(own_cores - 1, fitting, _MOST_WORKERS), 0)


def threads_for(jobs: int) -> int:
    return max(cores() // jobs, 1)


def give_threads(count: int) -> None:
    """Set the threads of the processes that are started from now on."""
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, str(count)))


@contextmanager
def restoring_threads() -> Iterator[None]:
    before = {name: os.environ[name] for name in _THREAD_VARIABLES if name in os.environ}
    try:
        yield
    finally:
        for name in _THREAD_VARIABLES:
            os.environ.pop(name, None)
        os.environ.update(before)


def jobs_that_fit(config: Settings, is_training: bool) -> int:
    """Count by the GPUs if the job takes any, or else by the cores. Memory may allow fewer."""
    import torch  # A sweep that only scores does not wait for it.

    from sotlab.launch.gpu_probe import default_device

    trainer, data = config["trainer"], config["data"]
    # Workers that are left to `auto` make do with what the job gets.
    devices, workers = trainer.get("devices"), is_training and data["workers"]
    workers = 0 if workers == "auto" else workers
    if not isinstance(devices, int) or devices < 1 or trainer.get("num_nodes", 1) > 1:
        return 1
    accelerator = trainer.get("accelerator", "auto")
    if accelerator in ("auto", "gpu", "cuda") and default_device().type == "cuda":
        room = torch.cuda.device_count()
    elif accelerator in ("auto", "cpu"):
        room = cores() // (1 + workers)
    else:
        return 1
    cached = data["cache_mb"] * max(workers, 1) * is_training
    each = _MB_OF_A_JOB + workers * _MB_OF_A_WORKER + cached
    return max(int(min(room, _free_megabytes() // each) // devices), 1)


def _free_megabytes() -> int:
    free = psutil.virtual_memory().available
    with suppress(OSError, ValueError):  # A container has a limit of its own, unless that is "max".
        free = min(free, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return min(int(free) // 2**20, _slurm_megabytes() or sys.maxsize)


def _slurm_megabytes() -> int:
    """Return this task's share of what Slurm has granted, or 0 if that has no limit."""
    each, whole = (int(os.environ.get(f"SLURM_MEM_PER_{one}", 0)) for one in ("CPU", "NODE"))
    on_node = int(os.environ.get("SLURM_CPUS_ON_NODE", 0)) or granted_cores()
    return each * granted_cores() or whole * granted_cores() // on_node

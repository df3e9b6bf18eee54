"""How many jobs of a sweep this machine can run at once."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import joblib
import psutil

from sotlab.core.settings import Settings

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")
_MB_OF_A_JOB, _MB_OF_A_WORKER = 3000, 500


def cores() -> int:
    """Return the sweep's share of the cores: OMP_NUM_THREADS, or all that the process may use."""
    share = os.environ.get("OMP_NUM_THREADS", "")
    return max(int(share), 1) if share.isdecimal() else int(joblib.cpu_count())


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

    trainer, data = config["trainer"], config["data"]
    devices, workers = trainer.get("devices"), data["workers"] * is_training
    if not isinstance(devices, int) or devices < 1 or trainer.get("num_nodes", 1) > 1:
        return 1
    accelerator = trainer.get("accelerator", "auto")
    if accelerator in ("auto", "gpu", "cuda") and torch.cuda.device_count():
        room = torch.cuda.device_count()
    elif accelerator == "cpu" or (accelerator == "auto" and not torch.backends.mps.is_available()):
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
    return int(free) // 2**20

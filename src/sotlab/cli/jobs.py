"""Runs one job, in whichever process a launcher has chosen, and tells of its failure."""

import gc
import sys
from contextlib import suppress
from pathlib import Path

from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig

from sotlab.cli.messages import describe
from sotlab.core.files import write_text
from sotlab.core.signals import stopping_on_sigterm
from sotlab.tasks.job import Job, launcher_of
from sotlab.tasks.output_folder import BusyError
from sotlab.tasks.resume import AnotherRunError


class ReportedError(Exception):
    """Marks a job as failed without repeating its message when a sweep ends."""


def run_job(config: DictConfig) -> None:
    in_sweep = HydraConfig.get().mode == RunMode.MULTIRUN
    succeeded = _attempt(config, in_sweep)
    if in_sweep:
        _free_memory()
    if not succeeded:
        # Hydra keeps this until the sweep ends, so it must not hold on to the job's frames.
        raise ReportedError


def stored_errors(sweep: Path) -> list[Path]:
    """Those of jobs that ran under submitit, whose output does not reach the terminal."""
    return sorted(sweep.glob("logs/*.error.txt"))


def forget_errors(sweep: Path) -> None:
    for path in stored_errors(sweep):
        path.unlink(missing_ok=True)


def _attempt(config: DictConfig, in_sweep: bool) -> bool:
    try:
        with stopping_on_sigterm():
            Job.current(config).run()
    except Exception as error:
        if in_sweep and isinstance(error, BusyError):
            print(f"{error} This job is left to it.")
            return True
        hydra, message = HydraConfig.get(), describe(error)
        print(message, file=sys.stderr)
        if in_sweep and launcher_of(hydra) == "submitit":
            name = Path(hydra.runtime.output_dir).name
            with suppress(OSError):
                path = Path(hydra.sweep.dir, "logs", f"{name}.error.txt")
                write_text(path, f"\nJob {name}:{message}\n")
        elif not in_sweep or isinstance(error, AnotherRunError):
            sys.exit(1)  # Past Hydra, which would add a line of its own or launch the next job.
        return False
    return True


def _free_memory() -> None:
    """A Trainer is full of cycles, which would keep its frames and tensors into later jobs."""
    gc.collect()
    if torch := sys.modules.get("torch"):
        torch.cuda.empty_cache()

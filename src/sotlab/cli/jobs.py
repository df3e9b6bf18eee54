"""Runs one job, in whichever process a launcher has chosen, and tells of its failure."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig, read_write

from sotlab.cli.messages import describe
from sotlab.cli.searches import is_search, objective
from sotlab.cli.sweep_progress import is_news, mark_ended, marks_folder
from sotlab.config.early_checks import check_early
from sotlab.config.job import Job, absolute
from sotlab.config.overrides import swept_values
from sotlab.core.errors import require
from sotlab.core.files import write_text
from sotlab.core.processes import end_with_parent
from sotlab.core.progress import console
from sotlab.core.run_files import LOGS
from sotlab.core.signals import stopping_on_sigterm
from sotlab.runs.folder import AnotherRunError, BusyError
from sotlab.runs.spec import Launcher, PlaceInSweep


class ReportedError(Exception):
    """Marks a job as failed without repeating its message when a sweep ends."""


def run_job(config: DictConfig) -> float | None:
    """Return a search's objective."""
    hydra = HydraConfig.get()
    in_sweep = hydra.mode == RunMode.MULTIRUN
    if in_sweep and _launcher_of(hydra) == "joblib":
        end_with_parent()
    with _in_sweep(hydra) if in_sweep else nullcontext():
        succeeded = _attempt(config, in_sweep)
    if not succeeded:
        # Hydra keeps this until the sweep ends, so it must not hold on to the job's frames.
        raise ReportedError
    is_trial = in_sweep and is_search(hydra)
    return objective(absolute(hydra.runtime.output_dir)) if is_trial else None


@contextmanager
def _in_sweep(hydra: Any) -> Iterator[None]:
    """Share the sweep's terminal, and tell its display when the job has ended."""
    marks = marks_folder(absolute(hydra.sweep.dir), hydra.callbacks["sweep"].command)
    sharing = console.of_job(Path(hydra.runtime.output_dir).name, partial(is_news, marks))
    # Under submitit, each job has a log of its own.
    with nullcontext() if _launcher_of(hydra) == "submitit" else sharing:
        yield
    mark_ended(marks, int(hydra.job.num))
    _free_memory()


def stored_errors(sweep: Path) -> list[Path]:
    """List the errors of jobs that ran under submitit, whose output does not reach the terminal."""
    return sorted(sweep.glob(f"{LOGS}/*.error.txt"))


def forget_errors(sweep: Path) -> None:
    for path in stored_errors(sweep):
        path.unlink(missing_ok=True)


def _current_job(config: DictConfig) -> Job:
    hydra: Any = HydraConfig.get()
    if hydra.mode != RunMode.MULTIRUN:
        with read_write(hydra.runtime):  # Users' configs may refer to it.
            hydra.runtime.output_dir = str(absolute(config.output_dir))
        return Job.from_hydra(config, hydra)
    job = Job.from_hydra(config, hydra)
    if job.config["sweep"]["precision"]:
        job.take("sweep.precision")  # Any later report must know how the seeds were chosen.
    reuse = list(map(absolute, job.config["sweep"]["reuse"]))
    for folder in reuse:
        require(folder.is_dir(), f"sweep.reuse: {folder} is not a folder. Name earlier sweeps.")
    sweep = PlaceInSweep(
        folder=absolute(hydra.sweep.dir),
        number=int(hydra.job.num),
        values=swept_values(job.overrides, hydra.callbacks["sweep"].swept),
        reuse=reuse,
        launcher=_launcher_of(hydra),
        jobs_at_once=hydra.launcher.get("n_jobs", 1),
    )
    return replace(job, folder=absolute(hydra.runtime.output_dir), sweep=sweep)


def _launcher_of(hydra: Any) -> Launcher:
    if "submitit" in hydra.launcher._target_:
        return "submitit"
    return "joblib" if "joblib" in hydra.launcher._target_ else "other"


def _attempt(config: DictConfig, in_sweep: bool) -> bool:
    try:
        with stopping_on_sigterm():
            job = _current_job(config)
            if not in_sweep:
                check_early(job)
            job.run()
    except Exception as error:
        if in_sweep and isinstance(error, BusyError):
            console.print(f"{error} This job is left to it.")
            return True
        hydra, message = HydraConfig.get(), describe(error)
        console.show_status("")
        print(f"\nJob {console.job}:{message}" if console.job else message, file=sys.stderr)
        if in_sweep and _launcher_of(hydra) == "submitit":
            name = Path(hydra.runtime.output_dir).name
            with suppress(OSError):
                path = Path(hydra.sweep.dir, LOGS, f"{name}.error.txt")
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

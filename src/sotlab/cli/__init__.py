"""The Hydra application behind `sotlab` and `python run.py`."""

import atexit
import gc
import os
import sys
import time

import cv2
from omegaconf import OmegaConf

from sotlab.cli.application import run_application
from sotlab.cli.arguments import rewritten, with_flags_last
from sotlab.cli.help import asked_for_text
from sotlab.cli.jobs import ReportedError, stored_errors
from sotlab.cli.messages import report
from sotlab.cli.searches import print_best
from sotlab.cli.sweeps import StartSweep, adds_seeds
from sotlab.config.job import Job
from sotlab.config.overrides import quoted, swept_values
from sotlab.config.sweep_usage import SWEEP_SECTIONS
from sotlab.core.errors import if_stopped
from sotlab.core.progress import console
from sotlab.core.signals import stopping_on_sigterm
from sotlab.launch.capacity import restoring_threads
from sotlab.runs.spec import RunSpec
from sotlab.sweeps.folder import RESUMABLE_TASKS, job_name

OmegaConf.register_new_resolver(
    "sotlab_job_name",
    lambda overrides, swept: job_name(swept_values(overrides, swept)),
    replace=True,
)
OmegaConf.register_new_resolver(
    "sotlab_per_gpu",
    lambda amount, gpus, tasks: amount * max((gpus or 1) // tasks, 1),
    replace=True,
)

_ALLOCATIONS_BETWEEN_COLLECTIONS = 50_000


def _run(arguments: list[str]) -> bool:
    """Return whether every job succeeded. A sweep gets its summary even if some failed."""
    began, succeeded = time.time(), _launch(arguments)
    if succeeded and StartSweep.started and adds_seeds(StartSweep.started[0].config["sweep"]):
        succeeded = _add_seeds(StartSweep.started[0], arguments, began)
    for sweep in StartSweep.started:
        from sotlab.sweeps.summary import show_dashboard, write_summary

        for path in stored_errors(sweep.folder):
            print(path.read_text(encoding="utf-8"), end="", file=sys.stderr)
        with if_stopped(sweep.how_to_resume):
            if StartSweep.is_search:  # A table of its benchmark's scores would invite tuning on it.
                print_best(sweep.folder)
                show_dashboard(_described(sweep))
            else:
                write_summary(_described(sweep))
    return succeeded


def _launch(arguments: list[str]) -> bool:
    StartSweep.started.clear()
    sys.argv[1:] = with_flags_last(arguments)
    try:
        with restoring_threads(), StartSweep.display:
            run_application()
    except Exception as error:  # A launcher raises one of its own for a job that vanished.
        if not isinstance(error, ReportedError):
            report(error)
        return False
    return True


def _add_seeds(sweep: Job, arguments: list[str], began: float) -> bool:
    """Launch the sweep again for each further seed, and return whether every job succeeded."""
    from sotlab.sweeps.adding_seeds import next_seed

    tried = set()
    # A seed stays missing if the folder has arms that this command does not name.
    while (seed := next_seed(_described(sweep), began)) is not None and seed not in tried:
        tried.add(seed)
        if not _launch([*arguments, f"seed=choice({seed})", f"output_dir={quoted(sweep.folder)}"]):
            return False
    return True


def _described(sweep: Job) -> RunSpec:
    sweep.take("cache_dir", *SWEEP_SECTIONS)
    return sweep.describe()


def _skip_last_collection() -> None:
    if "triton" not in sys.modules:  # It would list its objects as leaks.
        gc.freeze()


def main() -> None:
    # Imports make millions of objects that never die. Searching them for cycles again and again
    # would take a tenth of a short command, and as much once more at its exit.
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    atexit.register(_skip_last_collection)
    # PyTorch's threads would spin for milliseconds after each operation, on cores that others need.
    os.environ.setdefault("GOMP_SPINCOUNT", "5000")
    cv2.setNumThreads(0)  # Whole frames and figures are shared among the cores instead.
    # Makes Hydra raise its errors, so that they can be worded like ours.
    os.environ["HYDRA_FULL_ERROR"] = "1"
    try:
        with stopping_on_sigterm():
            if text := asked_for_text(sys.argv[1:]):
                print(text)
            elif not _run(rewritten(sys.argv[1:])):
                sys.exit(1)
    except KeyboardInterrupt as stop:
        resumable = [one for one in StartSweep.started if one.choices["task"] in RESUMABLE_TASKS]
        advice = [str(stop), *(sweep.how_to_resume for sweep in resumable)]
        console.show_status("")
        print(f"\nStopped. {advice[-1]}".rstrip(), file=sys.stderr)
        sys.exit(130)
    except Exception as error:
        report(error)
        sys.exit(1)

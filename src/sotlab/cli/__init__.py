"""The Hydra application behind `sotlab` and `python run.py`."""

import os
import sys
from contextlib import suppress

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from sotlab.cli.arguments import quote_values
from sotlab.cli.messages import report
from sotlab.cli.sweeps import StartSweep, can_go_on, job_name
from sotlab.tasks.job import Job
from sotlab.tasks.resume import AnotherRunError, BusyError

OmegaConf.register_new_resolver("sotlab_job_name", job_name, replace=True)


class _ReportedError(Exception):
    """Marks a job as failed without repeating its message when a sweep ends."""


@hydra.main(config_path="pkg://sotlab.conf", config_name="config", version_base="1.3")
def _run_job(config: DictConfig) -> None:
    in_sweep = HydraConfig.get().mode == RunMode.MULTIRUN
    try:
        Job.current(config).run()
    except Exception as error:
        if in_sweep and isinstance(error, BusyError):
            print(f"{error} This job is left to it.")
            return
        report(error)
        if not in_sweep or isinstance(error, AnotherRunError):
            sys.exit(1)  # Past Hydra, which would add a line of its own or launch the next job.
        raise _ReportedError from error


def _run() -> bool:
    """Whether every job succeeded. A sweep gets its answer even if some failed."""
    StartSweep.started.clear()
    succeeded = False
    with suppress(_ReportedError):
        _run_job()
        succeeded = True
    for sweep in StartSweep.started:
        from sotlab.tasks.sweep_answer import write_answer

        write_answer(sweep)
    return succeeded


def main() -> None:
    # Makes Hydra raise its errors, so that they can be worded like ours.
    os.environ["HYDRA_FULL_ERROR"] = "1"
    sys.argv[1:] = quote_values(sys.argv[1:])
    try:
        if not _run():
            sys.exit(1)
    except KeyboardInterrupt as stop:
        advice = [str(stop), *(one.how_to_go_on for one in StartSweep.started if can_go_on(one))]
        print(f"\nStopped. {advice[-1]}".rstrip(), file=sys.stderr)
        sys.exit(130)
    except Exception as error:
        report(error)
        sys.exit(1)

"""The Hydra application behind `sotlab` and `python run.py`."""

import os
import sys

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig

from sotlab.cli.arguments import quote_values
from sotlab.cli.messages import report
from sotlab.tasks.job import Job


class _ReportedError(Exception):
    """Marks a job as failed without repeating its message when a sweep ends."""


@hydra.main(config_path="pkg://sotlab.conf", config_name="config", version_base="1.3")
def _run_job(config: DictConfig) -> None:
    try:
        Job.current(config).run()
    except Exception as error:
        report(error)
        if HydraConfig.get().mode == RunMode.RUN:
            sys.exit(1)  # Before Hydra adds a line of its own.
        raise _ReportedError from error


def main() -> None:
    # Makes Hydra raise its errors, so that they can be worded like ours.
    os.environ["HYDRA_FULL_ERROR"] = "1"
    sys.argv[1:] = quote_values(sys.argv[1:])
    try:
        _run_job()
    except KeyboardInterrupt as stop:
        print(f"\nStopped. {stop}".rstrip(), file=sys.stderr)
        sys.exit(130)
    except _ReportedError:
        sys.exit(1)
    except Exception as error:
        report(error)
        sys.exit(1)

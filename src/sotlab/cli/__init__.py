"""The Hydra application behind `sotlab` and `python run.py`."""

import os
import sys

import hydra
from omegaconf import OmegaConf

from sotlab.cli.arguments import rewritten
from sotlab.cli.jobs import ReportedError, run_job, stored_errors
from sotlab.cli.messages import report
from sotlab.cli.sweeps import StartSweep, can_go_on, job_name
from sotlab.core.signals import stopping_on_sigterm

OmegaConf.register_new_resolver("sotlab_job_name", job_name, replace=True)

_application = hydra.main("pkg://sotlab.conf", "config", version_base="1.3")(run_job)


def _run() -> bool:
    """Whether every job succeeded. A sweep gets its answer even if some failed."""
    StartSweep.started.clear()
    succeeded = False
    try:
        _application()
        succeeded = True
    except ReportedError:
        pass
    except Exception as error:  # Such as a launcher's, for a job that vanished.
        report(error)
    for sweep in StartSweep.started:
        from sotlab.tasks.record import if_stopped
        from sotlab.tasks.sweep_answer import write_answer

        for path in stored_errors(sweep.folder):
            print(path.read_text(encoding="utf-8"), end="", file=sys.stderr)
        with if_stopped(sweep.how_to_go_on):
            write_answer(sweep)
    return succeeded


def main() -> None:
    # Makes Hydra raise its errors, so that they can be worded like ours.
    os.environ["HYDRA_FULL_ERROR"] = "1"
    sys.argv[1:] = rewritten(sys.argv[1:])
    try:
        with stopping_on_sigterm():
            if not _run():
                sys.exit(1)
    except KeyboardInterrupt as stop:
        advice = [str(stop), *(one.how_to_go_on for one in StartSweep.started if can_go_on(one))]
        print(f"\nStopped. {advice[-1]}".rstrip(), file=sys.stderr)
        sys.exit(130)
    except Exception as error:
        report(error)
        sys.exit(1)

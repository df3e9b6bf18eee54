"""The Hydra application behind `sotlab` and `python run.py`."""

import os
import sys

import hydra
from omegaconf import OmegaConf

from sotlab.cli.arguments import rewritten
from sotlab.cli.jobs import ReportedError, run_job, stored_errors
from sotlab.cli.messages import report
from sotlab.cli.sweeps import StartSweep
from sotlab.config.overrides import swept_values
from sotlab.config.sweep_usage import SWEEP_SECTIONS
from sotlab.core.errors import if_stopped
from sotlab.core.signals import stopping_on_sigterm
from sotlab.sweeps.folder import RESUMABLE_TASKS, job_name

OmegaConf.register_new_resolver(
    "sotlab_job_name",
    lambda overrides, swept: job_name(swept_values(overrides, swept)),
    replace=True,
)

_application = hydra.main("pkg://sotlab.conf", "config", version_base="1.3")(run_job)


def _run() -> bool:
    """Return whether every job succeeded. A sweep gets its summary even if some failed."""
    StartSweep.started.clear()
    succeeded = False
    try:
        _application()
        succeeded = True
    except ReportedError:
        pass
    except Exception as error:  # A launcher raises one for a job that vanished.
        report(error)
    for sweep in StartSweep.started:
        from sotlab.sweeps.summary import write_summary

        for path in stored_errors(sweep.folder):
            print(path.read_text(encoding="utf-8"), end="", file=sys.stderr)
        sweep.take("cache_dir", *SWEEP_SECTIONS)
        with if_stopped(sweep.how_to_resume):
            write_summary(sweep.describe())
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
        resumable = [one for one in StartSweep.started if one.choices["task"] in RESUMABLE_TASKS]
        advice = [str(stop), *(sweep.how_to_resume for sweep in resumable)]
        print(f"\nStopped. {advice[-1]}".rstrip(), file=sys.stderr)
        sys.exit(130)
    except Exception as error:
        report(error)
        sys.exit(1)

"""A run's record and its log, which are opened only once there is work to do."""

from contextlib import AbstractContextManager, ExitStack
from functools import cached_property

from sotlab.core.ranks import Ranks
from sotlab.evaluation.results import Evaluation
from sotlab.runs.arm_name import arm_name
from sotlab.runs.record import read_record, recording
from sotlab.runs.result_log import log_artifacts, log_result
from sotlab.runs.results import report_run
from sotlab.runs.spec import RunSpec
from sotlab.training.run_logger import RunLogger


class RunLog(ExitStack):
    """Holds the folder's lock, and then the record and the log, until the run ends."""

    def __init__(self, run: RunSpec, ranks: Ranks) -> None:
        super().__init__()
        self.run, self.ranks = run, ranks

    @cached_property
    def logger(self) -> RunLogger:
        """The logger. It is open on the first rank, which must hold the lock."""
        run, logger = self.run, self.run.make_logger()
        if self.ranks.is_first:
            self.enter_context(recording(run))
            self.enter_context(opened(logger, run))
        return logger

    def conclude(self, is_changed: bool) -> None:
        """Write the report, and log the artifacts of a run that had work to do."""
        if self.ranks.is_first:
            report_run(self.run, anew=is_changed)
            if "logger" in vars(self):
                log_artifacts(self.run, self.logger)


def opened(logger: RunLogger, run: RunSpec, **config: object) -> AbstractContextManager[None]:
    """Open the log of a run that has been recorded. `config` adds to its settings."""
    record = read_record(run.folder)
    config = {
        **run.config,
        "choices": run.choices,
        "arm": arm_name(record, run) if logger.mode != "disabled" else "",
        **({"swept": run.sweep.values} if run.sweep else {}),
        **{key: record[key] for key in ("device", "precision") if key in record},
        **config,
    }
    return logger.open(config, run.choices["task"], record["wandb_id"], "resumed" in record)


def log_scored_results(run: RunSpec, evaluation: Evaluation, name: str) -> None:
    """Log another toolkit's results as a run of their own, to stand beside sotlab's."""
    with opened(logger := run.make_logger(), run, arm=name):
        log_result(run, logger, evaluation)
        log_artifacts(run, logger)

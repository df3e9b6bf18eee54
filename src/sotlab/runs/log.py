"""A run's record and its log, which are opened only once there is work to do."""

from contextlib import ExitStack
from functools import cached_property

from sotlab.core.ranks import Ranks
from sotlab.runs.record import recording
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
            run_id = self.enter_context(recording(run))
            self.enter_context(logger.open(run.logged_config, run_id=run_id))
        return logger

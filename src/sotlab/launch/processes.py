"""One machine's ranks as child processes, which end together and with their parent.

Lightning's own launcher repeats the command line, so each rank would start a sweep of its own.
"""

import multiprocessing
import os
import signal
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import NamedTuple, cast

from sotlab.core.errors import SotlabError
from sotlab.core.processes import end_with_parent
from sotlab.core.signals import InterruptOnce, handled_by_launcher, ignore

_POLL_SECONDS = 0.1
_SECONDS_TO_NOTICE = 3
_SECONDS_TO_CLOSE_LOGS = 15


class _Failure(NamedTuple):
    time: float
    """The time of the failure. The earliest is the cause; later ranks only lost their peer."""
    error: BaseException


class _Child:
    def __init__(self, work: Callable[[int], None], rank: int) -> None:
        context = multiprocessing.get_context("spawn")
        self.rank = rank
        self.failure: _Failure | None = None
        self._messages, sender = context.Pipe(duplex=False)
        with sender:
            arguments = (work, rank, sender, handled_by_launcher())
            self.process = context.Process(target=_live, args=arguments)
            # The child inherits this, so that Ctrl-C during its imports prints no traceback.
            before = signal.signal(signal.SIGINT, signal.SIG_IGN)
            try:
                self.process.start()
            finally:
                signal.signal(signal.SIGINT, before)

    def is_running(self) -> bool:
        """Tell whether the process is still running, and record any failure."""
        code = self.process.exitcode
        with suppress(EOFError):
            if self._messages.poll():
                self.failure = self._messages.recv()
        if code and not self.failure:
            cause = signal.strsignal(-code) if code < 0 else f"exit status {code}"
            hint = " Memory may have run out." if code == -signal.SIGKILL else ""
            self.failure = _Failure(0, SotlabError(f"Rank {self.rank} ended: {cause}.{hint}"))
        return code is None


def run_processes(work: Callable[[int], None], ranks: range) -> None:
    """Call `work` with each rank, in a process each. The first failure is raised here."""
    children: list[_Child] = []
    try:
        for rank in ranks:
            children.append(_Child(work, rank))
        while _running(children) and not any(child.failure for child in children):
            time.sleep(_POLL_SECONDS)
        _wait_for(children, _SECONDS_TO_NOTICE)
        if failures := [child.failure for child in children if child.failure]:
            raise min(failures, key=lambda failure: failure.time).error
    finally:
        _stop(children)


def _running(children: list[_Child]) -> list[_Child]:
    return [child for child in children if child.is_running()]


def _wait_for(children: list[_Child], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while _running(children) and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)


def _stop(children: list[_Child]) -> None:
    """Stop the children, then kill them, since a rank in a collective runs no signal handler."""
    try:
        for child in _running(children):
            # SIGINT is ignored during a child's imports, and SIGTERM under a launcher.
            child.process.terminate()
            os.kill(cast(int, child.process.pid), signal.SIGINT)
        _wait_for(children, _SECONDS_TO_CLOSE_LOGS)
    finally:
        for child in children:
            child.process.kill()
            child.process.join()


def _live(
    work: Callable[[int], None], rank: int, parent: Connection, not_ours: list[signal.Signals]
) -> None:
    end_with_parent()
    signal.signal(signal.SIGINT, interrupt := InterruptOnce())
    signal.signal(signal.SIGTERM, interrupt)
    ignore(not_ours)
    try:
        work(rank)
    except BaseException as error:
        if not isinstance(error, SotlabError | OSError | KeyboardInterrupt):
            error = SotlabError(f"Rank {rank} failed.\n{traceback.format_exc().rstrip()}")
        parent.send(_Failure(time.time(), error))
        with suppress(OSError):
            sys.stdout.flush()
        os._exit(1)  # An orderly exit may wait for peers that are waiting for this rank.

"""Who answers a signal: SIGTERM stops a job as Ctrl-C does, unless a launcher handles it."""

import signal
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

_SCHEDULERS_SEND = [one for one in signal.Signals if one.name in ("SIGTERM", "SIGUSR1", "SIGUSR2")]


@contextmanager
def stopping_on_sigterm() -> Iterator[None]:
    if signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


def handled_by_launcher() -> list[signal.Signals]:
    """Slurm signals every process of a job, but only the one that submitit started may react."""
    ours = (signal.SIG_DFL, signal.default_int_handler, None)
    return [one for one in _SCHEDULERS_SEND if signal.getsignal(one) not in ours]


def ignore(signals: Iterable[signal.Signals]) -> None:
    for one in signals:
        signal.signal(one, signal.SIG_IGN)

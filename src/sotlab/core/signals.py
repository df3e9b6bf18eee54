"""Signal handling: SIGTERM stops a job as Ctrl-C does, unless a launcher handles it."""

import signal
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from types import FrameType

_SCHEDULERS_SEND = [one for one in signal.Signals if one.name in ("SIGTERM", "SIGUSR1", "SIGUSR2")]
_SECONDS_FOR_SCHEDULER = 600


@contextmanager
def stopping_on_sigterm() -> Iterator[None]:
    launchers = signal.getsignal(signal.SIGTERM)
    if callable(launchers) and signal.SIGTERM in handled_by_launcher():
        with _deferring_to(launchers):
            yield
        return
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, launchers)


@contextmanager
def dying_at_once() -> Iterator[None]:
    """Let signals kill the process during a wait in native code, where Python runs no handler."""
    ours = {signal.SIGINT, signal.SIGTERM}.difference(handled_by_launcher())
    before = {one: signal.signal(one, signal.SIG_DFL) for one in ours}
    try:
        yield
    finally:
        for one, handler in before.items():
            signal.signal(one, handler)


class InterruptOnce:
    """A handler that raises once. A rank gets Ctrl-C again from its parent, while closing logs."""

    done = False

    def __call__(self, number: int, frame: FrameType | None) -> None:
        if not self.done:
            self.done = True
            raise KeyboardInterrupt


def handled_by_launcher() -> list[signal.Signals]:
    """List the launcher's signals. Slurm signals every process, but only submitit's may react."""
    ours = (signal.SIG_DFL, signal.default_int_handler, None)
    handlers = {one: signal.getsignal(one) for one in _SCHEDULERS_SEND}
    return [
        one
        for one, handler in handlers.items()
        if handler not in ours and not isinstance(handler, InterruptOnce)
    ]


def ignore(signals: Iterable[signal.Signals]) -> None:
    for one in signals:
        signal.signal(one, signal.SIG_IGN)


@contextmanager
def _deferring_to(handler: Callable[[int, FrameType | None], object]) -> Iterator[None]:
    """Keep an error after pre-emption, which also ends W&B's process, from counting as a result."""
    received = []

    def note(number: int, frame: FrameType | None) -> None:
        received.append(number)
        handler(number, frame)

    signal.signal(signal.SIGTERM, note)
    try:
        yield
    except Exception:
        if received:
            time.sleep(_SECONDS_FOR_SCHEDULER)  # The next signal requeues the job, or kills it.
            sys.exit(128 + signal.SIGTERM)
        raise
    finally:
        signal.signal(signal.SIGTERM, handler)

"""Gives the parallel jobs of one machine GPUs of their own."""

import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import product
from pathlib import Path

from filelock import FileLock, Timeout

_POLL_SECONDS = 0.5


@contextmanager
def reserve_gpus(locks: Path, gpus: int, wanted: int, jobs: int) -> Iterator[list[int]]:
    """Waits until `wanted` GPUs are free. They are shared only if `jobs` at once need that.

    Locks, and not the job's number, since jobs differ in length and a killed one frees its own.
    """
    groups = gpus // wanted
    turns = max(-(-jobs // groups), 1)
    while True:
        for turn, group in product(range(turns), range(groups)):
            lock = FileLock(locks / f"{socket.gethostname()}-gpus-{wanted}-{group}-{turn}")
            with suppress(Timeout):
                lock.acquire(blocking=False)
            if lock.is_locked:
                try:
                    yield list(range(group * wanted, (group + 1) * wanted))
                finally:
                    lock.release()
                return
        time.sleep(_POLL_SECONDS)

"""Reserving separate GPUs for the parallel jobs of one machine."""

import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import product
from pathlib import Path

from filelock import FileLock, Timeout

_POLL_SECONDS = 0.5


@contextmanager
def reserve_gpus(locks: Path, gpus: int, wanted: int, jobs: int) -> Iterator[list[int]]:
    """Wait for `wanted` free GPUs and yield them. They are shared only if `jobs` at once need it.

    Locks decide, not the job's number, since jobs differ in length and a killed one frees its own.
    """
    turns = max(-(-jobs // (gpus // wanted)), 1)
    prefix = f"{socket.gethostname()}-gpu"
    while True:
        with ExitStack() as held:
            # One job chooses at a time, so that each sees what the others have.
            with FileLock(locks / prefix):
                taken: list[int] = []
                for turn, gpu in product(range(turns), range(gpus)):
                    if len(taken) < wanted and gpu not in taken:
                        with suppress(Timeout):
                            held.enter_context(FileLock(locks / f"{prefix}{gpu}-{turn}", timeout=0))
                            taken.append(gpu)
            if len(taken) == wanted:
                yield taken
                return
        time.sleep(_POLL_SECONDS)

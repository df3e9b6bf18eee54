"""Loads batches in the moments when training on a CPU leaves a core idle.

Ordinary workers would interrupt the network's threads, which then all wait for each other. These
helpers run only on a core that nothing else wants. On a busy machine they get none, and so the
training process makes any batch itself that is late.
"""

import multiprocessing
import os
import pickle
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from tempfile import TemporaryFile

from sotlab.core.processes import forked

_BATCHES_AHEAD = 4
_POLL_SECONDS = 0.001
_PATIENCE = 3
"""How long a batch is waited for, as a multiple of the time that making the last one took."""


def loaded_in_spare_time[Batch](
    make: Callable[[int], Batch], count: int, helpers: int
) -> Iterator[Batch]:
    """Yield make(0) to make(count - 1). `make` must be a pure function."""
    with ExitStack() as stack:
        ring = _Ring[Batch](helpers * _BATCHES_AHEAD, stack)
        for helper in range(helpers):
            stack.enter_context(forked(partial(_help, make, range(helper, count, helpers), ring)))
        cost, misses = 0.0, 0
        for number in range(count):
            # Waiting is what gives the helpers the cores. If it was in vain, it is tried seldom.
            waits = misses < 2 * helpers or number % len(ring.files) == 0
            deadline = time.perf_counter() + _PATIENCE * cost * waits
            while not ring.has(number) and time.perf_counter() < deadline:
                time.sleep(_POLL_SECONDS)
            if ring.has(number):
                batch, misses = ring.get(number), 0
            else:
                began = time.perf_counter()
                batch, misses = make(number), misses + 1
                cost = time.perf_counter() - began
            ring.wanted.value = number + 1
            yield batch


class _Ring[Batch]:
    """Pickled batches in shared files. It has no lock, which a stalled helper could hold."""

    def __init__(self, slots: int, stack: ExitStack) -> None:
        self.files = [_scratch_file(stack) for _ in range(slots)]
        self.numbers = multiprocessing.RawArray("q", [-1] * slots)
        self.wanted = multiprocessing.RawValue("q", 0)
        """The number of the batch that training takes next."""

    def has(self, number: int) -> bool:
        return bool(self.numbers[number % len(self.files)] == number)

    def get(self, number: int) -> Batch:
        file = self.files[number % len(self.files)]
        batch: Batch = pickle.loads(os.pread(file, os.fstat(file).st_size, 0))
        return batch

    def put(self, number: int, batch: Batch) -> None:
        slot, content = number % len(self.files), pickle.dumps(batch, pickle.HIGHEST_PROTOCOL)
        if os.pwrite(self.files[slot], content, 0) == len(content):
            self.numbers[slot] = number


def _scratch_file(stack: ExitStack) -> int:
    """Open a file that stays in the page cache. Not every build of Python has memfd_create."""
    return stack.enter_context(TemporaryFile()).fileno()


def _help[Batch](make: Callable[[int], Batch], numbers: range, ring: _Ring[Batch]) -> None:
    # After any failure, the training process makes the batch, and so reports the cause.
    with suppress(Exception):
        os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
        for number in numbers:
            while number >= ring.wanted.value + len(ring.files):
                time.sleep(5 * _POLL_SECONDS)
            if number >= ring.wanted.value:
                ring.put(number, make(number))

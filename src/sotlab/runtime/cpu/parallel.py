"""Runs compiled loops on as many threads as PyTorch has."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numba
import torch

from sotlab.runtime.threads import torch_threads


def run_loop(
    serial: Callable[..., None], threaded: Callable[..., None], count: int, *arguments: Any
) -> None:
    """Call `serial(first, last, ...)` on range(count), or else `threaded(count, threads, ...)`.

    One thread never enters Numba's pool, which a forked process could not use.
    """
    threads = min(torch.get_num_threads(), count, numba.config.NUMBA_NUM_THREADS)  # type: ignore[attr-defined]
    if threads < 2:
        serial(0, count, *arguments)
        return
    _start_pool()
    numba.set_num_threads(threads)
    threaded(count, threads, *arguments)


@cache
def _start_pool() -> None:
    with torch_threads(torch.get_num_threads()):  # Both use OpenMP, and starting sets its threads.
        numba.get_num_threads()

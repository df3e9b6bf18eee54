"""Limits on a library's threads, which spin when idle and take the cores from another's."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController


@contextmanager
def one_numpy_thread() -> Iterator[None]:
    with _numpys_pools().limit(limits=1):
        yield


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    import torch  # The correlation filters share this module, and do without it.

    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@cache
def _numpys_pools() -> ThreadpoolController:
    return ThreadpoolController().select(internal_api="openblas")

"""Iterators over frames, which other threads may decode while the tracker works."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from sotlab.core.frames import Image
from sotlab.core.sequence import Sequence

Frames = Callable[[Sequence], Iterator[Image]]


@contextmanager
def decoding(threads: int) -> Iterator[Frames]:
    """Decode one frame ahead, or on demand with no threads. A bad frame raises only when due."""
    if not threads:
        yield lambda sequence: map(sequence.frame, range(len(sequence)))
        return
    with ThreadPoolExecutor(threads) as pool:

        def one_ahead(sequence: Sequence) -> Iterator[Image]:
            coming = pool.submit(sequence.frame, 0)
            for index in range(1, len(sequence)):
                due, coming = coming, pool.submit(sequence.frame, index)
                yield due.result()
            yield coming.result()

        yield one_ahead

"""Decoding and encoding in threads of their own, while the tracker works."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

from sotlab.media.footage import Frame

_WAITING_FRAMES = 3


@contextmanager
def read_ahead(frames: Iterator[Frame]) -> Iterator[Iterator[Frame]]:
    """Yield the same frames, decoded ahead. A damaged one raises only when it is due."""

    def due_frames() -> Iterator[Frame]:
        coming = deque(pool.submit(next, frames, None) for _ in range(_WAITING_FRAMES))
        while (frame := coming.popleft().result()) is not None:
            coming.append(pool.submit(next, frames, None))
            yield frame

    with ThreadPoolExecutor(1) as pool:
        yield due_frames()


@contextmanager
def written_behind[**Arguments](
    write: Callable[Arguments, None],
) -> Iterator[Callable[Arguments, None]]:
    """Yield a function that queues its calls. All are made even if the block fails.

    A failed call is the last one, and is raised by a later call or at the end.
    """
    waiting: deque[Future[None]] = deque()

    def write_after(earlier: Future[None] | None, call: Callable[[], None]) -> None:
        if earlier:
            earlier.result()
        call()

    def queue(*arguments: Arguments.args, **options: Arguments.kwargs) -> None:
        call = partial(write, *arguments, **options)
        waiting.append(pool.submit(write_after, waiting[-1] if waiting else None, call))
        if len(waiting) > _WAITING_FRAMES:
            waiting.popleft().result()

    with ThreadPoolExecutor(1) as pool:
        try:
            yield queue
        finally:
            if waiting:
                waiting[-1].result()

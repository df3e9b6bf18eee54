"""Iterators over frames, which other threads may decode while the tracker works."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from sotlab.core.frames import Image
from sotlab.core.sequence import Sequence

Frames = Callable[[Sequence], Iterator[Image]]
Read = Callable[[Sequence, int], Image]

_KEPT_BYTES = 512 * 2**20


@contextmanager
def decoding(threads: int, keep: bool = False) -> Iterator[Frames]:
    """Decode one frame ahead, or on demand with no threads. A bad frame raises only when due.

    With `keep`, consecutive runs of a target share its decoded frames.
    """
    read: Read = _LatestTarget() if keep else lambda sequence, index: sequence.frame(index)
    if not threads:
        yield lambda sequence: (read(sequence, index) for index in range(len(sequence)))
        return
    with ThreadPoolExecutor(threads) as pool:

        def one_ahead(sequence: Sequence) -> Iterator[Image]:
            coming = pool.submit(read, sequence, 0)
            for index in range(1, len(sequence)):
                due, coming = coming, pool.submit(read, sequence, index)
                yield due.result()
            yield coming.result()

        yield one_ahead


class _LatestTarget:
    """Keeps a target's frames until it is full. Evicting old ones would lose all of a long run."""

    def __init__(self) -> None:
        self._name: str | None = None
        self._frames: dict[int, Image] = {}

    def __call__(self, sequence: Sequence, index: int) -> Image:
        if sequence.name != self._name:
            self._name, self._frames = sequence.name, {}
        number = int(sequence.frame_numbers[index])
        if (image := self._frames.get(number)) is None:
            image = sequence.frame(index)
            if (len(self._frames) + 1) * image.nbytes > _KEPT_BYTES:
                return image
            self._frames[number] = image
        return image.copy()  # A tracker may draw on its frame.

"""Keeps decoded frames of a small data set, where decoding is half the cost of a pair."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from sotlab.core.errors import FrameError
from sotlab.core.frames import Image, read_frame
from sotlab.core.processes import cores
from sotlab.core.sequence import Sequence


class FrameCache:
    """A cache that fills up and never evicts, since frames are drawn at random."""

    def __init__(self, megabytes: float) -> None:
        self._room = megabytes * 2**20
        self._frames: dict[tuple[Path, int], Image] = {}
        self._is_full = not megabytes

    def __call__(self, path: Path, reduction: int = 1) -> Image:
        image = self._frames.get((path, reduction))
        if image is None:
            image = read_frame(path, reduction)
            if image.nbytes <= self._room:
                self._room -= image.nbytes
                self._frames[path, reduction] = image
            else:
                self._is_full = True
        return image

    def fill(self, tracks: list[Sequence], read: Callable[[Sequence, int], None]) -> None:
        """Call `read`, which goes through this cache, on the tracks' frames until it is full."""

        def read_track(track: Sequence) -> None:
            for index in range(len(track)):
                if self._is_full:
                    return
                with suppress(FrameError):  # The sample that meets it reports it.
                    read(track, index)

        with ThreadPoolExecutor(cores()) as pool:
            list(pool.map(read_track, () if self._is_full else tracks))
        self._is_full = True

"""Keeps decoded frames of a small data set, where decoding is half the cost of a pair."""

from pathlib import Path

from sotlab.core.frames import Image, read_frame


class FrameCache:
    """A cache that fills up and never evicts, since frames are drawn at random."""

    def __init__(self, megabytes: float) -> None:
        self._room = megabytes * 2**20
        self._frames: dict[tuple[Path, int], Image] = {}

    def __call__(self, path: Path, reduction: int = 1) -> Image:
        image = self._frames.get((path, reduction))
        if image is None:
            image = read_frame(path, reduction)
            if image.nbytes <= self._room:
                self._room -= image.nbytes
                self._frames[path, reduction] = image
        return image

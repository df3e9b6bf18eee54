"""An index of a split's tracks, kept in the cache folder until the split's files change."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from sotlab.core.code_digests import code_digest
from sotlab.core.digests import stamp, text_digest
from sotlab.core.errors import SotlabError
from sotlab.core.findings import Findings
from sotlab.core.progress import progress
from sotlab.core.sequence import Sequence
from sotlab.core.sequence_files import load_sequences, save_sequences


class Video(NamedTuple):
    name: str
    labels: Path
    """The file or the folder of its annotations. A change to any of them renews the index."""
    frames: Path
    """The folder of its frames. A file added, renamed or removed renews the index."""


Reader = Callable[[Video, Findings], list[Sequence]]

_MANY_VIDEOS = 500


def index(
    split: Path, videos: list[Video], read: Reader, cache_dir: str | None, findings: Findings
) -> list[Sequence]:
    if cache_dir is None or findings.keep_going:
        return _read_all(split, videos, read, findings)
    place = text_digest([read.__module__, str(split.absolute())])
    path = Path(cache_dir).expanduser() / "index" / f"{place[:16]}.npz"
    state = text_digest(_state(videos, read))
    with suppress(SotlabError):  # A missing or damaged index is made again.
        tracks, header = load_sequences(path)
        if header["state"] == state:
            return tracks
    tracks = _read_all(split, videos, read, findings)
    with suppress(OSError):  # A cache that cannot be written only costs time.
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            save_sequences(path, tracks, {"state": state})
    return tracks


def _read_all(split: Path, videos: list[Video], read: Reader, findings: Findings) -> list[Sequence]:
    tracks = []
    if len(videos) >= _MANY_VIDEOS:  # An early check may do this, and holds back the console.
        print(f"Indexing {len(videos):,} videos in {split}, once.", file=sys.stderr)
    for video in progress(f"Indexing {split.name}", videos, unit="video"):
        with findings.noting():
            tracks += read(video, findings)
    return tracks


def _state(videos: list[Video], read: Reader) -> Iterator[str]:
    """Yield texts that change with the reader's code or any write to the files, opening none."""
    yield code_digest(read.__module__)
    for video in progress("Looking for changes", videos, unit="video"):
        yield f"{video} {stamp(video.frames)}"
        if video.labels.is_file():
            yield str(stamp(video.labels))
            continue
        with os.scandir(video.labels) as entries:
            yield from sorted(f"{entry.name} {stamp(entry)}" for entry in entries)

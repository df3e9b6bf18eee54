"""Checks and fingerprints of the files behind sequences."""

import hashlib
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from sotlab.core.datasets import Benchmark
from sotlab.core.errors import SotlabError
from sotlab.core.frames import read_frame
from sotlab.core.progress import progress
from sotlab.core.sequence import Sequence
from sotlab.core.tracker import checked_first_box


def verify_trackable(sequences: list[Sequence]) -> None:
    """Decode every frame now, so that a broken one cannot end a run after hours of training."""

    def verify(path: Path) -> None:
        read_frame(path)

    paths = _frame_paths(sequences)
    with ThreadPoolExecutor() as pool:
        list(progress("Checking frames", pool.map(verify, paths), total=len(paths), unit="frame"))
    for sequence in sequences:
        try:
            checked_first_box(sequence.boxes[0], sequence.frame(0))
        except SotlabError as error:
            raise SotlabError(
                f"{sequence.name} cannot be tracked: its box in {sequence.path(0)} is empty or "
                "outside the frame. Correct the ground truth."
            ) from error


def refuse_benchmark_videos(tracks: Iterable[Sequence], benchmark: Benchmark) -> None:
    """Recognises links and renamed copies by their bytes, but not re-encoded ones."""
    owners = {_digest(path): path for path in _frame_paths(benchmark.targets)}
    for track in tracks:
        for path in _landmarks(track):
            if (digest := _digest(path)) and digest in owners:
                raise SotlabError(
                    f"{path} is the benchmark's frame {owners[digest]}. Benchmark videos are for "
                    "evaluation only: remove this one from the training data."
                )


def fingerprint(sequences: Iterable[Sequence]) -> str:
    """Covers names, frame numbers, boxes, and three frames of each sequence; not its place."""
    digest = hashlib.sha256()
    for sequence in sequences:
        digest.update(sequence.name.encode())
        digest.update(sequence.frame_numbers.tobytes() + sequence.boxes.tobytes())
        digest.update(b"".join(map(_digest, _landmarks(sequence))))
    return digest.hexdigest()


def _frame_paths(sequences: Iterable[Sequence]) -> list[Path]:
    return sorted({one.path(index) for one in sequences for index in range(len(one))})


def _landmarks(sequence: Sequence) -> list[Path]:
    return [sequence.path(index) for index in (0, len(sequence) // 2, -1)]


def _digest(path: Path) -> bytes:
    """Empty for an unreadable file, which is reported where it is decoded."""
    try:
        return hashlib.sha256(path.read_bytes()).digest()
    except OSError:
        return b""

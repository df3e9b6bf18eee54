"""Checks and fingerprints of the files behind sequences."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from sotlab.core.boxes import has_area, touches_frame
from sotlab.core.datasets import Benchmark
from sotlab.core.digests import digest_if_readable, files_digest, stamp, text_digest
from sotlab.core.errors import FrameError
from sotlab.core.findings import STRICT, Findings
from sotlab.core.frames import verified_size
from sotlab.core.processes import forked_map, usual_processes
from sotlab.core.progress import progress
from sotlab.core.sequence import Sequence
from sotlab.datasets.labels import no_frames

Size = tuple[int, int]

_FILES_AT_A_TIME = 256
# The frame size of each set of unchanged files that this process has decoded, for a sweep's jobs.
_verified: dict[str, Size] = {}


def verify_trackable(sequences: list[Sequence], quickly: bool = False) -> None:
    """Decode every frame now, so that a broken one cannot end a run after hours of training.

    Work that keeps each run's result may check them `quickly`, for missing and cut-off files.
    """
    for sequence in sequences:
        require_frames(sequence, STRICT)
    keys = {
        one: text_digest(f"{path} {stamp(path)} {quickly}" for path in _frame_paths([one]))
        for one in sequences
    }
    unseen = _frame_paths(one for one in sequences if keys[one] not in _verified)
    sizes = decode_all(unseen, STRICT, quickly)
    for sequence, key in keys.items():
        if key not in _verified:
            _verified[key] = sizes[os.path.join(sequence.folder, sequence.files[0])]
        require_first_box(sequence, _verified[key], STRICT)


def require_frames(sequence: Sequence, findings: Findings) -> None:
    if not sequence.has_frames:
        findings.defect(f"{no_frames(sequence)} Ground truth alone is enough only for task=score.")


def require_later_box(sequence: Sequence, findings: Findings) -> None:
    """Require a true box after the given first one, which alone would score as a perfect run."""
    if not has_area(sequence.boxes[1:]).any():
        findings.defect(
            f"{sequence.name} has no true box after its first frame, so it cannot be scored. Label "
            "more frames, or leave it out with benchmark.targets."
        )


def require_first_box(sequence: Sequence, frame_size: Size, findings: Findings) -> None:
    if not touches_frame(sequence.boxes[0], frame_size):
        findings.defect(
            f"{sequence.name} cannot be tracked: its box in {sequence.path(0)} is empty or "
            "outside the frame. Correct the ground truth."
        )


def decode_all(paths: list[str], findings: Findings, quickly: bool = False) -> dict[str, Size]:
    """Decode the frames, and return the width and height of each that can be read."""

    def measure(path: str) -> Size | FrameError:
        try:
            return verified_size(path, quickly)
        except FrameError as error:
            return error

    portions = [paths[at : at + _FILES_AT_A_TIME] for at in range(0, len(paths), _FILES_AT_A_TIME)]
    found: dict[str, Size | FrameError] = {}
    with progress("Checking frames", paths, unit="frame") as bar:
        for at, some in forked_map(
            lambda some: list(map(measure, some)), portions, usual_processes()
        ):
            found |= zip(portions[at], some, strict=True)
            bar.update(len(some))
    for path in paths:
        if isinstance(error := found[path], FrameError):
            findings.defect(str(error))
    return {path: size for path, size in found.items() if not isinstance(size, FrameError)}


def refuse_benchmark_videos(
    tracks: Iterable[Sequence], benchmark: Benchmark, findings: Findings = STRICT
) -> None:
    """Refuse training videos that are links or copies of a benchmark's. Re-encoded ones pass."""
    landmarks = {path: track.folder for track in tracks for path in _landmarks(track)}
    lengths = set(map(_length, landmarks))
    suspects = [path for path in _frame_paths(benchmark.targets) if _length(path) in lengths]
    owners = {_digest(Path(path)): path for path in suspects}
    reported = set()
    for path, video in landmarks.items() if owners else ():
        if (digest := _digest(path)) and digest in owners and video not in reported:
            reported.add(video)
            findings.defect(
                f"{path} is the benchmark's frame {owners[digest]}. Benchmark videos are for "
                "evaluation only: remove this one from the training data."
            )


def fingerprint(sequences: Iterable[Sequence]) -> str:
    """Digest names, frame numbers, boxes, file sizes and three whole frames, but no location."""
    digest = hashlib.sha256()
    for sequence in sequences:
        digest.update(sequence.name.encode())
        digest.update(sequence.frame_numbers.tobytes() + sequence.boxes.tobytes())
        digest.update(b"".join(polygon.tobytes() for polygon in sequence.outline))
        if sequence.regions is not None:
            digest.update(repr((sequence.regions.tolist(), sequence.anchors)).encode())
        lengths = [_length(os.path.join(sequence.folder, file)) for file in sequence.files]
        digest.update(repr(lengths).encode())
        if not sequence.is_still:  # An image would be read again for each of its objects.
            digest.update(b"".join(map(_digest, _landmarks(sequence))))
    return digest.hexdigest()


def fingerprints(cache_dir: str, **videos: list[Sequence]) -> dict[str, str]:
    """Give each set of videos its fingerprint, and the digest of its frames as NAME_frames."""
    return {name: fingerprint(one) for name, one in videos.items()} | {
        f"{name}_frames": frames_digest(one, cache_dir) for name, one in videos.items()
    }


def frames_digest(sequences: Iterable[Sequence], cache_dir: str | None) -> str:
    """Digest every byte of every frame."""
    folders: dict[Path, dict[str, None]] = defaultdict(dict)
    for sequence in sequences:
        folders[sequence.folder] |= dict.fromkeys(sequence.files.tolist())
    with ThreadPoolExecutor() as pool:
        jobs = [
            pool.submit(files_digest, folder, files[first : first + _FILES_AT_A_TIME], cache_dir)
            for folder, files in zip(folders, map(list, folders.values()), strict=True)
            for first in range(0, len(files), _FILES_AT_A_TIME)
        ]
        try:
            return text_digest(job.result() for job in progress("Reading frames", jobs))
        finally:
            pool.shutdown(cancel_futures=True)


def _frame_paths(sequences: Iterable[Sequence]) -> list[str]:
    """List the frames' paths as strings, which take a fraction of the memory of Paths."""
    return sorted({os.path.join(one.folder, file) for one in sequences for file in one.files})


def _landmarks(sequence: Sequence) -> list[Path]:
    indices = (0, len(sequence) // 2, -1) if sequence.has_frames else ()
    return [sequence.path(index) for index in indices]


def _length(path: str | Path) -> int:
    try:
        return os.path.getsize(path)
    except OSError:
        return 0


def _digest(path: Path) -> bytes:
    """Digest a file, or return b"" if it is unreadable, which is reported where it is decoded."""
    return bytes.fromhex(digest_if_readable(path)) if os.path.isfile(path) else b""

"""An output folder takes one run or one sweep, so that no result is ever overwritten."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from sotlab.core.errors import SotlabError, require

_OUTPUTS = (
    "run.json",
    "multirun.yaml",
    "sweep.json",
    "paper.json",
    "config.yaml",
    "metrics.json",
    "epochs.json",
    "boxes",
    "checkpoints",
    "logs/metrics.csv",
    "logs/curves.csv",
    "benchmark.npz",
    "details",
    "got10k",
    "submission.zip",
    "report.html",
    "report",
    "vae.json",
    "vaes",
    "boxes.txt",
    "track.csv",
    "tracked.mp4",
    "model.onnx",
    "model.int8.onnx",
    "speed.json",
    "findings.txt",
    "contact_sheet.png",
)


class BusyError(SotlabError):
    """Another process is doing this run."""


def refuse_used_folder(folder: Path) -> None:
    for name in _OUTPUTS:
        require(
            not (folder / name).exists(),
            f"{folder / name} exists already, and is not overwritten. Choose another output_dir.",
        )


@contextmanager
def sole_writer(folder: Path) -> Iterator[None]:
    """The system frees the lock when its process dies, so a killed run leaves none behind."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / ".lock")
    try:
        lock.acquire(blocking=False)
    except Timeout as error:
        raise BusyError(f"Another run is writing to {folder}.") from error
    try:
        yield
    finally:
        lock.release()

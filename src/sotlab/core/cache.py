"""Folders that are made once, even by parallel jobs, and appear only when they are whole."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock, Timeout


def ensure_folder(folder: Path, fill: Callable[[Path], None], wait: bool = True) -> None:
    """Without `wait`, a folder that another process is making is left to it."""
    if folder.exists():
        return
    folder.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder.with_name(f"{folder.name}.lock"))
    try:
        lock.acquire(blocking=wait)
    except Timeout:
        return
    try:
        if not folder.exists():
            with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                draft = Path(scratch) / folder.name
                draft.mkdir()
                fill(draft)
                draft.rename(folder)
    finally:
        lock.release()

"""Folders that are made once, even by parallel jobs, and appear only when they are whole."""

import shutil
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock, Timeout

from sotlab.core.files import naming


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
            draft = folder.with_name(f".{folder.name}.part")
            shutil.rmtree(draft, ignore_errors=True)  # What a killed job left.
            draft.mkdir()
            try:
                with naming(folder):
                    fill(draft)
                draft.rename(folder)
            finally:
                shutil.rmtree(draft, ignore_errors=True)
    finally:
        lock.release()

"""Folders that are made once, even by parallel jobs, and appear only when they are whole."""

import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from sotlab.core.files import naming


def ensure_folder(folder: Path, fill: Callable[[Path], None], wait: bool = True) -> None:
    """Make the folder if it is missing. Without `wait`, leave it to a process already making it."""
    if folder.exists():
        return
    folder.parent.mkdir(parents=True, exist_ok=True)
    with suppress(Timeout), FileLock(folder.with_name(f"{folder.name}.lock"), blocking=wait):
        if folder.exists():
            return
        draft = folder.with_name(f".{folder.name}.part")
        shutil.rmtree(draft, ignore_errors=True)  # A killed job may have left it.
        draft.mkdir()
        try:
            with naming(folder):
                fill(draft)
            draft.rename(folder)
        finally:
            shutil.rmtree(draft, ignore_errors=True)

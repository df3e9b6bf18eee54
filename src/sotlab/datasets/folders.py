"""Finding a data set's folders."""

import os
from pathlib import Path

from sotlab.core.errors import require


def existing_folder(root: str | Path, setting: str) -> Path:
    folder = Path(str(root)).expanduser()
    cause = "is a file, not a folder" if folder.exists() else "does not exist"
    require(folder.is_dir(), f"{setting}={folder} {cause}. Set it to the data set's folder.")
    return folder


def visible(name: str) -> bool:
    """False for what editors and archivers leave behind."""
    return not name.startswith(".") and name != "__MACOSX"


def children(folder: Path) -> dict[str, Path]:
    """A folder's visible entries by lower-case name, since copies differ in letter case."""
    return {name.lower(): folder / name for name in sorted(os.listdir(folder)) if visible(name)}

"""Finds a data set's folders and files."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from sotlab.core.errors import require
from sotlab.core.files import exists
from sotlab.core.run_files import OUTPUT_MARKS


def existing_folder(root: str | Path, setting: str) -> Path:
    folder = Path(str(root)).expanduser()
    cause = "is a file, not a folder" if exists(folder) else "does not exist"
    require(folder.is_dir(), f"{setting}={folder} {cause}. Set it to the data set's folder.")
    return folder


def visible(name: str) -> bool:
    """Tell the user's files from what editors and archivers leave behind."""
    return not name.startswith(".") and name != "__MACOSX"


def children(folder: Path) -> dict[str, Path]:
    """List a folder's visible entries by lower-case name, since copies differ in letter case."""
    return {name.lower(): folder / name for name in sorted(os.listdir(folder)) if visible(name)}


def child(folder: Path, name: str) -> Path:
    """Find the entry of this lower-case name in any letter case, or else where it would be."""
    path = folder / name
    return path if path.exists() else children(folder).get(name, path)


def find_marked(root: Path, is_mark: Callable[[str], bool], depth: int) -> list[Path]:
    """Find the folders down to `depth` that hold an entry whose lower-case name is a mark."""
    with os.scandir(root) as entries:
        folders = sorted(Path(one) for one in entries if visible(one.name) and one.is_dir())
    marked = []
    for folder in folders:
        if any(is_mark(name.lower()) for name in filter(visible, os.listdir(folder))):
            marked.append(folder)
        elif depth > 1:
            marked += find_marked(folder, is_mark, depth - 1)
    return marked


def is_output(folder: Path, root: Path) -> bool:
    """Tell whether a folder under `root` is, or lies in, one that sotlab wrote its results to."""
    places = (one for one in (folder, *folder.parents) if root in one.parents)
    return any((place / name).is_file() for place in places for name in OUTPUT_MARKS)


def find_by_pattern(root: Path, pattern: str) -> list[tuple[str, Path]]:
    """Find the paths like anno/{name}.txt or */{name}/img in any letter case, with their names."""
    found = [("", root)]
    for part in pattern.split("/"):
        shape = re.escape(part).replace(r"\{name\}", "(.+)", 1).replace(r"\*", ".+")
        found = [
            ("".join(match.groups()) or name, folder / match[0])
            for name, folder in found
            if folder.is_dir()
            for entry in sorted(filter(visible, os.listdir(folder)))
            if (match := re.fullmatch(shape, entry, re.IGNORECASE))
        ]
    return found

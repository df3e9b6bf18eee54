"""Writing files whole or not at all, and reading them back."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sotlab.core.errors import SotlabError, require

# A million boxes with every digit take 75 MB.
_MAX_MEGABYTES = 100


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft path that takes the place of `path` once the block has succeeded."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.part")
    try:
        with naming(path, draft):
            yield draft
            # Without a sync, a power failure could keep the new name without the new content.
            with draft.open("rb+") as file:
                os.fsync(file)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def naming(path: Path, draft: Path | None = None) -> Iterator[None]:
    """Add the path to the error of a failed write, which on a full disk names no file."""
    try:
        yield
    except OSError as error:
        if error.filename in (None, draft and str(draft)) and error.errno:
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)


def copy_file(source: str | Path, path: str | Path) -> None:
    write_bytes(Path(path), Path(source).read_bytes())


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")


def write_json(path: Path, content: Mapping[str, object]) -> None:
    write_text(path, json.dumps(content, indent=1, ensure_ascii=False) + "\n")


def write_arrays(path: Path, **arrays: NDArray[Any]) -> None:
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, **arrays)


def refuse_huge_file(path: Path) -> None:
    require(
        path.stat().st_size <= _MAX_MEGABYTES * 10**6,
        f"{path} is over {_MAX_MEGABYTES} MB, more than one video's labels take. Check the file.",
    )


def read_text(path: Path) -> str:
    """Read a user's file of labels or results."""
    refuse_huge_file(path)
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    require("\0" not in text, f"{path} is not UTF-8 text. Save it as UTF-8.")
    return text


def read_json(path: Path, newest_version: int) -> dict[str, Any]:
    """Read one of sotlab's own JSON files, and check its format version."""
    try:
        content: dict[str, Any] = json.loads(path.read_bytes())
        version = int(content["format_version"])
    except (ValueError, KeyError, TypeError) as error:
        raise _damaged(path) from error
    refuse_newer_format(path, version, newest_version)
    return content


def read_arrays(path: Path, *names: str, optional: bool = False) -> dict[str, NDArray[Any]]:
    try:
        with np.load(path, allow_pickle=False) as archive:
            return {name: archive[name] for name in names if name in archive or not optional}
    except Exception as error:  # NumPy, zipfile and zlib each have their own for a bad file.
        raise _damaged(path) from error


def refuse_newer_format(path: Path, version: int, newest_version: int) -> None:
    require(
        version <= newest_version,
        f"{path} has format {version}, and this sotlab reads up to {newest_version}. "
        "Upgrade sotlab.",
    )


def _damaged(path: Path) -> SotlabError:
    return SotlabError(f"{path} is damaged, or not sotlab's. Restore it, or repeat its run.")


def exists(path: Path) -> bool:
    """Unlike `Path.exists`, raise an error for a path in a folder that may not be entered."""
    try:
        path.stat()
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return False
    return True

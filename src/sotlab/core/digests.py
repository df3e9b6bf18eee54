"""SHA-256 digests, which tell whether something has changed."""

import hashlib
import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def text_digest(texts: Iterable[str]) -> str:
    digest = hashlib.sha256()
    for text in texts:
        digest.update(text.encode(errors="surrogateescape") + b"\0")
    return digest.hexdigest()


def files_digest(folder: Path, names: Collection[str], cache_dir: str | None) -> str:
    """Digest the files' content. The cache remembers it until one of them is written to."""
    paths = [os.path.join(folder, name) for name in names]
    if cache_dir is None:
        return text_digest(map(digest_if_readable, paths))
    place = text_digest([str(folder.absolute()), *names])
    entry = Path(cache_dir).expanduser() / "digests" / place[:2] / place[2:32]
    stamps = text_digest(str(stamp(path)) for path in paths)
    with suppress(OSError, ValueError):
        earlier_stamps, digest = entry.read_text().split()
        if earlier_stamps == stamps and len(digest) == len(stamps):
            return digest
    digest = files_digest(folder, names, None)
    with suppress(OSError):  # A cache that cannot be written only costs time.
        entry.parent.mkdir(parents=True, exist_ok=True)
        entry.write_text(f"{stamps} {digest}")
    return digest


def stamp(path: str | os.PathLike[str]) -> tuple[int, ...]:
    """Return numbers that any write to a file changes, or none if it is missing."""
    try:
        status = os.stat(path)
    except OSError:
        return ()
    # Archivers and `cp -p` restore the time of modification, but not that of the last change.
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def digest_if_readable(path: str | Path) -> str:
    try:
        return file_digest(Path(path))
    except OSError:
        return ""  # It is reported where it is decoded.

"""SHA-256 digests, which tell whether something has changed."""

import hashlib
from collections.abc import Iterable
from pathlib import Path


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def text_digest(texts: Iterable[str]) -> str:
    digest = hashlib.sha256()
    for text in texts:
        digest.update(text.encode(errors="surrogateescape") + b"\0")
    return digest.hexdigest()


def source_digest(module_file: str | Path) -> str:
    """Of a module, and of the modules beside it if it is part of a package."""
    path = Path(module_file)
    in_package = path.with_name("__init__.py").exists()
    return text_digest(map(file_digest, sorted(path.parent.glob("*.py")) if in_package else [path]))
